"""The demo hook: trains categories on the sample news."""

from pressgauge.features.categories import store
from pressgauge.features.categories.jobs import sections
from pressgauge.features.categories.jobs.training import train_categories
from pressgauge.jobs.workspace import Workspace


def seed_demo(workspace: Workspace) -> None:
    """Merge the sections of the demo's outlets and train, unless `workspace` already has active categories."""
    if store.ACTIVE_VERSIONS.load_versions(workspace.database):
        return
    sections.merge_demo_sections(workspace)
    train_categories(workspace, "en")
