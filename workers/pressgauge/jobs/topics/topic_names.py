"""Renames a topic."""

from pressgauge.errors import BusyError, UserError
from pressgauge.jobs import indexing
from pressgauge.jobs.results import saved_searches
from pressgauge.jobs.results.topics import require_active_topic
from pressgauge.jobs.scoring import versions
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import topics

MAX_NAME_LENGTH = 100


def rename_topic(workspace: Workspace, topic_id: str, name: str) -> None:
    """Rename the active topic `topic_id` to `name`, in saved searches and in the index too.

    Raise UserError for an invalid name or an unknown topic, and BusyError while a model or version is being built.
    """
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or "\0" in name:
        raise UserError(f"A topic's name has 1 to {MAX_NAME_LENGTH} characters; choose another.")
    version, language, topic_number = require_active_topic(workspace, topic_id)
    if workspace.database.is_locked(versions.MODEL_BUILD_LOCK):
        raise BusyError("Topics or scores are being rebuilt; rename the topic when that has finished.")
    old_name = topics.load_topics(workspace.database, version.model_ids[language])[topic_number - 1].name
    saved_searches.rename_topic_in_searches(workspace, old_name, name)
    topics.update_topic_name(workspace.database, version.id, version.model_ids[language], topic_number, name)
    indexing.sync_index_if_built(workspace)
