"""Crawls and polls of a workspace's sources, with the results stored in Postgres."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.runner import crawl_sources
from pressgauge.crawler.state import CrawlOptions, SourceReport
from pressgauge.errors import ServerError
from pressgauge.jobs.collecting import coverage, health
from pressgauge.jobs.collecting.sources import get_host_lock_name
from pressgauge.jobs.workspace import Workspace
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import pages, polls
from pressgauge.store.crawl_state import PostgresCrawlState
from pressgauge.store.source_days import DayState

log = logging.getLogger(__name__)

MIN_POLL_INTERVAL = timedelta(minutes=10)
BROKEN_POLL_INTERVAL = timedelta(minutes=30)
DEFAULT_POLL_INTERVAL = timedelta(hours=2)
MAX_POLL_INTERVAL = timedelta(hours=6)
_MAX_POLL_MINUTES = 10  # per source


def crawl_selected_sources(
    workspace: Workspace, period: Period, names: Sequence[str] | None = None
) -> list[SourceReport]:
    """Store the new articles of `period` from the sources in `names` (default: all), and return a report for each.

    If `period` has no last day, each source also catches up its own incomplete days. Paused sources are skipped.
    Expired stored pages are deleted first.
    """
    settings = workspace.settings
    sources = [
        source for source in settings.sources if not source.paused and (names is None or source.name in names)
    ]
    pages.delete_expired_pages(workspace.database, settings.crawling.keep_pages_days)
    state = PostgresCrawlState(workspace.database)
    options = CrawlOptions(period, settings.zone_info, settings.crawling, state)
    return _crawl_with_locks(workspace, sources, options)


def crawl_all_sources(workspace: Workspace, period: Period) -> int:
    """Crawl all sources for `period`, and return the number of new articles.

    Raise ServerError if every source fails, or if a backfill leaves each with a day that it could not list.
    """
    reports = crawl_selected_sources(workspace, period)
    failures = [describe_failure(workspace, report, period, is_strict=False) for report in reports]
    if reports and all(failures):
        raise ServerError(
            f"Every source failed ({failures[0]}); check the URLs in `pressgauge source list`, and the network."
        )
    return sum(report.stored_count for report in reports)


def describe_failure(
    workspace: Workspace, report: SourceReport, period: Period, *, is_strict: bool = True
) -> str | None:
    """Return "SOURCE: CAUSE" if the crawl of `period` in `report` failed, else None.

    A backfill also fails if it leaves a past day incomplete, and the cause then names the days. Partial days that
    the site no longer lists in full are exempt, since no retry can complete them. Unless `is_strict`, a backfill
    fails only if a feed or sitemap failed, or if no day has an article.
    """
    source = report.source
    days = []
    if period.first and period.last:
        last_day = min(period.last, coverage.get_today(workspace) - timedelta(days=1))
        days = coverage.load_coverage(workspace, [source], period.first, last_day)[source.url]
    gaps = [day for day in days if day.state is not DayState.COMPLETE]
    codes = {day.day: outcome.code for day in gaps if (outcome := report.missed_days.get(day.day))}
    if is_strict:
        has_failed_day = any(
            day.state is DayState.MISSING or codes.get(day.day) is not OutcomeCode.LISTING_TOO_SHORT
            for day in gaps
        )
    else:
        is_empty = bool(days) and all(day.state is DayState.MISSING for day in days)
        has_failed_day = is_empty or OutcomeCode.LINK_SOURCE_FAILED in codes.values()
    if report.failure or has_failed_day:
        return f"{source.name}: {coverage.describe_gaps(gaps) or report.failure}"
    return None


def poll_due_sources(workspace: Workspace) -> int:
    """Crawl the last `LOOKBACK_PERIOD` of the sources that are due, and return the number of new articles.

    A source that another crawl has locked is skipped. A source's failure is recorded in its health, not raised.
    """
    settings = workspace.settings
    database = workspace.database
    now = datetime.now(UTC)
    urls_not_due = polls.load_urls_not_due(database)
    sources = [source for source in settings.sources if not source.paused and source.url not in urls_not_due]
    sources = [source for source in sources if not database.is_locked(get_host_lock_name(source))]
    max_minutes = min(settings.crawling.max_minutes_per_source, _MAX_POLL_MINUTES)
    poll_settings = settings.crawling.model_copy(update={"max_minutes_per_source": max_minutes})
    period = Period(first=now.astimezone(settings.zone_info).date() - coverage.LOOKBACK_PERIOD)
    state = PostgresCrawlState(database)
    options = CrawlOptions(period, settings.zone_info, poll_settings, state, is_polling=True)
    reports = _crawl_with_locks(workspace, sources, options)
    return sum(report.stored_count for report in reports)


def compute_poll_interval(report: SourceReport) -> timedelta:
    """Return the time until the next poll of the source in `report`.

    It is about a quarter of the time in which the feed replaces all its items, as a margin for a burst of news.
    """
    if report.has_feed_gap:
        return MIN_POLL_INTERVAL
    if report.median_item_age is None or report.is_blocked:
        return DEFAULT_POLL_INTERVAL
    return min(max(report.median_item_age / 2, MIN_POLL_INTERVAL), MAX_POLL_INTERVAL)


def _crawl_with_locks(
    workspace: Workspace, sources: Sequence[SourceSettings], options: CrawlOptions
) -> list[SourceReport]:
    """Crawl `sources` while holding their host locks. Each report is saved as soon as its source is finished."""
    if not sources:
        return []
    with ExitStack() as locks:
        # A fixed order keeps two crawls from deadlocking.
        for lock_name in sorted(set(map(get_host_lock_name, sources))):
            locks.enter_context(workspace.database.acquire_lock(lock_name))
        recorder = coverage.CoverageRecorder(
            workspace, sources, options.period, is_polling=options.is_polling
        )
        save_report = partial(_save_report, workspace, recorder, options)
        return crawl_sources(sources, replace(options, first_days=recorder.first_days, on_report=save_report))


def _save_report(
    workspace: Workspace, recorder: coverage.CoverageRecorder, options: CrawlOptions, report: SourceReport
) -> None:
    """Save the days, the health and the next poll time of the source of `report`, and log the result."""
    source = report.source
    recorder.record_report(report)
    [source_health] = health.save_crawl_reports(workspace, [report], options.period)
    is_broken = source_health.state is health.HealthState.BROKEN
    if options.is_polling or is_broken:
        interval = compute_poll_interval(report)
        if is_broken:  # the next poll shows whether the source has recovered
            interval = min(interval, BROKEN_POLL_INTERVAL)
        polls.schedule_polls(workspace.database, {source.url: datetime.now(UTC) + interval})
    if report.failure:
        log.warning("%s failed: %s", source.name, report.failure)
    else:
        log.info("%s: %d new, %d skipped", source.name, report.stored_count, sum(report.skip_counts.values()))
