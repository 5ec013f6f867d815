"""Commands that back up, restore and diagnose a workspace."""

from pathlib import Path

import click
from rich.filesize import decimal

from pressgauge import jobs
from pressgauge.cli.app import get_workspace_directory, main, pass_workspace, workspace_option
from pressgauge.cli.options import INPUT_FILE, OUTPUT_FILE, json_option
from pressgauge.cli.output import print_json, print_table
from pressgauge.errors import UserError


@main.command("backup")
@click.argument("output_path", type=OUTPUT_FILE, metavar="FILE")
@pass_workspace
def create_backup(workspace: jobs.workspace.Workspace, output_path: Path) -> None:
    """Write a consistent snapshot of everything to one file. Jobs can run meanwhile."""
    manifest = jobs.operations.backups.create_backup(workspace, output_path)
    size_text = decimal(output_path.stat().st_size)
    click.echo(
        f"Wrote {output_path} ({size_text}): {manifest.article_count:,} articles, "
        "with settings, models and people's work."
    )


@main.command("restore")
@click.argument("backup_path", type=INPUT_FILE, metavar="FILE")
@workspace_option
def restore_backup(backup_path: Path) -> None:
    """Restore a backup into an empty workspace, which is created if necessary, and build its index."""
    manifest = jobs.operations.backups.restore_backup(get_workspace_directory(), backup_path)
    click.echo(f"Restored {manifest.article_count:,} articles, as of {manifest.taken_at:%Y-%m-%d %H:%M} UTC.")


@main.command("doctor")
@json_option
@pass_workspace
def run_diagnostics(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """Check the settings, the servers, the sources and the last nightly run. Fails if any check does."""
    results = jobs.operations.diagnostics.run_checks(workspace)
    if as_json:
        print_json(results)
    else:
        rows = [
            (result.check_name, result.state, "; ".join(filter(None, [result.message, result.hint])))
            for result in results
        ]
        print_table(["check", "state", "finding"], rows)
    if failed_checks := dict.fromkeys(
        result.check_name
        for result in results
        if result.state is jobs.operations.diagnostics.CheckState.FAILED
    ):
        raise UserError(f"These checks failed: {', '.join(failed_checks)}; each finding says how to fix it.")
