"""The tagger hook: flags the new articles that report an event."""

import logging
from functools import partial

from pressgauge.features.events import store
from pressgauge.features.events.jobs import queries, tagging, training
from pressgauge.features.events.store import DetectorVersion
from pressgauge.jobs.tagging.incremental import FeatureTagger
from pressgauge.jobs.workspace import Workspace

log = logging.getLogger(__name__)


def create_tagger(workspace: Workspace) -> FeatureTagger[DetectorVersion]:
    """Retrain the stale detectors of `workspace`, and return the tagger of the enabled events.

    An event that cannot be trained keeps its active detector, and does not block the others.
    """
    database = workspace.database
    active_versions = store.ACTIVE_VERSIONS.load_versions(database)
    for name, is_enabled in queries.load_enabled_states(workspace).items():
        try:
            if is_enabled or name in active_versions:
                training.sync_detector(workspace, name)
        except training.UntrainableError as error:
            log.warning("%s", error)
    return FeatureTagger(
        lambda: [
            active_detector.stored_version
            for active_detector in store.load_active_detectors(database).values()
            if active_detector.is_applied
        ],
        partial(tagging.create_version_tagger, database),
    )
