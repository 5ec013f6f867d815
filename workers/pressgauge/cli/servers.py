"""Commands that create a workspace, and start, stop and show its servers."""

import click

from pressgauge import jobs
from pressgauge.cli.app import get_workspace_directory, main, pass_workspace, workspace_option
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table


@main.command("init")
@workspace_option
def init_workspace() -> None:
    """Create a workspace with the starter criteria."""
    directory = get_workspace_directory()
    if jobs.workspace.create_workspace(directory):
        click.echo(
            f"Wrote {directory / 'pressgauge.toml'}. "
            "Next: `pressgauge source add URL`, or `pressgauge import FILE`."
        )
    else:
        click.echo(f"{directory.resolve()} is a workspace already; nothing was changed.")


@main.command("up")
@click.option(
    "--watch",
    is_flag=True,
    help="Stay in the foreground, restart any server that dies, and stop all on exit.",
)
@pass_workspace
def start_servers(workspace: jobs.workspace.Workspace, watch: bool) -> None:
    """Start the servers and Airflow, which then runs the pipeline every night."""
    if watch:
        jobs.operations.servers.supervise_servers(workspace)
    else:
        jobs.operations.servers.start_servers(workspace)
        print_server_urls(workspace)


@main.command("service")
@pass_workspace
def print_service_unit(workspace: jobs.workspace.Workspace) -> None:
    """Print a systemd unit that starts the servers at boot and keeps them running.

    \b
    pressgauge service | sudo tee /etc/systemd/system/pressgauge.service
    sudo systemctl enable --now pressgauge
    """
    click.echo(jobs.operations.servers.build_service_unit(workspace), nl=False)


@main.command("down")
@pass_workspace
def stop_servers(workspace: jobs.workspace.Workspace) -> None:
    """Stop every server of this workspace. The data stays."""
    jobs.operations.servers.stop_servers(workspace)
    click.echo("Stopped.")


@main.command("status")
@json_option
@pass_workspace
def show_status(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """Show which servers are running, and their URLs."""
    if as_json:
        print_json(jobs.operations.servers.get_server_status(workspace))
    else:
        print_server_urls(workspace)


def print_server_urls(workspace: jobs.workspace.Workspace) -> None:
    """Print the URL of each server of `workspace`, and how to sign in if its embedded Airflow is running."""
    status = jobs.operations.servers.get_server_status(workspace)
    rows = [
        ("Postgres", status.database_url),
        ("Search", status.search_url),
        ("Airflow", status.airflow_url),
        ("Workbench", status.workbench_url),
    ]
    if workspace.servers.sample_sites_port:
        rows.append(("Sample sites", status.sample_sites_url))
    print_table(["server", "address"], [(name, url or "stopped") for name, url in rows])
    if workspace.embedded_servers.get_server_addresses()["airflow"]:
        username, password_file = workspace.embedded_servers.get_airflow_credentials()
        click.echo(f"\nOpen {status.workbench_url} and sign in as {username}.")
        click.echo(f"The password is in {password_file}")
        click.echo("Add other people with `pressgauge users add NAME --role rater`.")
