"""The record of each source's days as complete, partial or missing.

It decides what a crawl catches up, whether a backfill succeeded, whether a source is healthy, and the digest's gaps.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from more_itertools import consecutive_groups, map_reduce, split_when

from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.state import SourceReport
from pressgauge.jobs.workspace import Workspace
from pressgauge.outcomes import Outcome, OutcomeCode, parse_outcome
from pressgauge.store import crawls, nightly_runs, source_days
from pressgauge.store.source_days import DayRecord, DayState

LOOKBACK_PERIOD = timedelta(days=2)  # a site may list an article this long after its date
MAX_CATCH_UP_PERIOD = timedelta(days=30)
MAX_CATCH_UP_ATTEMPTS = 7

_ONE_DAY = timedelta(days=1)
_MAX_DESCRIBED_RANGES = 3


@dataclass(frozen=True)
class SourceDay:
    """One day of one source, as `pressgauge source days` shows it."""

    day: date
    state: DayState
    cause: str = ""  # for display only; empty for a complete day
    # The number stored under the source's name. Only `load_source_days` counts them.
    article_count: int = field(default=0, metadata={"alias": "articles"})


def get_today(workspace: Workspace) -> date:
    """Return the current date in the time zone of `workspace`."""
    return datetime.now(workspace.settings.zone_info).date()


def load_source_days(
    workspace: Workspace, source: SourceSettings, first_day: date, last_day: date
) -> list[SourceDay]:
    """Return the days of `source` from `first_day` to `last_day` as `load_coverage` does, with article counts."""
    days = load_coverage(workspace, [source], first_day, last_day)[source.url]
    if not days:
        return []
    counts = _count_articles(workspace, source, days[0].day, days[-1].day)
    return [replace(day, article_count=counts.get(day.day, 0)) for day in days]


def load_coverage(
    workspace: Workspace, sources: Sequence[SourceSettings], first_day: date, last_day: date
) -> dict[str, list[SourceDay]]:
    """Return the days from `first_day` to `last_day`, in order, by the URL of each of `sources`.

    Future days are omitted, and so are the days before a source's record began, unless a crawl covered them.
    """
    today = get_today(workspace)
    last_day = min(last_day, today)
    urls = [source.url for source in sources]
    records_by_url = source_days.load_day_records(workspace.database, urls, first_day, last_day)
    start_days = source_days.load_first_days(workspace.database, urls)
    coverage = {}
    for url in urls:
        records = records_by_url[url]
        tracked_days = _list_days(max(start_days.get(url, date.max), first_day), last_day)
        coverage[url] = [
            _build_source_day(day, records.get(day), today) for day in sorted({*records, *tracked_days})
        ]
    return coverage


def load_recent_gaps(workspace: Workspace, sources: Sequence[SourceSettings]) -> dict[str, list[SourceDay]]:
    """Return, by source URL, the days that a recent crawl failed to complete or that are overdue for a crawl.

    Yesterday is not overdue, since the nightly run may still be in progress. A day from before the source's first
    crawl that the site no longer lists is omitted, since it shows no fault of the source.
    """
    today = get_today(workspace)
    urls = [source.url for source in sources]
    recent_records = source_days.load_incomplete_records(workspace.database, urls, today - LOOKBACK_PERIOD)
    start_days = source_days.load_first_days(workspace.database, urls)
    overdue_day = today - 2 * _ONE_DAY
    gaps = {}
    for url, days in load_coverage(workspace, sources, overdue_day, overdue_day).items():
        start_day = start_days.get(url, date.max)
        days_by_date = {
            day.day: day for day in days if day.state is not DayState.COMPLETE and day.day >= start_day
        } | {
            day: _build_source_day(day, record, today)
            for day, record in recent_records[url].items()
            if record.cause
            and (day >= start_day or parse_outcome(record.cause).code is not OutcomeCode.LISTING_TOO_SHORT)
        }
        gaps[url] = [days_by_date[day] for day in sorted(days_by_date)]
    return gaps


def reopen_days(workspace: Workspace, source: SourceSettings) -> None:
    """Make the next crawls of `source` try its incomplete days again, even those that have used all attempts."""
    source_days.reset_attempts(workspace.database, source.url)


def group_gaps(days: Iterable[SourceDay]) -> list[list[SourceDay]]:
    """Return the incomplete ones of the sorted `days`, as runs of consecutive days with one state and cause."""
    return list(
        split_when(
            (day for day in days if day.state is not DayState.COMPLETE),
            lambda day, next_day: (
                (day.day + _ONE_DAY, day.state, day.cause) != (next_day.day, next_day.state, next_day.cause)
            ),
        )
    )


def describe_gaps(days: Iterable[SourceDay]) -> str:
    """Return the incomplete ones of the sorted `days`, as in `missing on 2024-05-01 to 2024-05-03: HTTP 503`."""
    dates_by_gap = map_reduce(
        (day for day in days if day.state is not DayState.COMPLETE),
        lambda day: (day.state, day.cause),
        lambda day: day.day,
    )
    return "; ".join(
        f"{state} on {_format_day_ranges(dates)}: {cause}" for (state, cause), dates in dates_by_gap.items()
    )


class CoverageRecorder:
    """Plans and records the days of one crawl of `sources` for `period`.

    Create it just before the crawl, and hold the sources' host locks until `record_report` has returned.
    A poll retries no page, so with `is_polling` it records only today, which it cannot complete.
    """

    def __init__(
        self, workspace: Workspace, sources: Sequence[SourceSettings], period: Period, *, is_polling: bool
    ) -> None:
        self._database = database = workspace.database
        self._workspace = workspace
        self._period = period
        # Taken before the crawl: a day that ends during it may have articles that the crawl did not see.
        self._today = today = get_today(workspace)
        self._last_day = min(period.last or today, today)
        urls = [source.url for source in sources]
        source_days.start_tracking(database, urls, today + _ONE_DAY)
        self._start_days = source_days.load_first_days(database, urls)
        default_first_day = period.first or min(self._last_day, today - _ONE_DAY) - LOOKBACK_PERIOD
        self._first_recorded_days = dict.fromkeys(urls, today if is_polling else default_first_day)
        # The value for `CrawlOptions.first_days`.
        self.first_days = dict.fromkeys(urls, default_first_day)
        if not is_polling and not period.last:
            for url, day in self._find_catch_up_days(urls).items():
                self._first_recorded_days[url] = min(day, default_first_day)
                self.first_days[url] = min(day - LOOKBACK_PERIOD, default_first_day)

    def record_report(self, report: SourceReport) -> None:
        """Update the days of the source of `report`. A complete day stays complete."""
        url = report.source.url
        first_day = self._first_recorded_days[url]
        previous_records = source_days.load_day_records(self._database, [url], first_day, self._last_day)[url]
        article_counts = _count_articles(self._workspace, report.source, first_day, self._last_day)
        records = []
        for day in _list_days(first_day, self._last_day):
            previous_record = previous_records.get(day)
            if previous_record and previous_record.state is DayState.COMPLETE:
                continue
            outcome = report.missed_days.get(day)
            is_unlisted = outcome and outcome.code is OutcomeCode.LISTING_TOO_SHORT and not report.failure
            if is_unlisted and day < self._start_days[url] and not (self._period.last or previous_record):
                continue  # nobody asked for the articles from before the source's first crawl
            records.append(
                self._build_record(day, report.failure, outcome, previous_record, day in article_counts)
            )
        source_days.save_day_records(self._database, url, records)

    def _find_catch_up_days(self, urls: Sequence[str]) -> dict[str, date]:
        """Return the earliest day that is worth another attempt, for each of `urls` that has one."""
        earliest_day = self._today - MAX_CATCH_UP_PERIOD
        records_by_url = source_days.load_day_records(self._database, urls, earliest_day, self._today)
        last_run_day = nightly_runs.find_last_run_day(self._database)
        catch_up_days = {}
        for url in urls:
            start_day = self._start_days[url]
            # An upgraded workspace has only its last nightly run to show where collection stopped.
            if last_run_day and start_day > self._today:
                start_day = last_run_day + _ONE_DAY
            records = records_by_url[url]
            open_days = [
                *(day for day in _list_days(max(start_day, earliest_day), self._today) if day not in records),
                *(
                    day
                    for day, record in records.items()
                    if record.state is not DayState.COMPLETE and record.attempt_count < MAX_CATCH_UP_ATTEMPTS
                ),
            ]
            if open_days:
                catch_up_days[url] = min(open_days)
        return catch_up_days

    def _build_record(
        self,
        day: date,
        failure: str | None,
        outcome: Outcome | None,
        previous_record: DayRecord | None,
        has_articles: bool,
    ) -> DayRecord:
        today = self._today
        attempt_count = previous_record.attempt_count if previous_record else 0
        if not failure and not outcome:
            state = DayState.COMPLETE if day < today else DayState.PARTIAL
            return DayRecord(day, state, None, attempt_count, today)
        # An outage uses no attempt, and neither does a second crawl on the same day.
        is_outage = failure or (outcome and outcome.code is OutcomeCode.LINK_SOURCE_FAILED)
        is_repeat = previous_record and previous_record.checked_on == today and attempt_count
        if day < today and not is_outage and not is_repeat:
            attempt_count += 1
        state = DayState.PARTIAL if has_articles else DayState.MISSING
        return DayRecord(day, state, failure or str(outcome), attempt_count, today)


def _count_articles(
    workspace: Workspace, source: SourceSettings, first_day: date, last_day: date
) -> dict[date, int]:
    timezone = workspace.settings.timezone
    return crawls.count_daily_articles(workspace.database, source.name, timezone, first_day, last_day)


def _build_source_day(day: date, record: DayRecord | None, today: date) -> SourceDay:
    if record and (record.cause or record.state is DayState.COMPLETE):
        return SourceDay(day, record.state, record.cause or "")
    if day == today:
        return SourceDay(day, DayState.PARTIAL, "the day is not over")
    if record:
        return SourceDay(day, record.state, "no nightly crawl since the day ended")
    return SourceDay(day, DayState.MISSING, "no crawl has covered it")


def _list_days(first_day: date, last_day: date) -> Iterator[date]:
    return map(date.fromordinal, range(first_day.toordinal(), last_day.toordinal() + 1))


def _format_day_ranges(days: Sequence[date]) -> str:
    ranges = [list(group) for group in consecutive_groups(days, date.toordinal)]
    if len(ranges) > _MAX_DESCRIBED_RANGES:
        return f"{len(days):,} days from {days[0]} to {days[-1]}"
    return ", ".join(f"{group[0]} to {group[-1]}" if len(group) > 1 else str(group[0]) for group in ranges)
