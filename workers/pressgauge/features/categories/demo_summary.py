"""The hook that prints this feature's part of the demo's output."""

import click

from pressgauge.features.categories.cli.commands import print_categories
from pressgauge.jobs.workspace import Workspace


def print_demo_summary(workspace: Workspace) -> None:
    """Print the categories with their article counts in `workspace`."""
    click.echo("\nArticles by category\n")
    print_categories(workspace)
