"""The days for which a crawl may lack articles, and which failed pages a later crawl should try again."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

from pressgauge.articles import FetchRecord, Period
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import parse_url_period

MAX_RETRY_AGE = timedelta(days=30)  # of a failure that is not transient
_DELETED_PAGE_AGE = timedelta(days=3)  # a page that has not been found for this long was deleted
# These are properties of the URL, which no retry changes.
PERMANENT_CODES = (
    OutcomeCode.INVALID_URL,
    OutcomeCode.PRIVATE_ADDRESS,
    OutcomeCode.NOT_A_WEB_PAGE,
    OutcomeCode.RESPONSE_TOO_LARGE,
)
# Retried, but normal on a working site: an excluded section, a video page, a stub of an article that is stored.
_EXPECTED_CODES = (OutcomeCode.ROBOTS_FORBIDDEN, OutcomeCode.NO_TEXT, OutcomeCode.WORSE_COPY)
_NOT_FOUND_CODES = (OutcomeCode.NOT_FOUND_PAGE, OutcomeCode.HOME_PAGE_REDIRECT)


class MissedDays:
    """Collects the pages that a crawl on the day `today` did not read, and derives the days of `period` they affect."""

    def __init__(self, period: Period, today: date) -> None:
        self._today = today
        self._last_day = min(period.last or today, today)
        self._first_day = period.first
        self._page_counts = Counter[tuple[Period, Outcome]]()

    def add_unread_page(self, entry: LinkEntry, record: FetchRecord | None, outcome: Outcome) -> None:
        """Count the page of `entry` and `record` as not read because of `outcome`, unless its article is stored."""
        if not (record and record.is_stored):
            self._page_counts[_get_possible_period(entry, record), outcome] += 1

    def add_record(self, entry: LinkEntry, record: FetchRecord) -> None:
        """Count the page of `entry` as not read if `record`, its final one, shows a failure that a retry may mend."""
        outcome = record.outcome
        is_not_found = outcome.http_status in (404, 410) or outcome.code in _NOT_FOUND_CODES
        is_deleted = is_not_found and self._today - (record.failed_since or self._today) >= _DELETED_PAGE_AGE
        if record.should_retry and outcome.code not in _EXPECTED_CODES and not is_deleted:
            self.add_unread_page(entry, record, outcome)

    def compute_causes(self, find_listing_gap: Callable[[date], Outcome | None]) -> dict[date, Outcome]:
        """Return the main cause of each missed day. `find_listing_gap` tells why a day may be incompletely listed.

        Without a first day, the days begin with the earliest one that an unread page is known to be of.
        """
        known_days = [period.first for period, _ in self._page_counts if period.first]
        first_day = self._first_day or min([*known_days, self._last_day])
        outcome_counts: dict[date, Counter[Outcome]] = {
            day: Counter() for day in _list_days(first_day, self._last_day)
        }
        for (period, outcome), page_count in self._page_counts.items():
            last_day = min(period.last or date.max, self._last_day)
            for day in _list_days(max(period.first or date.min, first_day), last_day):
                outcome_counts[day][outcome] += page_count
        causes = {}
        for day, counts in outcome_counts.items():
            listing_gap = find_listing_gap(day) if self._first_day or day == self._last_day else None
            # Polls may have covered the day that a listing no longer reaches, so that cause must hide no other.
            if counts and (not listing_gap or listing_gap.code is OutcomeCode.LISTING_TOO_SHORT):
                causes[day] = counts.most_common(1)[0][0]
            elif listing_gap:
                causes[day] = listing_gap
        return causes


def _get_possible_period(entry: LinkEntry, record: FetchRecord | None) -> Period:
    """Return the days on which the page of `entry` and `record` may have been published."""
    if day := (entry.published.day if entry.published else record and record.day):
        return Period(day, day)
    url_period = parse_url_period(entry.url) or Period()
    last_days = [
        url_period.last,
        entry.modified.day if entry.modified else None,
        record.failed_since if record else None,
    ]
    last_day = min(filter(None, last_days), default=None)
    # The day in a URL is the outlet's, and may be later than the workspace's.
    return Period(url_period.first and min(url_period.first, last_day or date.max), last_day)


def _list_days(first_day: date, last_day: date) -> list[date]:
    return [first_day + timedelta(days=offset) for offset in range((last_day - first_day).days + 1)]
