"""The tagger hook: assigns categories to new articles."""

from pressgauge.features.categories import store
from pressgauge.features.categories.jobs.tagging import create_version_tagger
from pressgauge.jobs.tagging.incremental import FeatureTagger
from pressgauge.jobs.workspace import Workspace


def create_tagger(workspace: Workspace) -> FeatureTagger[tuple[str, int]]:
    """Return the tagger of each language's active categories in `workspace`."""
    database = workspace.database
    return FeatureTagger(
        lambda: store.ACTIVE_VERSIONS.load_versions(database).items(),
        lambda language_and_version: create_version_tagger(database, *language_and_version),
    )
