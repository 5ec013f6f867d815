"""Commands that manage the workbench's user accounts."""

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace, workspace_option
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table

_ROLE_CHOICE = click.Choice(["viewer", "rater", "editor"], case_sensitive=False)


@main.group("users")
@workspace_option
def manage_users() -> None:
    """Manage who may sign in to the workbench.

    A viewer reads. A rater also rates, labels and applies. An editor also changes criteria and sources.
    """


@manage_users.command("add")
@click.argument("name")
@click.option("--role", type=_ROLE_CHOICE, default="viewer", show_default=True, help="What they may do.")
@pass_workspace
def add_user(workspace: jobs.workspace.Workspace, name: str, role: str) -> None:
    """Add a user, and print their password."""
    _print_password(jobs.operations.users.add_user(workspace, name, role), f"Added {name} as {role}.")
    workbench_url = jobs.operations.servers.get_server_status(workspace).workbench_url
    click.echo(f"They sign in at {workbench_url or 'the URL that `pressgauge up` prints'}", err=True)


@manage_users.command("list")
@json_option
@pass_workspace
def list_users(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the users and their roles."""
    users = jobs.operations.users.list_users(workspace)
    if as_json:
        print_json(users)
    else:
        print_table(["name", "role"], [(user.name, user.role) for user in users])


@manage_users.command("role")
@click.argument("name")
@click.argument("role", type=_ROLE_CHOICE)
@pass_workspace
def set_role(workspace: jobs.workspace.Workspace, name: str, role: str) -> None:
    """Change a user's role."""
    jobs.operations.users.set_role(workspace, name, role)
    click.echo(f"{name} now has the role {role}.")


@manage_users.command("password")
@click.argument("name")
@pass_workspace
def reset_password(workspace: jobs.workspace.Workspace, name: str) -> None:
    """Print a new password for a user, and sign them out."""
    _print_password(jobs.operations.users.reset_password(workspace, name), f"Signed {name} out.")


@manage_users.command("remove")
@click.argument("name")
@pass_workspace
def remove_user(workspace: jobs.workspace.Workspace, name: str) -> None:
    """Remove a user. Their ratings and labels stay."""
    jobs.operations.users.remove_user(workspace, name)
    click.echo(f"Removed {name}.")


def _print_password(password: str, status_message: str) -> None:
    """Print only `password` to standard output, so that a script can capture it."""
    click.echo(f"{status_message} Their password, shown only now:", err=True)
    click.echo(password)
