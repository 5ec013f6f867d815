"""Commands that check and rebuild the search index."""

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table
from pressgauge.errors import UserError


@main.group("index")
def manage_index() -> None:
    """Check or rebuild the search index, which is a copy of Postgres."""


@manage_index.command("check")
@json_option
@pass_workspace
def check_index(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """Compare every document with Postgres, and fail if any is missing, extra or stale."""
    result = jobs.indexing.check_index(workspace)
    if as_json:
        print_json(result)
    else:
        rows = []
        for comparison in result.indices:
            differences = (comparison.missing, comparison.extra, comparison.stale)
            examples = " ".join(difference.examples[0] for difference in differences if difference.count)
            rows.append(
                (
                    comparison.alias,
                    comparison.expected_count,
                    *(difference.count for difference in differences),
                    examples,
                )
            )
        print_table(["index", "in Postgres", "missing", "extra", "stale", "such as"], rows)
    if result.error_count:
        hint = (
            "`pressgauge run` finishes the work that is queued"
            if result.queued_count
            else "run `pressgauge index rebuild`"
        )
        raise UserError(f"The index differs from Postgres in {result.error_count:,} documents; {hint}.")
    click.echo("The index is in sync with Postgres.", err=True)


@manage_index.command("rebuild")
@pass_workspace
def rebuild_index(workspace: jobs.workspace.Workspace) -> None:
    """Rebuild the index. Searches and Kibana use the old one until the new one is complete."""
    jobs.indexing.rebuild_index(workspace)
