"""Source health: stores the report of each crawl, and classifies each source from its recent crawls."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from itertools import groupby
from statistics import median
from typing import Any

from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.state import SourceReport
from pressgauge.jobs.collecting import coverage
from pressgauge.jobs.workspace import Workspace
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.results import SourceDayAggregate
from pressgauge.serialization import from_record, to_record
from pressgauge.store import crawls
from pressgauge.store.crawls import CrawlRecord

log = logging.getLogger(__name__)

_ONE_DAY = timedelta(days=1)
_BASELINE_WEEKS = 4
_MIN_BASELINE_RATIO = 0.4  # a volume or a text length below this share of its baseline is a drop
_MIN_BASELINE_VOLUME = 8  # articles in two days; a smaller volume can drop at random
_MIN_SAMPLE_PAGES = 3
_MIN_ARTICLES_FOR_MEDIAN = 20  # the median length of fewer articles is often low at random
_MAX_LENGTH_SAMPLE = 300  # articles, recent and baseline together
_MAX_RECENT_ARTICLES = 100
# A working source has these skips too, so they do not count as page errors.
_ROUTINE_SKIP_CODES = frozenset(
    {
        OutcomeCode.OUTSIDE_PERIOD,
        OutcomeCode.SECTION_PAGE,
        OutcomeCode.EMPTY_POST,
        OutcomeCode.PAGE_LIMIT,
        OutcomeCode.TIME_LIMIT,
        OutcomeCode.LINK_LIMIT,
        OutcomeCode.LINK_SOURCE_LIMIT,
        OutcomeCode.FAILURE_LIMIT,
        OutcomeCode.LINK_SOURCE_FAILED,
    }
)


class HealthState(StrEnum):
    """The health of a source. The values are stored in `crawls.health`, indexed and printed."""

    HEALTHY = "healthy"
    INCOMPLETE = "incomplete"  # it works, but a recent day is partial or missing
    QUIET = "quiet"  # it works, but gives no articles or far fewer than its baseline
    BLOCKED = "blocked"  # the site refuses the crawler
    BROKEN = "broken"  # fetching or extraction fails
    PAUSED = "paused"
    NOT_CRAWLED = "not crawled"


type Diagnosis = tuple[HealthState, str]  # a state and its cause


@dataclass(frozen=True)
class SourceHealth:
    """The health of a source at the end of its last crawl. The counts cover the crawls of the last two weeks."""

    state: HealthState
    cause: str = ""  # for display only
    crawled_at: datetime | None = None
    # Counts by outcome text, most frequent first.
    skip_counts: Mapping[str, int] = field(default_factory=dict, metadata={"alias": "skipped"})
    # The number of crawls that detected a feed gap.
    gap_count: int = field(default=0, metadata={"alias": "gaps"})


def save_crawl_reports(
    workspace: Workspace, reports: Sequence[SourceReport], period: Period
) -> list[SourceHealth]:
    """Store `reports`, from a crawl of `period`, with the resulting health of each source, and return that health.

    Log a warning for each source that is unhealthy although its crawl did not fail.
    """
    now = datetime.now(UTC)
    settings = workspace.settings
    yesterday = now.astimezone(settings.zone_info).date() - _ONE_DAY
    covered_through = min(period.last or yesterday, yesterday)
    crawls.save_crawls(
        workspace.database,
        (
            CrawlRecord(
                report.source.url,
                now,
                covered_through,
                report.listed_count,
                report.stored_count,
                report.skip_counts,
                report.failure,
                report.is_blocked,
                report.has_feed_gap,
            )
            for report in reports
        ),
    )
    gaps_by_url = coverage.load_recent_gaps(workspace, [report.source for report in reports])
    results = []
    for report in reports:
        health = _check_health(workspace, report.source, settings.timezone)
        health = _apply_gaps(health, gaps_by_url[report.source.url])
        health_record = to_record(replace(health, crawled_at=None))  # the row has its own column for the time
        crawls.save_health(workspace.database, report.source.url, now, health_record)
        if health.state is not HealthState.HEALTHY and not report.failure:
            log.warning("%s is %s: %s", report.source.name, health.state, health.cause)
        results.append(health)
    return results


def load_daily_health(workspace: Workspace) -> list[SourceDayAggregate]:
    """Return one aggregate per source and day with a crawl, with the health after that day's last crawl.

    This reads no article.
    """
    settings = workspace.settings
    aggregates = []
    for source in settings.sources:
        history = crawls.load_source_crawls(workspace.database, source.url)
        start_index = 0
        for day, group in groupby(
            history, lambda crawl: crawl.crawled_at.astimezone(settings.zone_info).date()
        ):
            day_crawls = list(group)
            if health_record := day_crawls[0].health:
                health = _parse_health(health_record)
            else:  # the crawl was interrupted before its health check
                past_crawls = history[start_index:]
                health = SourceHealth(*(_detect_failure(past_crawls) or _classify_activity(past_crawls)))
            aggregates.append(
                SourceDayAggregate(
                    day=day,
                    source=settings.outlets.get_outlet(source.name),
                    url=source.url,
                    state=health.state,
                    cause=health.cause,
                    listed_count=max(crawl.listed_count for crawl in day_crawls),
                    stored_count=sum(crawl.stored_count for crawl in day_crawls),
                    skipped_count=sum(sum(crawl.skip_counts.values()) for crawl in day_crawls),
                    gap_count=sum(crawl.has_feed_gap for crawl in day_crawls),
                    failure_count=sum(bool(crawl.failure) for crawl in day_crawls),
                )
            )
            start_index += len(day_crawls)
    return aggregates


def load_source_health(workspace: Workspace, sources: Sequence[SourceSettings]) -> list[SourceHealth]:
    """Return the health of each of `sources`, in order, from its last crawl and the record of its days.

    A paused source keeps the cause and the counts that it had.
    """
    latest_by_url = crawls.load_latest_health(workspace.database, [source.url for source in sources])
    gaps_by_url = coverage.load_recent_gaps(workspace, [source for source in sources if not source.paused])
    timezone = workspace.settings.timezone
    results = []
    for source in sources:
        crawled_at, health_record = latest_by_url.get(source.url, (None, None))
        if not crawled_at:
            health = SourceHealth(HealthState.NOT_CRAWLED)
        elif health_record:
            health = replace(_parse_health(health_record), crawled_at=crawled_at)
        else:  # the crawl was interrupted before its health check
            health = _check_health(workspace, source, timezone)
        if source.paused:
            cause = health.cause and f"was {health.state}: {health.cause}"
            results.append(replace(health, state=HealthState.PAUSED, cause=cause))
        else:
            results.append(_apply_gaps(health, gaps_by_url[source.url]))
    return results


def _apply_gaps(health: SourceHealth, gaps: Sequence[coverage.SourceDay]) -> SourceHealth:
    """Return `health` as incomplete if the source works and has `gaps`."""
    if gaps and health.state in (HealthState.HEALTHY, HealthState.QUIET):
        return replace(health, state=HealthState.INCOMPLETE, cause=coverage.describe_gaps(gaps))
    return health


def _parse_health(health_record: Mapping[str, Any]) -> SourceHealth:
    return from_record(SourceHealth, {**health_record, "state": HealthState(health_record["state"])})


def _check_health(workspace: Workspace, source: SourceSettings, timezone: str) -> SourceHealth:
    history = crawls.load_source_crawls(workspace.database, source.url)
    if not history:
        return SourceHealth(HealthState.NOT_CRAWLED)
    skip_counts = sum((Counter(crawl.skip_counts) for crawl in history), Counter[Outcome]())
    state, cause = (
        _detect_failure(history)
        or _detect_drop(workspace, source, history, timezone)
        or _classify_activity(history)
    )
    return SourceHealth(
        state,
        cause,
        crawled_at=history[0].crawled_at,
        skip_counts={str(outcome): count for outcome, count in skip_counts.most_common()},
        gap_count=sum(crawl.has_feed_gap for crawl in history),
    )


def _detect_failure(history: Sequence[CrawlRecord]) -> Diagnosis | None:
    """Diagnose a source whose last crawl failed, or whose new pages all fail. `history` is newest first."""
    last_crawl = history[0]
    if last_crawl.failure:
        return _get_failure_state(last_crawl), last_crawl.failure
    # A crawl that found no new page shows nothing about pages, so the latest crawl that did find some decides.
    for crawl in history:
        if crawl.stored_count:
            return None
        error_counts = _count_page_errors(crawl)
        has_rule_error = any(outcome.is_rule_error for outcome in error_counts)
        if error_counts and (crawl.is_blocked or error_counts.total() >= _MIN_SAMPLE_PAGES or has_rule_error):
            [(outcome, _)] = error_counts.most_common(1)
            return _get_failure_state(crawl), f"no new page gave an article: {outcome}"
    return None


def _get_failure_state(crawl: CrawlRecord) -> HealthState:
    return HealthState.BLOCKED if crawl.is_blocked else HealthState.BROKEN


def _count_page_errors(crawl: CrawlRecord) -> Counter[Outcome]:
    ignored_codes = _ROUTINE_SKIP_CODES
    if not crawl.is_blocked:  # every crawl counts the pages that robots.txt forbids again
        ignored_codes |= {OutcomeCode.ROBOTS_FORBIDDEN}
    return Counter(
        {outcome: count for outcome, count in crawl.skip_counts.items() if outcome.code not in ignored_codes}
    )


def _detect_drop(
    workspace: Workspace, source: SourceSettings, history: Sequence[CrawlRecord], timezone: str
) -> Diagnosis | None:
    """Diagnose a source whose recent articles are far shorter, or far fewer, than its baseline."""
    body_sizes = crawls.load_body_sizes(workspace.database, source.name, _MAX_LENGTH_SAMPLE)
    last_stored_count = next((crawl.stored_count for crawl in history if crawl.stored_count), 0)
    recent_count = min(max(last_stored_count, _MIN_SAMPLE_PAGES), _MAX_RECENT_ARTICLES)
    if len(body_sizes) >= recent_count + _MIN_SAMPLE_PAGES and any(body_sizes):
        recent_sizes = body_sizes[:recent_count]
        recent_size = median(recent_sizes) if recent_count >= _MIN_ARTICLES_FOR_MEDIAN else max(recent_sizes)
        size_ratio = recent_size / (median(body_sizes[recent_count:]) or 1)
        if size_ratio < _MIN_BASELINE_RATIO:
            cause = f"its articles are {size_ratio:.0%} of their usual length: a paywall, or a new layout"
            return HealthState.BROKEN, cause

    last_day = max(crawl.covered_through for crawl in history)
    first_day = last_day - timedelta(weeks=_BASELINE_WEEKS, days=1)
    daily_counts = crawls.count_daily_articles(workspace.database, source.name, timezone, first_day, last_day)
    baseline_volume = _compute_baseline_volume(daily_counts, last_day)
    volume = _sum_two_days(daily_counts, last_day)
    if baseline_volume >= _MIN_BASELINE_VOLUME and volume < _MIN_BASELINE_RATIO * baseline_volume:
        cause = f"{volume} articles in the two days to {last_day}, against {baseline_volume:.0f} as a rule"
        return HealthState.QUIET, cause
    return None


def _compute_baseline_volume(daily_counts: Mapping[date, int], last_day: date) -> float:
    """Return the median article count of earlier two-day windows, or 0 if there is none.

    The windows end on the weekday of `last_day`, so that a weekend is not a drop. In a source's first week they end
    on any day.
    """
    earliest_end_day = min(daily_counts, default=last_day) + _ONE_DAY
    for step_days in (7, 1):
        end_days = [
            end_day
            for step in range(1, _BASELINE_WEEKS + 1)
            if (end_day := last_day - max(step_days * step, step + 1) * _ONE_DAY) >= earliest_end_day
        ]
        if end_days:
            return median(_sum_two_days(daily_counts, end_day) for end_day in end_days)
    return 0


def _sum_two_days(daily_counts: Mapping[date, int], last_day: date) -> int:
    return daily_counts.get(last_day, 0) + daily_counts.get(last_day - _ONE_DAY, 0)


def _classify_activity(history: Sequence[CrawlRecord]) -> Diagnosis:
    last_crawl = history[0]
    has_stale_listing = any(
        (outcome.cause or outcome).code is OutcomeCode.LISTING_STALE for outcome in last_crawl.skip_counts
    )
    stale_cause = "a feed or sitemap has stopped updating" if has_stale_listing else ""
    cutoff = last_crawl.crawled_at - 2 * _ONE_DAY
    if any(crawl.stored_count for crawl in history if crawl.crawled_at > cutoff):
        return HealthState.HEALTHY, stale_cause
    return HealthState.QUIET, stale_cause or (
        "nothing new for two days" if last_crawl.listed_count else "it lists no article"
    )
