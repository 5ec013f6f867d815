"""The interface between the workbench and the server that mounts it, and the types that it uses."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal, Protocol

from fastapi import Request

from pressgauge.jobs.workspace import Workspace


class Role(IntEnum):
    """A user's access level. Each role includes the permissions of the lower ones."""

    NONE = 0  # signed in, but without access to Pressgauge
    VIEWER = 1
    RATER = 2  # may rate, label, rename topics, save alerts and apply changes
    EDITOR = 3  # may edit criteria and sources


@dataclass(frozen=True)
class AuthenticatedUser:
    """The signed-in user of a request."""

    name: str
    role: Role


@dataclass(frozen=True)
class RescoreRun:
    """One run of the job that applies pending changes to the scores."""

    state: Literal["running", "done", "failed"]
    requested_at: datetime
    url: str  # the page with the run's logs


class WorkbenchHost(Protocol):
    """The services that the workbench needs from its server: authentication, workspaces and DAG runs."""

    home_url: str
    sign_out_url: str

    def build_sign_in_url(self, next_url: str) -> str:
        """Return the URL of the sign-in page, which then redirects to `next_url`."""

    async def authenticate_request(self, request: Request) -> AuthenticatedUser | None:
        """Return the user who sent `request`, or None if they are not signed in."""

    def open_workspace(self) -> AbstractContextManager[Workspace]:
        """Return a context manager for a workspace that serves one request."""

    def trigger_rescore(self, user: AuthenticatedUser) -> None:
        """Start a rescore run as `user`, and return without waiting for it."""

    def trigger_crawl(self, user: AuthenticatedUser, source_url: str) -> None:
        """Start a run as `user` that crawls and scores the source at `source_url`, without waiting for it."""

    def find_last_rescore(self) -> RescoreRun | None:
        """Return the latest rescore run, or None if there has been none."""
