"""The `demo` command, which runs the whole product on sample news."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Protocol

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import get_workspace_directory, main, workspace_option
from pressgauge.cli.results import print_articles, print_outlets
from pressgauge.cli.servers import print_server_urls
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.results import Selection


class DemoSummaryHook(Protocol):
    """A feature's `demo_summary` module."""

    def print_demo_summary(self, workspace: jobs.workspace.Workspace) -> None:
        """Print a few of the feature's results in `workspace` to standard output."""


@main.command("demo")
@workspace_option
def run_demo() -> None:
    """Run the whole pipeline on 3,824 real articles, in ./demo unless a workspace is named."""
    directory = get_workspace_directory(default="demo")
    jobs.workspace.create_workspace(directory)
    with jobs.workspace.Workspace(directory) as workspace:
        last_day = jobs.operations.demo.build_demo(workspace)
        top_articles = jobs.results.reading.search_articles(
            workspace, Selection(period=Period(last_day, last_day)), limit=10
        )
        click.echo(f"\nTop articles of {last_day} by {top_articles.score_name}\n")
        print_articles(top_articles)
        score_name, outlet_impacts = jobs.results.outlets.ranking(workspace)
        click.echo(f"\nOutlets by impact on {score_name}\n")
        print_outlets(outlet_impacts)
        click.echo()
        hooks: dict[str, DemoSummaryHook] = load_hooks(Hook.DEMO_SUMMARY)
        for hook in hooks.values():
            hook.print_demo_summary(workspace)
        click.echo("\nWhere to look next\n")
        print_server_urls(workspace)
    command_prefix = f"{shlex.join(_get_program_command())} --workspace {shlex.quote(str(directory))}"
    click.echo(f"\n{command_prefix} search 'travel ban'\n{command_prefix} topics\n{command_prefix} down")


def _get_program_command() -> list[str]:
    """Return the arguments that start this program from a shell. After `make demo` it is not on the PATH."""
    program_path = Path(sys.argv[0]).absolute()
    if program_path.name == "__main__.py":
        return [sys.executable, "-m", "pressgauge"]
    if shutil.which(program_path.name) == str(program_path):
        return [program_path.name]
    return [
        str(program_path.relative_to(Path.cwd()) if program_path.is_relative_to(Path.cwd()) else program_path)
    ]
