"""Manages the user accounts of the workbench. A change applies from the user's next request.

Every function raises UserError if the workspace uses an external Airflow, which has its own accounts.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from pressgauge.errors import UserError
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers import airflow_users
from pressgauge.servers.airflow import ADMIN_USERNAME
from pressgauge.servers.airflow_users import UserAccount

_USERNAME_PATTERN = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True)
class UserSummary:
    """A username and its workbench role."""

    name: str
    role: str


def list_users(workspace: Workspace) -> list[UserSummary]:
    """Return the admin, followed by the other users of `workspace` in order of name."""
    accounts = airflow_users.load_accounts(_get_users_file(workspace))
    return [
        UserSummary(ADMIN_USERNAME, "editor"),
        *(UserSummary(username, accounts[username].role) for username in sorted(accounts)),
    ]


def add_user(workspace: Workspace, username: str, role: str) -> str:
    """Create the account `username` with `role`, and return its password, of which only a hash is stored.

    Raise UserError if `username` is invalid, or equals an existing one apart from case and Unicode form.
    """
    if not _USERNAME_PATTERN.fullmatch(username):
        raise UserError(
            "A username has up to 64 letters, digits and the characters . _ - + @; choose another."
        )
    with airflow_users.edit_accounts(_get_users_file(workspace)) as accounts:
        for existing_username in (ADMIN_USERNAME, *accounts):
            if _normalize_username(existing_username) == _normalize_username(username):
                raise UserError(
                    f"There is a user {existing_username} already; choose another name, "
                    "or see `pressgauge users role` and `users password`."
                )
        accounts[username], password = airflow_users.generate_account(role)
    return password


def set_role(workspace: Workspace, username: str, role: str) -> None:
    """Give `username` the `role`. Raise UserError for the admin or an unknown user."""
    with airflow_users.edit_accounts(_get_users_file(workspace)) as accounts:
        accounts[username] = replace(_require_account(accounts, username), role=role)


def reset_password(workspace: Workspace, username: str) -> str:
    """End the sessions of `username`, and return a new password. Raise UserError for the admin or an unknown user."""
    with airflow_users.edit_accounts(_get_users_file(workspace)) as accounts:
        role = _require_account(accounts, username).role
        accounts[username], password = airflow_users.generate_account(role)
    return password


def remove_user(workspace: Workspace, username: str) -> None:
    """Delete the account `username`, but not its ratings and labels. Raise UserError for the admin or if unknown."""
    with airflow_users.edit_accounts(_get_users_file(workspace)) as accounts:
        _require_account(accounts, username)
        del accounts[username]


def _require_account(accounts: dict[str, UserAccount], username: str) -> UserAccount:
    if username == ADMIN_USERNAME:
        raise UserError(
            f"{ADMIN_USERNAME} is Airflow's own login; docs/workbench.md says how to change its password."
        )
    if username not in accounts:
        raise UserError(f"There is no user {username!r}; see `pressgauge users list`.")
    return accounts[username]


def _normalize_username(username: str) -> str:
    return unicodedata.normalize("NFKC", username).casefold()


def _get_users_file(workspace: Workspace) -> Path:
    embedded_servers = workspace.embedded_servers
    uses_embedded_airflow = workspace.settings_path.exists() and (
        not workspace.servers.airflow_url or embedded_servers.get_server_addresses()["airflow"]
    )
    if not (uses_embedded_airflow or airflow_users.find_configured_users_file()):
        raise UserError(
            "This workspace uses an external Airflow; add users there, with its role Viewer for a viewer, "
            "User for a rater or Op for an editor."
        )
    return embedded_servers.get_users_file()
