"""The weekly hook: rebuilds the perspectives whose corpus has grown since they were trained."""

import logging

from pressgauge.errors import UserError
from pressgauge.features.perspectives.jobs.training import rebuild_perspective
from pressgauge.features.perspectives.store import models
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas

log = logging.getLogger(__name__)

REBUILD_GROWTH_FACTOR = 1.5  # the current article count divided by the count at training


def run_weekly(workspace: Workspace) -> list[str]:
    """Rebuild each perspective whose language has grown by REBUILD_GROWTH_FACTOR, and return their names.

    One that raises UserError is logged and left unchanged. Any other error propagates, so that the task is retried.
    """
    article_counts = lemmas.count_articles_by_language(workspace.database)
    rebuilt_names = []
    for name, perspective in models.load_perspectives(workspace.database).items():
        if article_counts.get(perspective.language, 0) >= REBUILD_GROWTH_FACTOR * perspective.article_count:
            try:
                rebuild_perspective(workspace, name)
                rebuilt_names.append(name)
            except UserError as error:
                log.warning("Rebuilding the perspective %r failed. %s", name, error)
    return rebuilt_names
