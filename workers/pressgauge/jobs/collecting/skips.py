"""Queries for the items that crawls, imports and indexing skipped."""

from pathlib import Path

from pressgauge.jobs.workspace import Workspace
from pressgauge.store import skips


def counts(workspace: Workspace) -> list[skips.SkipCount]:
    """Return the number of skipped items in `workspace` for each origin and reason."""
    return skips.count_skips(workspace.database)


def list_skips(workspace: Workspace, origin: str) -> list[skips.SkipRecord]:
    """Return the items skipped from `origin`: a source's name, a file's absolute or relative path, or `index`."""
    database = workspace.database
    return skips.load_skips(database, origin) or skips.load_skips(database, str(Path(origin).resolve()))
