"""Encodes a large import while a topics-only scoring version is active, then activates the full version."""

import logging

from pressgauge.analysis.m4a.evidence import MAX_LEAD_CHARACTERS, join_title_and_lead
from pressgauge.jobs import indexing
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.scoring import aggregates, scorers, versions
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, work_queue
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

log = logging.getLogger(__name__)

ENCODING_BATCH_SIZE = 1000  # about ten seconds of work, which is the most that a kill loses
_LOG_INTERVAL_BATCHES = 5


def finish_encoding(workspace: Workspace, active_version: ScoringVersion) -> ScoringVersion:
    """If `active_version` is topics-only, index its scores, encode the queued articles and publish the full version.

    Return the version that is active afterwards. Concurrent workers share the encoding.
    """
    database = workspace.database
    if not active_version.topics_only:
        return active_version
    scorers.score_pending_articles(workspace)
    aggregates.update_aggregates(workspace)
    indexing.try_sync_index(workspace)
    reader = EvidenceReader.from_version(database, active_version)
    batch_count = 0

    def encode_batch(article_ids: list[str]) -> None:
        nonlocal batch_count
        if batch_count % _LOG_INTERVAL_BATCHES == 0:
            remaining_count = len(article_ids) + work_queue.count_queued_keys(database, Stage.ENCODE)
            log.info(
                "Version %d scores by topics only, while %s articles are encoded",
                active_version.id,
                f"{remaining_count:,}",
            )
        batch_count += 1
        articles = lemmas.load_preprocessed_articles(database, article_ids, MAX_LEAD_CHARACTERS)
        if texts := [join_title_and_lead(article.title, article.lead) for article in articles]:
            reader.encode_texts(texts)

    work_queue.drain_queue(database, Stage.ENCODE, ENCODING_BATCH_SIZE, encode_batch)
    return versions.publish_version(workspace)
