"""The hook that prints this feature's part of the demo's output."""

from pressgauge.features.problems.cli.commands import print_problems
from pressgauge.features.problems.jobs import queries
from pressgauge.jobs.workspace import Workspace


def print_demo_summary(workspace: Workspace) -> None:
    """Print the largest social problems in `workspace`."""
    print_problems(queries.load_problem_lists(workspace, None), limit=5)
