"""The hook that prints this feature's part of the demo's output."""

from pressgauge.features.events.cli.commands import print_events
from pressgauge.jobs.workspace import Workspace


def print_demo_summary(workspace: Workspace) -> None:
    """Print the most probable reports of each event in `workspace`."""
    print_events(workspace)
