"""Commands that install and export Kibana's saved objects."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import OUTPUT_FILE
from pressgauge.cli.output import print_table


@main.group("kibana")
def manage_kibana() -> None:
    """Give Kibana dashboards for your criteria."""


@manage_kibana.command("install")
@pass_workspace
def install_saved_objects(workspace: jobs.workspace.Workspace) -> None:
    """Install the data views, saved searches and dashboards in the Kibana at kibana_url.

    Repeat it when your criteria change. It replaces its own objects, so keep your edits in copies of them.
    """
    urls_by_dashboard = jobs.operations.kibana.install_dashboards(workspace)
    print_table(["dashboard", "address"], urls_by_dashboard.items())


@manage_kibana.command("export")
@click.argument("output_path", type=OUTPUT_FILE, metavar="FILE")
@pass_workspace
def export_saved_objects(workspace: jobs.workspace.Workspace, output_path: Path) -> None:
    """Write the same objects to an .ndjson file, to import by hand."""
    if output_path.suffix != ".ndjson":
        raise click.UsageError("Kibana imports only files whose name ends in .ndjson; choose such a name.")
    object_count = jobs.operations.kibana.export_dashboards(workspace, output_path)
    click.echo(
        f"Wrote {object_count} objects to {output_path}. "
        "In Kibana, import it under Stack Management > Saved Objects."
    )
