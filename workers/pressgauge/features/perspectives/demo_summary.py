"""The hook that prints this feature's part of the demo's output."""

import click

from pressgauge.articles import Period
from pressgauge.features.perspectives.cli.commands import print_topic_coverage
from pressgauge.features.perspectives.jobs import queries
from pressgauge.jobs.workspace import Workspace


def print_demo_summary(workspace: Workspace) -> None:
    """Print the largest topics of each perspective in `workspace`."""
    for perspective in queries.list_perspectives(workspace):
        click.echo(f"The news from the perspective of {perspective.name}\n")
        print_topic_coverage(workspace, perspective.name, Period(), as_json=False, limit=5)
