"""Commands that train categories on the publishers' sections, apply them, and manage their versions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pressgauge import jobs
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import INPUT_FILE, json_option, language_option
from pressgauge.cli.output import print_json, print_json_lines, print_table, replace_control_characters
from pressgauge.features.categories import jobs as category_jobs
from pressgauge.serialization import to_record

if TYPE_CHECKING:
    from pressgauge.analysis.accuracy import MulticlassAccuracy

_MAX_KEYWORDS_SHOWN = 6
_MAX_NEW_TERMS_SHOWN = 3  # of the hashtags, and of the words


@click.group("categories")
def manage_categories() -> None:
    """Sort posts into categories learnt from the sections of the news. Start with `categories train`."""


@manage_categories.command("train")
@language_option
@click.option("--method", type=click.Choice(["blended", "published"]), help="Default: as in the settings.")
@click.option(
    "--rounds", type=click.IntRange(0, 10), help="The maximum number of rounds of learning from posts."
)
@json_option
@pass_workspace
def train_categories(
    workspace: jobs.workspace.Workspace,
    language: str | None,
    method: str | None,
    rounds: int | None,
    as_json: bool,
) -> None:
    """Learn categories from the stored articles' sections, and apply them to all stored articles and posts."""
    category_jobs.training.train_categories(workspace, language, method=method, rounds=rounds)
    print_categories(workspace, language, as_json)


@manage_categories.command("list")
@language_option
@json_option
@pass_workspace
def list_categories(workspace: jobs.workspace.Workspace, language: str | None, as_json: bool) -> None:
    """List the categories with their counts, keywords and new words."""
    print_categories(workspace, language, as_json)


@manage_categories.command("show")
@click.argument("name", required=False)
@language_option
@json_option
@pass_workspace
def show_categories(
    workspace: jobs.workspace.Workspace, name: str | None, language: str | None, as_json: bool
) -> None:
    """Show each round's accuracy, slang and hashtags; or one category's, with its latest posts."""
    if name is None:
        category_jobs.training.require_active_versions(workspace.database, language)
        overviews = category_jobs.queries.load_overviews(workspace, language)
        if as_json:
            print_json(overviews)
            return
        for overview in overviews:
            _print_rounds(overview)
            _print_held_out_accuracy(overview)
        return
    matches = [
        (overview, category, category_jobs.queries.list_members(workspace, overview.language, category.name))
        for overview, category in category_jobs.queries.load_matching_categories(workspace, name, language)
    ]
    if as_json:
        print_json(
            [
                {"language": overview.language, **to_record(category), "latest": members}
                for overview, category, members in matches
            ]
        )
        return
    for overview, category, members in matches:
        heading = f"{category.name}: {category.article_count:,} articles, {category.post_count:,} posts"
        click.echo(replace_control_characters(heading))
        _print_rounds(overview, category.name)
        print_table(
            ["id", "outlet", "latest"], [(member.id, member.source, member.headline) for member in members]
        )


@manage_categories.command("apply")
@click.argument("file", type=INPUT_FILE)
@click.option("--language", metavar="CODE", help="The language of rows that name none. Default: detected.")
@pass_workspace
def classify_file(workspace: jobs.workspace.Workspace, file: Path, language: str | None) -> None:
    """Print each row's category as JSON Lines, in order, without storing anything."""
    print_json_lines(category_jobs.file_classification.classify_file(workspace, file, language))


@manage_categories.command("evaluate")
@click.argument("file", type=INPUT_FILE)
@language_option
@json_option
@pass_workspace
def evaluate_categories(
    workspace: jobs.workspace.Workspace, file: Path, language: str | None, as_json: bool
) -> None:
    """Measure each round against the file's `label` column, or else its `section`."""
    evaluation = category_jobs.file_classification.evaluate_file(workspace, file, language)
    if as_json:
        print_json(evaluation)
        return
    for language_code, accuracies in evaluation.languages.items():
        click.echo(f"{language_code}: {accuracies[0].label_count:,} labelled rows")
        _print_accuracy(accuracies)
        rows = [
            (metrics.label_count, metrics.precision, metrics.recall, metrics.f1, metrics.name)
            for metrics in accuracies[-1].classes
        ]
        print_table(["rows", "precision", "recall", "F1", "category, after the last round"], rows)
    for reason, row_count in evaluation.skip_counts.items():
        click.echo(replace_control_characters(f"Skipped {row_count:,}: {reason}"))


