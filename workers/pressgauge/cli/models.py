"""Commands that fit, tune, list, export and roll back topic models."""

from pathlib import Path
from typing import Literal

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import OUTPUT_FILE, add_period_options, json_option, language_option
from pressgauge.cli.output import print_json, print_table
from pressgauge.serialization import to_record


@main.command("fit")
@click.option(
    "--topics", "topic_count", type=int, metavar="N", help="How many topics. Default: to suit the corpus."
)
@click.option(
    "--engine", type=click.Choice(["native", "bigartm"]), help="The fitting engine. Default: native."
)
@click.option("--seed", type=int, help="Another seed gives other topics.")
@language_option
@json_option
@add_period_options
@pass_workspace
def fit_topic_models(
    workspace: jobs.workspace.Workspace,
    topic_count: int | None,
    engine: str | None,
    seed: int | None,
    language: str | None,
    period: Period,
    as_json: bool,
) -> None:
    """Fit a topic model for each language, and score with it from now on. Names and ratings carry over."""
    results = jobs.topics.training.refit_models(
        workspace, language, period, force=True, count=topic_count, engine=engine, seed=seed
    )
    jobs.indexing.sync_index_if_built(workspace)
    if as_json:
        total_seconds = sum(result.fit_seconds for result in results)
        print_json({"fit_seconds": total_seconds, "perplexity": results[0].perplexity, "models": results})
        return
    print_table(
        ["language", "articles", "topics", "seconds", "held-out perplexity", "coverage carried over"],
        [
            (
                result.language,
                result.article_count,
                result.topic_count,
                result.fit_seconds,
                round(result.perplexity),
                None if result.continued_share is None else f"{result.continued_share:.0%}",
            )
            for result in results
        ],
    )


@main.command("rollback")
@pass_workspace
def roll_back_version(workspace: jobs.workspace.Workspace) -> None:
    """Reactivate the topics and scores that were active before the current ones."""
    version = jobs.scoring.versions.roll_back_version(workspace)
    jobs.indexing.sync_index_if_built(workspace)
    click.echo(f"Scoring version {version.id} is live again.")


@main.command("models")
@json_option
@pass_workspace
def list_topic_models(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """Show each language's topic model, its drift on new articles, and whether a refit is due."""
    reports = jobs.topics.staleness.check_staleness(workspace)
    if as_json:
        print_json(reports)
        return
    rows = []
    for report in reports:
        metrics_history = [
            metrics for metrics in (report.metrics_at_fit, report.new_article_metrics) if metrics
        ]
        rows.append(
            (
                report.language,
                report.article_count,
                report.model_id,
                " → ".join(f"{metrics.unknown_word_share:.0%}" for metrics in metrics_history),
                " → ".join(f"{metrics.perplexity:,.0f}" for metrics in metrics_history),
                f"yes: {report.refit_reason}" if report.refit_reason else "no",
            )
        )
    print_table(["language", "articles", "model", "unknown words", "perplexity", "fit due"], rows)


@main.command("tune")
@click.option(
    "--measure",
    type=click.Choice(["umass", "npmi"]),
    default="umass",
    show_default=True,
    help="The coherence measure to maximize.",
)
@click.option(
    "--topics",
    "topic_counts",
    type=click.IntRange(2, 2000),
    multiple=True,
    metavar="N",
    help="A topic count to try. Repeatable.",
)
@click.option("--apply", "save_best", is_flag=True, help="Write the best settings into pressgauge.toml.")
@language_option
@json_option
@pass_workspace
def tune_topic_settings(
    workspace: jobs.workspace.Workspace,
    measure: Literal["umass", "npmi"],
    topic_counts: list[int],
    save_best: bool,
    language: str | None,
    as_json: bool,
) -> None:
    """Search topic counts and regularisers for the most coherent topics, on the largest language."""
    trials = jobs.topics.tuning.tune_topic_settings(
        workspace, measure, topic_counts, language, save_best=save_best
    )
    if as_json:
        print_json([to_record(trial) | {"settings": trial.settings.model_dump()} for trial in trials])
    else:
        print_table(
            ["UMass", "NPMI", "diversity", "perplexity", "settings"],
            [
                (
                    trial.umass,
                    f"{trial.npmi:.3f}",
                    trial.diversity,
                    round(trial.perplexity),
                    ", ".join(
                        f"{key} = {value}"
                        for key, value in trial.settings.model_dump(exclude_defaults=True).items()
                    ),
                )
                for trial in trials
            ],
        )
    click.echo(
        "The first are now the settings; `pressgauge fit` uses them."
        if save_best
        else "Add --apply to keep the first.",
        err=True,
    )


@main.command("export-model")
@click.argument("output_path", type=OUTPUT_FILE, metavar="FILE")
@language_option
@pass_workspace
def export_model(workspace: jobs.workspace.Workspace, output_path: Path, language: str | None) -> None:
    """Write the active topic model as a file that BigARTM loads."""
    model_id = jobs.topics.tuning.export_model(workspace, output_path, language)
    click.echo(f"Wrote the model {model_id} to {output_path}.")
