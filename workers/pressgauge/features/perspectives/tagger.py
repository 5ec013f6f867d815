"""The tagger hook: assigns new articles to the perspectives' topics."""

from pressgauge.features.perspectives.jobs import tagging
from pressgauge.features.perspectives.store import models
from pressgauge.features.perspectives.store.models import Perspective
from pressgauge.jobs.tagging.incremental import FeatureTagger
from pressgauge.jobs.workspace import Workspace


def create_tagger(workspace: Workspace) -> FeatureTagger[Perspective]:
    """Return the tagger of every perspective in `workspace`."""
    database = workspace.database
    tagging.freeze_issue_thresholds(database)
    return FeatureTagger(
        lambda: models.load_perspectives(database).values(),
        lambda perspective: tagging.create_model_tagger(
            database, perspective, tagging.load_model(database, perspective.name)
        ),
    )
