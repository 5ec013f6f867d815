"""Commands that add, list and remove saved searches."""

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table


@main.group("searches")
def manage_searches() -> None:
    """Manage the saved searches, which raise an alert in the digest."""


@manage_searches.command("add")
@click.argument("name")
@click.argument("query")
@click.option(
    "--threshold",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="Matches in a day that raise an alert.",
)
@click.option("--replace", is_flag=True, help="Change the search that has this name.")
@pass_workspace
def add_search(
    workspace: jobs.workspace.Workspace, name: str, query: str, threshold: int, replace: bool
) -> None:
    """Save QUERY, written as for `pressgauge search`, under NAME."""
    jobs.results.saved_searches.save_search(workspace, name, query, threshold, replace=replace)
    click.echo(f"Saved {name}. Each digest now tells of its matches.")


@manage_searches.command("list")
@json_option
@pass_workspace
def list_searches(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the saved searches."""
    searches = workspace.settings.searches
    if as_json:
        print_json([{"name": name, **search.model_dump()} for name, search in searches.items()])
    elif searches:
        print_table(
            ["name", "threshold", "query"],
            [(name, search.threshold, search.query) for name, search in searches.items()],
        )
    else:
        click.echo("No search is saved; add one with `pressgauge searches add NAME QUERY`.")


@manage_searches.command("remove")
@click.argument("name")
@pass_workspace
def remove_search(workspace: jobs.workspace.Workspace, name: str) -> None:
    """Delete a saved search."""
    jobs.results.saved_searches.remove_search(workspace, name)
    click.echo(f"Removed {name}.")
