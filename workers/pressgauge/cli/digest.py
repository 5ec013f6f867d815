"""The `digest` command, which prints, saves or sends the digest."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.atomic_files import open_atomic
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import OUTPUT_FILE, add_period_options
from pressgauge.cli.output import print_json
from pressgauge.errors import UserError


@main.command("digest")
@click.option(
    "-o",
    "--output",
    "output_path",
    type=OUTPUT_FILE,
    help="Write the full report to this HTML file; - prints it.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option("--send", is_flag=True, help="Send it to each of notify_urls that has not received it.")
@click.option("--corpus", default=NEWS_CORPUS, show_default=True, metavar="NAME", help="The corpus to count.")
@add_period_options
@pass_workspace
def report_digest(
    workspace: jobs.workspace.Workspace,
    period: Period,
    corpus: str,
    output_path: Path | None,
    as_json: bool,
    send: bool,
) -> None:
    """Report top stories, alerts, spikes and gaps in collection.

    One day is compared with the 14 before, and a longer period with as many days before it.
    Default: the last complete day that has articles.
    """
    is_stdout = str(output_path) == "-"
    if is_stdout and as_json:
        raise click.UsageError("--json and `-o -` both write to standard output; give -o a file name.")
    if send and not jobs.digest.notifications.list_channels(workspace):
        raise UserError(
            "--send has no destination; set notify_urls under [servers], or PRESSGAUGE_NOTIFY_URLS."
        )
    digest = jobs.digest.composing.compute_digest(workspace, period, corpus)
    if output_path:
        with click.open_file("-", "wb") if is_stdout else open_atomic(output_path) as file:
            file.write(jobs.digest.composing.render_page(digest).encode())
    if as_json:
        print_json(digest)
    elif not is_stdout:
        click.echo(jobs.digest.composing.render_summary(digest))
        click.echo(
            f"Wrote {output_path}." if output_path else "For the whole report, add `-o digest.html`.",
            err=True,
        )
    if send and not jobs.digest.notifications.send_period_digest(workspace, digest.date_range.period, corpus):
        click.echo("Every destination has this digest already.", err=True)
