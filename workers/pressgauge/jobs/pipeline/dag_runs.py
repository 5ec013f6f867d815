"""Plans a run of the nightly DAG, splits its work into shards for tasks, and checks its results."""

import logging
import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.jobs.collecting import coverage, crawl, sources
from pressgauge.jobs.pipeline import housekeeping, steps
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, work_queue

log = logging.getLogger(__name__)

ARTICLES_PER_SHARD = 5000  # scoring fewer takes less time than starting another task
MAX_SCORING_SHARDS = 8

_ONE_DAY = timedelta(days=1)


class RunParameters(BaseModel, frozen=True):
    """The parameters that a user gave a manual run."""

    first_day: date | None = None
    last_day: date | None = None
    sources: list[str] | None = None


class CrawlShard(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """One crawl task's part of a run. `report_day` is the digest's day, and None unless it is a full nightly run."""

    period: Period
    report_day: Annotated[date | None, Field(alias="night")]
    source_names: Annotated[list[str], Field(alias="names")]


class CrawlShardResult(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """What one crawl task returns. Airflow stores it as an XCom, under the aliases."""

    source_count: Annotated[int, Field(alias="crawled")]
    failures: list[str]  # "SOURCE: CAUSE" for each source that failed, or left a requested day incomplete


def plan_crawl_shards(
    workspace: Workspace, interval_start: datetime | None, parameters: RunParameters, *, is_backfill: bool
) -> list[CrawlShard]:
    """Return the crawl shards of the run whose data interval begins at `interval_start`.

    Unless `is_backfill`, the days in `parameters` take precedence. There is at least one shard, so that a workspace
    without sources still has its imports processed. Raise UserError for invalid days, or an unknown or paused
    source.
    """
    timezone = workspace.settings.zone_info
    yesterday = housekeeping.get_yesterday(workspace)
    # Noon falls on the right day even if the schedule's time zone is not the workspace's.
    interval_day = (
        (interval_start + _ONE_DAY / 2).astimezone(timezone).date() if interval_start else yesterday
    )
    source_names = _resolve_source_names(workspace, parameters.sources or [])
    report_day = None
    if not is_backfill and (first_day := parameters.first_day or parameters.last_day):
        period = resolve_period(first_day, parameters.last_day, yesterday + _ONE_DAY)
    elif is_backfill or interval_day < yesterday:
        period = Period(interval_day, interval_day)
    else:
        period = Period(first=yesterday - coverage.LOOKBACK_PERIOD)  # each source adds its incomplete days
        report_day = None if source_names else yesterday
    log.info("Collecting %s to %s", period.first, period.last or "now")
    batches = sources.plan_crawl_batches(workspace, source_names)
    return [CrawlShard(period=period, report_day=report_day, source_names=batch) for batch in batches or [[]]]


def resolve_period(first_day: date, last_day: date | None, today: date) -> Period:
    """Return the period from `first_day` to `last_day`, by default `today`.

    Raise UserError if `first_day` is after either.
    """
    if first_day > (latest_day := min(last_day or today, today)):
        raise UserError(f"The first day, {first_day}, is after {latest_day}; choose other days.")
    return Period(first_day, last_day or today)


def crawl_shard(workspace: Workspace, shard: CrawlShard) -> CrawlShardResult:
    """Crawl the sources of `shard`. A source's failure is returned in the result, not raised."""
    reports = crawl.crawl_selected_sources(workspace, shard.period, shard.source_names)
    failures = [
        failure for report in reports if (failure := crawl.describe_failure(workspace, report, shard.period))
    ]
    return CrawlShardResult(source_count=len(reports), failures=failures)


def backfill_shard(workspace: Workspace, shard: CrawlShard) -> None:
    """Crawl `shard` and run every pipeline step. Raise UserError at the end if any source failed.

    It is all one task, since starting a task costs more than most steps of one day do.
    """
    crawl_result = crawl_shard(workspace, shard)
    run_scoring_shard(workspace)
    steps.run_steps(workspace, steps.PUBLISHING_STEPS)
    check_crawl_results([crawl_result], is_nightly_run=False)


def count_scoring_shards(workspace: Workspace) -> int:
    """Return how many tasks should share the queued articles, from 1 to `MAX_SCORING_SHARDS`."""
    stages = (work_queue.Stage.PREPROCESS, work_queue.Stage.SCORE)
    queued_count = sum(work_queue.count_queued_keys(workspace.database, stage) for stage in stages)
    return min(max(math.ceil(queued_count / ARTICLES_PER_SHARD), 1), MAX_SCORING_SHARDS)


def run_scoring_shard(workspace: Workspace) -> None:
    """Run the scoring steps. Concurrent tasks share the queues, and the first to find a stale model refits it."""
    if articles.has_articles(workspace.database):
        steps.run_steps(workspace, steps.SCORING_STEPS)


def check_crawl_results(crawl_results: Sequence[CrawlShardResult], *, is_nightly_run: bool) -> None:
    """Raise UserError if every source in `crawl_results` failed or, unless `is_nightly_run`, if any did.

    A nightly run's digest names the failed sources. Any other run can report its gaps only by failing.
    """
    failures = [failure for result in crawl_results for failure in result.failures]
    source_count = sum(result.source_count for result in crawl_results)
    if failures and (len(failures) == source_count or not is_nightly_run):
        raise UserError(
            f"{len(failures)} of {source_count} sources failed ({'; '.join(failures[:5])}); "
            "fix or pause them (see `pressgauge source list`), then clear this run."
        )


def _resolve_source_names(workspace: Workspace, references: Sequence[str]) -> set[str] | None:
    """Return the names of the sources that `references` match, or None, meaning all, if there are no references."""
    all_sources = workspace.settings.sources
    names: set[str] = set()
    for reference in filter(None, map(str.strip, references)):
        matches = sources.require_sources(all_sources, reference)
        if all(source.paused for source in matches):
            raise UserError(f"{reference} is paused; `pressgauge source resume` it first.")
        names |= {source.name for source in matches}
    return names or None
