"""Keeps the search index in sync with Postgres, and checks that it is."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from more_itertools import chunked

from pressgauge.errors import BusyError, ServerError, UserError
from pressgauge.jobs.collecting import health
from pressgauge.jobs.workspace import Workspace
from pressgauge.search import documents
from pressgauge.search.consistency import IndexComparison, compare_index
from pressgauge.search.documents import DocumentsById
from pressgauge.store import outlet_aggregates, parallel, results, scoring_versions, skips, work_queue
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

log = logging.getLogger(__name__)

ARTICLE_BATCH_SIZE = 2000
DAY_BATCH_SIZE = 30
SKIP_ORIGIN = "index"
_INDEX_LOCK = "index"
_LOG_INTERVAL_BATCHES = 25
_UNINDEXED_STAGES = (Stage.PREPROCESS, Stage.SCORE, Stage.TAG, Stage.INDEX, Stage.INDEX_DAYS)


@dataclass(frozen=True)
class IndexCheckResult:
    """The differences between each index and Postgres."""

    indices: list[IndexComparison]
    # Articles and days in the queues, which the next run writes.
    queued_count: int = field(metadata={"alias": "waiting"})

    @property
    def error_count(self) -> int:
        return sum(comparison.mismatch_count for comparison in self.indices)


def sync_index(workspace: Workspace, *, rebuild: bool = False, include_crawls: bool = True) -> None:
    """Write the queued articles and days to the index, and with `include_crawls` the sources' daily health.

    If the index is missing or holds another version, or with `rebuild`, a new generation is built while the old one
    serves. Before the first scoring version this does nothing.
    """
    database = workspace.database
    index = workspace.index
    with index.client.translate_errors(), database.acquire_lock(_INDEX_LOCK):
        state = scoring_versions.load_active_state(database)
        if state.version_id is None:
            return
        version = scoring_versions.load_version(database, state.version_id)
        generation = state.index_generation
        if (
            rebuild
            or not generation
            or state.index_version_id != version.id
            or not index.is_generation_current(generation, version.settings.score_names)
        ):
            generation = _build_generation(workspace, version)
            include_crawls = False  # the rebuild wrote them
        writer = _IndexWriter(workspace, generation, version)
        article_count = work_queue.drain_queue_in_parallel(
            database, Stage.INDEX, ARTICLE_BATCH_SIZE, writer.write_articles
        )
        day_count = work_queue.drain_queue(
            database, Stage.INDEX_DAYS, DAY_BATCH_SIZE, writer.replace_outlet_days
        )
        if article_count or day_count:
            index.refresh_generation(generation)
        if include_crawls:
            writer.replace_crawls()
            index.drop_other_generations(generation)  # left by a rebuild that was killed at its end
        if article_count:
            log.info("Indexed %s articles", f"{article_count:,}")


def sync_index_for_reading(workspace: Workspace) -> None:
    """Run `sync_index` before a query, unless another process is writing to an index that can be read as it is."""
    with workspace.index.client.translate_errors():
        if not (workspace.database.is_locked(_INDEX_LOCK) and workspace.index.has_active_generation()):
            sync_index(workspace, include_crawls=False)


def wait_for_indexed_scores(workspace: Workspace, timeout_seconds: float) -> None:
    """Block until the index holds the active scoring version. Raise BusyError after `timeout_seconds`.

    Call this before a query by scores or topics, since the index may still hold those of the previous version.
    """
    database = workspace.database
    deadline = time.monotonic() + timeout_seconds
    while (
        not (state := scoring_versions.load_active_state(database)).index_generation
        or state.index_version_id != state.version_id
    ):
        if state.version_id is None or workspace.index.has_scoring_version(state.version_id):
            return
        if time.monotonic() >= deadline:
            raise BusyError(
                "The index is being rebuilt for new scores; try again in a few minutes, or search by words alone."
            )
        time.sleep(0.2)


def try_sync_index(workspace: Workspace) -> None:
    """Run `sync_index` for a step that can do without the index.

    A ServerError is only logged. If it persists, the run's last `sync_index` raises it.
    """
    try:
        sync_index(workspace)
    except ServerError as error:
        log.warning("%s", error)


def sync_index_if_built(workspace: Workspace) -> None:
    """Run `sync_index` if the index was ever built, so that no search server starts for an unused index."""
    if scoring_versions.load_active_state(workspace.database).index_version_id is not None:
        sync_index(workspace)


def rebuild_index(workspace: Workspace) -> None:
    """Build a new generation of the index. Raise UserError if there is no scoring version yet."""
    _require_active_version(workspace)
    sync_index(workspace, rebuild=True)


def check_index(workspace: Workspace) -> IndexCheckResult:
    """Compare every document with Postgres, changing nothing. Raise UserError if there is no scoring version yet.

    Articles are read one batch at a time. Writers of the index wait until the check ends.
    """
    database = workspace.database
    with database.acquire_lock(_INDEX_LOCK):
        version = _require_active_version(workspace)
        index = workspace.index
        article_batches = (
            _load_article_documents(database, version, article_ids)
            for article_ids in results.iter_id_batches(database, ARTICLE_BATCH_SIZE)
        )
        outlet_document_ids: set[str] = set()

        def load_day_batch(days: Sequence[str]) -> DocumentsById:
            batch = _load_outlet_documents(database, version, days)
            outlet_document_ids.update(batch)
            return batch

        day_batches = map(
            load_day_batch,
            chunked(outlet_aggregates.list_aggregated_days(database, version.id), DAY_BATCH_SIZE),
        )
        crawl_documents = documents.build_crawl_documents(health.load_daily_health(workspace))
        with index.client.translate_errors():
            comparisons = [
                compare_index(
                    index, "articles", article_batches, partial(results.filter_stored_ids, database)
                ),
                compare_index(index, "outlets", day_batches, lambda _: outlet_document_ids),
                compare_index(index, "crawls", [crawl_documents], lambda _: crawl_documents),
            ]
    return IndexCheckResult(
        comparisons, sum(work_queue.count_queued_keys(database, stage) for stage in _UNINDEXED_STAGES)
    )


def _require_active_version(workspace: Workspace) -> ScoringVersion:
    version = scoring_versions.find_active_version(workspace.database)
    if version is None:
        raise UserError("Nothing is scored yet, so there is no index; run `pressgauge run`.")
    return version


def _load_article_documents(
    database: Database, version: ScoringVersion, article_ids: Sequence[str]
) -> DocumentsById:
    article_results = results.load_results(database, version.id, version.settings, article_ids)
    return documents.build_article_documents(
        article_results, results.load_non_english_lemmas(database, article_ids), version.id
    )


def _load_outlet_documents(database: Database, version: ScoringVersion, days: Sequence[str]) -> DocumentsById:
    return documents.build_outlet_documents(outlet_aggregates.load_outlet_days(database, version.id, days))


@dataclass(frozen=True)
class _IndexWriter:
    """Writes the documents of one scoring version to one generation, and records those that the index rejects."""

    workspace: Workspace
    generation: str
    version: ScoringVersion

    def write_articles(self, database: Database, article_ids: Sequence[str]) -> None:
        batch = _load_article_documents(database, self.version, article_ids)
        _record_rejected_documents(
            database, self.workspace.index.write_documents("articles", self.generation, batch, article_ids)
        )

    def replace_outlet_days(self, days: Sequence[str]) -> None:
        batch = _load_outlet_documents(self.workspace.database, self.version, days)
        _record_rejected_documents(
            self.workspace.database,
            self.workspace.index.replace_documents("outlets", self.generation, batch, days),
        )

    def insert_outlet_days(self, database: Database, days: Sequence[str]) -> None:
        """Write `days` to a new generation, which has no documents to replace."""
        batch = _load_outlet_documents(database, self.version, days)
        _record_rejected_documents(
            database, self.workspace.index.write_documents("outlets", self.generation, batch, batch)
        )

    def replace_crawls(self) -> None:
        batch = documents.build_crawl_documents(health.load_daily_health(self.workspace))
        _record_rejected_documents(
            self.workspace.database, self.workspace.index.replace_documents("crawls", self.generation, batch)
        )


def _record_rejected_documents(database: Database, reasons_by_id: dict[str, str]) -> None:
    if reasons_by_id:
        skips.save_skips(database, SKIP_ORIGIN, reasons_by_id)
        log.warning(
            "The index rejected %s documents; `pressgauge skipped index` lists the reasons",
            len(reasons_by_id),
        )


def _log_progress(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    for batch_index, batch in enumerate(batches):
        if batch_index and batch_index % _LOG_INTERVAL_BATCHES == 0:
            log.info("Indexed %s articles so far", f"{batch_index * ARTICLE_BATCH_SIZE:,}")
        yield batch


def _build_generation(workspace: Workspace, version: ScoringVersion) -> str:
    """Build and activate a new generation of the index for `version`, and return its name."""
    database = workspace.database
    index = workspace.index
    writer = _IndexWriter(workspace, index.create_generation(version.settings.score_names), version)
    with database.open_transaction():
        # If this process dies, the missing generation makes the next one start over.
        scoring_versions.set_index_generation(database, None, version.id)
        work_queue.clear_queue(database, Stage.INDEX)
        work_queue.clear_queue(database, Stage.INDEX_DAYS)
        skips.delete_skips(database, SKIP_ORIGIN)
    log.info("Building the index")
    parallel.process_batches_in_parallel(
        database, _log_progress(results.iter_id_batches(database, ARTICLE_BATCH_SIZE)), writer.write_articles
    )
    parallel.process_batches_in_parallel(
        database,
        chunked(outlet_aggregates.list_aggregated_days(database, version.id), DAY_BATCH_SIZE),
        writer.insert_outlet_days,
    )
    writer.replace_crawls()
    index.activate_generation(writer.generation)
    scoring_versions.set_index_generation(database, writer.generation, version.id)
    index.drop_other_generations(writer.generation)
    log.info("The index is built")
    return writer.generation
