"""Commands that import files of articles, and list the skipped pages and rows."""

from pathlib import Path
from typing import Any

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.serialization import to_record


@main.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="FILE..."
)
@click.option(
    "--corpus", metavar="NAME", help="The corpus to add them to. Default: news, or posts for Telegram."
)
@click.option(
    "--reference",
    "reference_criterion",
    metavar="CRITERION",
    help="Make them that criterion's reference corpus instead.",
)
@click.option("--encoding", metavar="NAME", help="The encoding of a text file, as cp1251. Default: detected.")
@click.option(
    "--day-first/--month-first", default=None, help="How to read 01/02/2024 if the file leaves it ambiguous."
)
@pass_workspace
def import_files(
    workspace: jobs.workspace.Workspace,
    paths: list[Path],
    reference_criterion: str | None,
    **import_options: Any,
) -> None:
    """Store articles from CSV, TSV, xlsx, JSON, JSON Lines, Parquet, WARC, a Telegram export, or a directory
    of text or HTML. `run` then scores them.

    Columns: title, text (one is enough), url, source, published_at, language, section,
    views, comments, shares, id.
    """
    for path in paths:
        if reference_criterion:
            result = jobs.collecting.reference_import.import_reference_corpus(
                workspace, path, reference_criterion, **import_options
            )
        else:
            result = jobs.collecting.file_import.import_file(workspace, path, **import_options)
        save_counts = result.save_counts
        click.echo(
            f"{path}: {save_counts.new_count:,} new, {save_counts.changed_count:,} changed, "
            f"{save_counts.unchanged_count:,} stored already, {result.bad_row_count:,} skipped"
            + (f", {save_counts.blocked_count:,} removed on request" if save_counts.blocked_count else "")
        )
        for row in result.first_bad_rows:
            click.echo(replace_control_characters(f"  {row.location}: {row.reason}"), err=True)
        if result.bad_row_count > len(result.first_bad_rows):
            click.echo("  `pressgauge skipped` lists them all.", err=True)


@main.command("skipped")
@click.argument("origin", required=False)
@json_option
@pass_workspace
def list_skipped_items(workspace: jobs.workspace.Workspace, origin: str | None, as_json: bool) -> None:
    """Count the skipped pages and rows by reason. With an outlet or a file as ORIGIN, list them."""
    rows = (
        jobs.collecting.skips.list_skips(workspace, origin)
        if origin
        else jobs.collecting.skips.counts(workspace)
    )
    if as_json:
        print_json(rows)
    elif rows:
        records = [to_record(row) for row in rows]
        print_table(list(records[0]), [list(record.values()) for record in records])
    elif origin:
        click.echo(replace_control_characters(f"Nothing was skipped of an outlet or file called {origin}."))
    else:
        click.echo("Nothing was skipped.")
