"""The demo hook: adds the starter perspective."""

from pressgauge.features.perspectives.jobs import training
from pressgauge.features.perspectives.store import models
from pressgauge.jobs.workspace import Workspace

_DEMO_PERSPECTIVE_NAME = "health"


def seed_demo(workspace: Workspace) -> None:
    """Add the starter perspective to `workspace`, unless it has a perspective already."""
    if not models.load_perspectives(workspace.database):
        training.add_perspective(workspace, _DEMO_PERSPECTIVE_NAME, language="en")
