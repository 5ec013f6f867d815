"""Commands that run the pipeline, and score a file without storing it."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import INPUT_FILE, add_period_options
from pressgauge.cli.output import print_json_lines


@main.command("run")
@add_period_options
@pass_workspace
def run_pipeline(workspace: jobs.workspace.Workspace, period: Period) -> None:
    """Crawl, then score and index all that is new: the nightly pipeline, now.

    Without --from or --to it counts as a nightly run: it sends yesterday's digest and the heartbeat. With
    either it is a backfill, and sends nothing.
    """
    jobs.pipeline.nightly.run_pipeline(workspace, period)
    click.echo("Everything is scored and indexed. Look with `pressgauge search`, `outlets` or `topics`.")


@main.command("score")
@click.argument("input_path", type=INPUT_FILE, metavar="FILE")
@pass_workspace
def score_file(workspace: jobs.workspace.Workspace, input_path: Path) -> None:
    """Score the rows of a file without storing them. Prints JSON Lines in the same order."""
    print_json_lines(jobs.results.file_scores.score_file(workspace, input_path))
