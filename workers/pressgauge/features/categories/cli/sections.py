"""Commands that list, merge and exclude the publishers' sections, from which categories are trained."""

import click

from pressgauge import jobs
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.features.categories import jobs as category_jobs
from pressgauge.features.categories.cli.commands import manage_categories

_RETRAIN_HINT = "It takes effect at the next `pressgauge categories train`."


@manage_categories.command("sections")
@json_option
@pass_workspace
def list_sections(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the publishers' sections, and the category that a training would give each."""
    sections_by_language = category_jobs.sections.list_sections(workspace)
    rows = [
        (language, section.article_count, section.name, section.category or f"– {section.exclusion_reason}")
        for language, sections in sections_by_language.items()
        for section in sections
    ]
    if as_json:
        print_json(sections_by_language)
    elif rows:
        print_table(["language", "articles", "section", "category"], rows)
    else:
        click.echo("No article has a section; collect some, or import a file with a `section` column.")


@manage_categories.command("merge")
@click.argument("category")
@click.argument("names", metavar="SECTION...", nargs=-1, required=True)
@pass_workspace
def merge_sections(workspace: jobs.workspace.Workspace, category: str, names: list[str]) -> None:
    """Put sections in one category, as `merge Economy Business Markets`."""
    category_jobs.sections.merge_sections(workspace, category, names)
    click.echo(replace_control_characters(f"Merged into {category}: {', '.join(names)}. {_RETRAIN_HINT}"))


@manage_categories.command("leave-out")
@click.argument("names", metavar="SECTION...", nargs=-1, required=True)
@pass_workspace
def exclude_sections(workspace: jobs.workspace.Workspace, names: list[str]) -> None:
    """Exclude these sections from training, and classify their articles by their text."""
    category_jobs.sections.exclude_sections(workspace, names)
    click.echo(replace_control_characters(f"Left out: {', '.join(names)}. {_RETRAIN_HINT}"))