@manage_categories.command("versions")
@json_option
@pass_workspace
def list_versions(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the stored versions."""
    versions = category_jobs.queries.list_versions(workspace)
    zone = workspace.settings.zone_info
    if as_json:
        print_json(versions)
        return
    rows = [
        (
            version.version,
            version.language,
            f"{version.trained_at.astimezone(zone):%Y-%m-%d %H:%M}",
            "live" if version.is_active else "",
        )
        for version in versions
    ]
    print_table(["version", "language", "trained", ""], rows)


@manage_categories.command("use")
@click.argument("version", type=int)
@pass_workspace
def activate_version(workspace: jobs.workspace.Workspace, version: int) -> None:
    """Activate a stored version."""
    print_categories(workspace, category_jobs.training.activate_stored_version(workspace, version))


@manage_categories.command("remove")
@click.argument("language")
@pass_workspace
def remove_categories(workspace: jobs.workspace.Workspace, language: str) -> None:
    """Remove a language's categories from its articles and posts. `use` restores them."""
    category_jobs.training.deactivate_categories(workspace, language)
    click.echo(f"Removed the categories of {language}.")


def print_categories(
    workspace: jobs.workspace.Workspace, language: str | None = None, as_json: bool = False
) -> None:
    """Print the categories of `language`, or of every language, with their counts and keywords."""
    overviews = category_jobs.queries.load_overviews(workspace, language)
    if as_json:
        print_json(overviews)
        return
    if not overviews:
        click.echo("There are no categories yet; run `pressgauge categories train`.")
    for overview in overviews:
        rows = [
            (category.name, category.article_count, category.post_count, _format_keywords(category))
            for category in overview.categories
        ]
        rows.append(
            ("no category", overview.uncategorized_article_count, overview.uncategorized_post_count, "")
        )
        print_table(
            [f"{overview.language}, version {overview.version}", "articles", "posts", "keywords"], rows
        )


def _format_keywords(category: category_jobs.queries.CategorySummary) -> str:
    keywords = ", ".join(category.keywords[:_MAX_KEYWORDS_SHOWN])
    new_terms = ", ".join(
        category.new_hashtags[:_MAX_NEW_TERMS_SHOWN] + category.new_words[:_MAX_NEW_TERMS_SHOWN]
    )
    return f"{keywords}; new: {new_terms}" if new_terms else keywords


def _print_rounds(overview: category_jobs.queries.CategoryOverview, category_name: str | None = None) -> None:
    """Print what each round added to the category `category_name`, or to every category."""
    click.echo(
        f"{overview.language}, version {overview.version}, {overview.method}. Stopped: {overview.stop_message}."
    )
    rows = [
        (
            training_round.number,
            update.category,
            update.post_count,
            ", ".join(update.new_hashtags + update.new_words if training_round.number else update.keywords),
        )
        for training_round in overview.rounds
        for update in training_round.category_updates
        if category_name in (None, update.category)
    ]
    print_table(["round", "category", "posts taken", "keywords (round 0), new hashtags and words"], rows)
    click.echo()


def _print_held_out_accuracy(overview: category_jobs.queries.CategoryOverview) -> None:
    accuracies = [
        training_round.held_out_accuracy
        for training_round in overview.rounds
        if training_round.held_out_accuracy
    ]
    if accuracies:
        click.echo(
            f"On {accuracies[0].label_count:,} articles kept out of the training, against their sections:"
        )
        _print_accuracy(accuracies)


def _print_accuracy(accuracies: Sequence[MulticlassAccuracy]) -> None:
    rows = [
        (
            round_number,
            metrics.precision,
            metrics.recall,
            metrics.f1,
            metrics.accuracy,
            metrics.unclassified_count,
        )
        for round_number, metrics in enumerate(accuracies)
    ]
    print_table(["round", "precision", "recall", "F1", "accuracy", "no category"], rows)
    click.echo()
