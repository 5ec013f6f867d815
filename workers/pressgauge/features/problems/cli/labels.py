"""Commands that label terms as social terms or event terms."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import INPUT_FILE, OUTPUT_FILE, json_option, language_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.features.problems.cli.commands import manage_problems

_KIND_BY_IS_SOCIAL = {True: "social", False: "event"}

rater_option = click.option("--rater", default="analyst", show_default=True, help="Whose labels they are.")


@manage_problems.command("label")
@click.argument("kind", type=click.Choice(["social", "event", "none"]))
@click.argument("terms", nargs=-1, required=True)
@language_option
@rater_option
@pass_workspace
def label_terms(
    workspace: jobs.workspace.Workspace, kind: str, terms: tuple[str, ...], language: str | None, rater: str
) -> None:
    """Label TERMS as social terms or event terms; `none` deletes your label."""
    if kind == "none":
        stored_terms = problem_jobs.term_labels.unlabel_terms(workspace, terms, language, rater)
    else:
        stored_terms = problem_jobs.term_labels.label_terms(
            workspace, terms, kind == "social", language, rater
        )
    message = f"Labelled {kind}: {', '.join(stored_terms)}. See `pressgauge problems --last`."
    click.echo(replace_control_characters(message))


@manage_problems.command("sheet")
@click.argument("sheet", type=OUTPUT_FILE)
@click.option(
    "--count", "limit", type=click.IntRange(1), default=300, show_default=True, help="How many terms."
)
@click.option("--all", "include_labeled", is_flag=True, help="Include labelled terms, as for another rater.")
@language_option
@pass_workspace
def write_label_sheet(
    workspace: jobs.workspace.Workspace, sheet: Path, limit: int, include_labeled: bool, language: str | None
) -> None:
    """Write a sheet, .xlsx or .csv, of the most frequent key nouns for someone to label."""
    term_count = problem_jobs.term_labels.write_label_sheet(
        workspace, sheet, limit, language, include_labeled=include_labeled
    )
    click.echo(
        f"Wrote {term_count:,} terms to {sheet}. Under `label`, write social for a term that names a lasting "
        "problem, else event. Then run `pressgauge problems add SHEET --rater NAME`."
    )


@manage_problems.command("add")
@click.argument("sheet", type=INPUT_FILE)
@language_option
@rater_option
@pass_workspace
def import_label_sheet(
    workspace: jobs.workspace.Workspace, sheet: Path, language: str | None, rater: str
) -> None:
    """Import a sheet with the columns `term` and `label`, and detect the problems again."""
    label_count = problem_jobs.term_labels.import_label_sheet(workspace, sheet, rater, language)
    click.echo(f"Stored {label_count:,} labels. See `pressgauge problems --last`.")


@manage_problems.command("labels")
@json_option
@pass_workspace
def list_labels(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the labelled terms, with each rater's label."""
    labeled_terms = problem_jobs.term_labels.list_labeled_terms(workspace)
    if as_json:
        print_json(labeled_terms)
    elif labeled_terms:
        rows = [
            (term.language, term.term, _KIND_BY_IS_SOCIAL[term.is_social], _format_rater_labels(term.raters))
            for term in labeled_terms
        ]
        print_table(["language", "term", "label", "raters"], rows)
    else:
        click.echo("No term is labelled yet; start with `pressgauge problems sheet terms.xlsx`.")


def _format_rater_labels(labels_by_rater: dict[str, bool]) -> str:
    return ", ".join(
        f"{rater} {_KIND_BY_IS_SOCIAL[is_social]}" for rater, is_social in labels_by_rater.items()
    )
