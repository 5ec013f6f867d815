"""The `extract` command, which extracts articles from saved HTML pages."""

import click

from pressgauge import jobs
from pressgauge.cli.app import main, workspace_option
from pressgauge.cli.output import print_json_lines


@main.command("extract")
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@workspace_option
def extract_articles(paths: tuple[str, ...]) -> None:
    """Print the articles in saved HTML pages, as JSON Lines.

    Each file gets one line, in order: file, title, text and published_at, with null for what was not found.
    Why a file gave no text goes to standard error. Needs no workspace.
    """
    print_json_lines(jobs.collecting.extraction.extract_files(paths))
