"""The features' weekly jobs."""

from typing import Protocol

from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.jobs.workspace import Workspace


class WeeklyHook(Protocol):
    """A feature's `weekly` module."""

    def run_weekly(self, workspace: Workspace) -> object:
        """Update the feature's results. It must be safe to repeat, since a failed task is retried."""


def run_weekly_job(workspace: Workspace, feature_name: str) -> None:
    """Run the weekly job of the feature called `feature_name`."""
    hook: WeeklyHook = load_hooks(Hook.WEEKLY)[feature_name]
    hook.run_weekly(workspace)
