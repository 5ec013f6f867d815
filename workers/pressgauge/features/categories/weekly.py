"""The weekly hook: retrains the categories, so that they learn new slang."""

import logging

from pressgauge.errors import UserError
from pressgauge.features.categories import store
from pressgauge.features.categories.jobs import tagging
from pressgauge.features.categories.jobs.training import train_categories
from pressgauge.jobs.workspace import Workspace

log = logging.getLogger(__name__)


def run_weekly(workspace: Workspace) -> list[str]:
    """Retrain each language of `workspace` that has active categories, and return the retrained languages.

    A language whose training raises UserError is logged and keeps its active version. Other errors propagate.
    """
    trained_languages = []
    for language, version in store.ACTIVE_VERSIONS.load_versions(workspace.database).items():
        settings = tagging.load_model_metadata(workspace.database, version).settings
        try:
            trained_languages += train_categories(
                workspace, language, method=settings.method, rounds=settings.rounds
            )
        except UserError as error:
            log.warning("Training the categories of %r failed. %s", language, error)
    return trained_languages
