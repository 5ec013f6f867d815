"""Commands that train, validate and apply the criteria, and manage topic ratings."""

from pathlib import Path
from typing import Literal

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import INPUT_FILE, OUTPUT_FILE, json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters

_LABELING_HINT = "Write yes, no or ? in its `label` column"


@main.command("rescore")
@pass_workspace
def rescore_articles(workspace: jobs.workspace.Workspace) -> None:
    """Apply edited criteria and new counters now, without waiting for the nightly run."""
    version_id = jobs.pipeline.steps.apply_changes(workspace, allow_encoder_change=True)
    click.echo(f"Scoring version {version_id} is live.")


@main.command("teach")
@click.argument("score_name", metavar="NAME")
@click.argument("labels_path", type=INPUT_FILE, required=False, metavar="[FILE]")
@click.option(
    "--suggest",
    "sheet_path",
    type=OUTPUT_FILE,
    metavar="SHEET",
    help="Write the articles most worth labelling next.",
)
@click.option(
    "--count",
    "suggestion_count",
    type=click.IntRange(1, 1000),
    default=30,
    show_default=True,
    help="How many to suggest.",
)
@pass_workspace
def train_from_labels(
    workspace: jobs.workspace.Workspace,
    score_name: str,
    labels_path: Path | None,
    sheet_path: Path | None,
    suggestion_count: int,
) -> None:
    """Train a criterion or class on labelled articles.

    FILE has a `label` column: yes and no, 1 and 0, or a scale such as -2 to 2 whose 0 means "cannot tell".
    """
    if not (labels_path or sheet_path):
        raise click.UsageError("Give a FILE of labels, or ask for articles to label with --suggest.")
    if labels_path:
        result = jobs.annotation.label_import.import_labels(workspace, score_name, labels_path)
        click.echo(
            f"Taught {score_name} {result.yes_count:,} yes and {result.no_count:,} no "
            f"({result.unsure_count:,} cannot tell). "
            f"Scoring version {result.version_id} is live; `pressgauge validate {score_name}` measures it."
        )
    if sheet_path:
        article_count = jobs.annotation.label_sheets.write_active_learning_sheet(
            workspace, score_name, sheet_path, suggestion_count
        )
        click.echo(f"Wrote {article_count:,} articles to {sheet_path}. {_LABELING_HINT}, then `teach` it.")


@main.command("validate")
@click.argument("score_name", metavar="NAME")
@click.argument("labels_path", type=INPUT_FILE, required=False, metavar="[FILE]")
@click.option(
    "--blind-sample",
    "sheet_path",
    type=OUTPUT_FILE,
    metavar="SHEET",
    help="Write articles from the top and bottom tenth.",
)
@click.option(
    "--count",
    "sample_size",
    type=click.IntRange(2, 5000),
    default=200,
    show_default=True,
    help="The sample's size.",
)
@json_option
@pass_workspace
def validate_score(
    workspace: jobs.workspace.Workspace,
    score_name: str,
    labels_path: Path | None,
    sheet_path: Path | None,
    sample_size: int,
    as_json: bool,
) -> None:
    """Measure a criterion or class against labels: those in FILE, or else those given to `teach`.

    An article that was used in training is scored by a model built without it.
    """
    if sheet_path:
        article_count = jobs.annotation.label_sheets.write_blind_sample(
            workspace, score_name, sheet_path, sample_size
        )
        click.echo(
            f"Wrote {article_count:,} articles to {sheet_path}. {_LABELING_HINT}, then `validate` it.",
            err=as_json,
        )
        if not labels_path:
            return
    result = jobs.annotation.label_import.validate_scores(workspace, score_name, labels_path)
    if as_json:
        print_json(result)
        return
    lower_bound, upper_bound = result.roc_auc_interval
    rows = [
        ("ROC AUC", f"{result.roc_auc:.3f} (95% interval {lower_bound:.3f} to {upper_bound:.3f})"),
        ("F1", f"{result.f1:.3f}"),
        ("precision", f"{result.precision:.3f}"),
        ("recall", f"{result.recall:.3f}"),
        ("MAE", f"{result.mae:.3f}"),
        (
            "labels",
            f"{result.label_count:,}, of which {result.positive_count:,} yes; {result.unsure_count:,} more cannot tell",
        ),
    ]
    if result.cross_validated_count:
        rows.append(("taught", f"{result.cross_validated_count:,}, each scored by a model built without it"))
    if result.unscored_count:
        rows.append(("no evidence", f"{result.unscored_count:,}, counted as neutral"))
    print_table([score_name, f"scoring version {result.version_id}"], rows)


