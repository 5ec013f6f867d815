"""Sums scores by outlet, topic and day, so that readers of a period need not read its articles."""

from more_itertools import chunked

from pressgauge.analysis.m4a.outlet_impact import NEUTRAL_RANGE
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import (
    outlet_aggregates,
    parallel,
    scores,
    scoring_versions,
    topic_aggregates,
    work_queue,
)
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

DAY_BATCH_SIZE = 30


def update_aggregates(workspace: Workspace) -> None:
    """Recompute each day that gained or lost a score, and queue it for indexing. A late article corrects its day."""
    database = workspace.database

    def aggregate_batch(days: list[str]) -> None:
        aggregate_days(database, scoring_versions.pin_active_version(database), days)
        work_queue.enqueue_keys(database, Stage.INDEX_DAYS, days)

    work_queue.drain_queue(database, Stage.AGGREGATE, DAY_BATCH_SIZE, aggregate_batch)


def aggregate_all_days(database: Database, version: ScoringVersion) -> None:
    """Recompute every day of `version`, which is not active.

    That includes days with aggregates but no scores, which a formerly active version can have.
    """
    days = sorted(
        {
            *scores.list_scored_days(database, version.id),
            *outlet_aggregates.list_aggregated_days(database, version.id),
        }
    )
    parallel.process_batches_in_parallel(
        database,
        chunked(days, DAY_BATCH_SIZE),
        lambda thread_database, batch: aggregate_days(thread_database, version, batch),
    )


def aggregate_days(database: Database, version: ScoringVersion, days: list[str]) -> None:
    """Recompute the outlet and topic aggregates of `version` for `days`, which are ISO dates."""
    outlet_aggregates.update_outlet_aggregates(database, version, NEUTRAL_RANGE, days)
    topic_aggregates.update_topic_aggregates(database, version.id, days)