@main.command("ahp")
@click.option(
    "--method", type=click.Choice(["eigenvector", "columns"]), help="Show this method's weights instead."
)
@json_option
@pass_workspace
def show_ahp_weights(
    workspace: jobs.workspace.Workspace, method: Literal["eigenvector", "columns"] | None, as_json: bool
) -> None:
    """Show each class's weights, and whether its judgements agree."""
    weightings = jobs.criteria.classes.compute_class_weightings(workspace, method)
    if as_json:
        print_json(weightings)
        return
    for class_name, weighting in weightings.items():
        print_table([class_name, "weight"], weighting.weights.items())
        click.echo(f"Consistency ratio {weighting.consistency_ratio:.2f}; up to 0.10 is consistent.")
        if judgment := weighting.worst_judgment:
            click.echo(
                f"Revisit {judgment.more} against {judgment.less}: "
                f"it was judged {judgment.times:.2g} times as important, "
                f"and the other judgements imply {judgment.implied:.2g}."
            )
    if not weightings:
        click.echo("There is no class; add one under [classes] in pressgauge.toml.")


@main.command("forget")
@click.argument("kind", type=click.Choice(["labels", "ratings", "reference"]))
@click.argument("name")
@click.confirmation_option(prompt="They cannot be brought back. Forget them?")
@pass_workspace
def delete_training_data(workspace: jobs.workspace.Workspace, kind: str, name: str) -> None:
    """Delete a score's labels, a rater's ratings or a criterion's reference corpus."""
    jobs.annotation.label_import.delete_training_data(workspace, kind, name)
    click.echo("Forgotten, and rescored.")


@main.group("ratings")
def manage_ratings() -> None:
    """Have experts rate topics from 0 to 10."""


@manage_ratings.command("sheet")
@click.argument("sheet_path", type=OUTPUT_FILE, metavar="SHEET")
@click.option("--language", metavar="CODE", help="Only this language's topics.")
@click.option("--all", "include_reviewed", is_flag=True, help="Rated topics too, as for another rater.")
@pass_workspace
def write_rating_sheet(
    workspace: jobs.workspace.Workspace, sheet_path: Path, language: str | None, include_reviewed: bool
) -> None:
    """Write a sheet, .xlsx or .csv, of the topics that are unrated, or new or uncertain since a refit."""
    topic_count = jobs.annotation.rating_sheets.write_rating_sheet(
        workspace, sheet_path, language, include_reviewed=include_reviewed
    )
    click.echo(
        f"Wrote {topic_count:,} topics to {sheet_path}. Rate any of them: 10 is the criterion in full, 5 neutral, "
        "0 its opposite. Then `pressgauge ratings add` it."
    )


@manage_ratings.command("add")
@click.argument("sheet_path", type=INPUT_FILE, metavar="SHEET")
@click.option("--rater", required=True, help="Whose ratings they are.")
@pass_workspace
def import_ratings(workspace: jobs.workspace.Workspace, sheet_path: Path, rater: str) -> None:
    """Import a completed rating sheet, and rescore."""
    rating_count = jobs.annotation.rating_sheets.import_ratings(workspace, sheet_path, rater.strip())
    disputed_count = sum(
        topic.is_disputed for topic in jobs.annotation.rating_sheets.list_rated_topics(workspace)
    )
    click.echo(
        replace_control_characters(
            f"Stored {rating_count:,} ratings by {rater}. "
            f"Raters disagree on {disputed_count:,}; see `pressgauge ratings list`."
        )
    )


@manage_ratings.command("list")
@json_option
@pass_workspace
def list_ratings(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the rated topics, the widest disagreements first."""
    rated_topics = jobs.annotation.rating_sheets.list_rated_topics(workspace)
    if as_json:
        print_json(rated_topics)
    elif rated_topics:
        print_table(
            ["topic", "name", "criterion", "mean", "", "ratings"],
            [
                (
                    rated_topic.topic,
                    rated_topic.name,
                    rated_topic.criterion,
                    rated_topic.mean,
                    "disputed" if rated_topic.is_disputed else "",
                    ", ".join(f"{rater} {rating:g}" for rater, rating in rated_topic.ratings.items()),
                )
                for rated_topic in rated_topics
            ],
        )
    else:
        click.echo("No topic is rated yet; start with `pressgauge ratings sheet topics.xlsx`.")
