"""The days that a feed, a site's sitemaps or a section page demonstrably cover, without I/O."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from pressgauge.articles import FetchRecord, Period
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate

_ONE_DAY = timedelta(days=1)
# Feeds and section pages are truncated at this many items or more.
MIN_TRUNCATED_ITEM_COUNT = 5
_MIN_OUTLIER_INTERVAL = timedelta(hours=12)
_MAX_OUTLIER_SHARE = 1 / 3
_TOO_SHORT = Outcome(OutcomeCode.LISTING_TOO_SHORT)


def find_run_start(timestamps: Sequence[datetime]) -> datetime:
    """Return the oldest of `timestamps`, which are in document order and not empty, ignoring pinned items.

    An item is pinned if it is older than the last item of a newest-first list, or if it is one of a few items that
    precede the others by more than the time that those span.
    """
    ordered = sorted(timestamps)
    max_outlier_count = int(len(ordered) * _MAX_OUTLIER_SHARE)
    run_start = ordered[0]
    for older, newer in pairwise(ordered[: max_outlier_count + 1]):
        if newer - older > max(ordered[-1] - newer, _MIN_OUTLIER_INTERVAL):
            run_start = newer
    ascent_count = sum(first < second for first, second in pairwise(timestamps))
    is_newest_first = ascent_count <= max_outlier_count and timestamps[-1] <= ordered[max_outlier_count]
    return max(run_start, timestamps[-1]) if is_newest_first else run_start


def find_run_start_day(days: Sequence[date]) -> date:
    """Return `find_run_start` for `days`."""
    return find_run_start([datetime.combine(day, time()) for day in days]).date()


def get_article_day(record: FetchRecord | None) -> date | None:
    """Return the publication day in `record`, or None unless its page was read and is an article."""
    is_article = record and record.outcome.code in (OutcomeCode.STORED, OutcomeCode.OUTSIDE_PERIOD)
    return record.day if record and is_article else None


@dataclass
class Listing:
    """What one feed, one section with its later pages, or all sitemaps of a site list."""

    urls: set[str] = field(default_factory=set)  # normalized
    # It lists every article after this day, on which its run of items ends. None if no date shows that day.
    start_day: date | None = None
    newest_date: PublicationDate | None = None  # of its newest item
    is_short: bool = False  # it has too few items to suggest truncation
    has_later_items: bool = False  # in child sitemaps that are dated after the period and were not read
    # The link sources that belong to it and could not be read, with the cause.
    failures: list[tuple[LinkEntry, Outcome]] = field(default_factory=list)
    truncation_cause: Outcome = _TOO_SHORT  # why it ends at `start_day`
    frozen_day: date | None = None  # from this day on, the site published articles that it does not list

    def update_newest_date(self, entries: Iterable[LinkEntry]) -> None:
        """Advance `newest_date` to the latest date of `entries`."""
        dates = filter(None, [self.newest_date, *(entry.effective_date for entry in entries)])
        self.newest_date = max(dates, key=lambda entry_date: entry_date.at, default=None)

    def detect_freeze(self, days_by_url: Mapping[str, date], period: Period) -> None:
        """Set `frozen_day` if an article in `days_by_url`, by normalized URL, is unlisted and newer than any item.

        Without dated items, an unlisted article counts if its day is in `period`.
        """
        newest_day = self.newest_date.day if self.newest_date else None
        if not newest_day:
            newest_day = max((day for url, day in days_by_url.items() if url in self.urls), default=None)
        unlisted_days = [
            day
            for url, day in days_by_url.items()
            if url not in self.urls and (day > newest_day if newest_day else day in period)
        ]
        is_frozen = unlisted_days and not self.has_later_items
        self.frozen_day = (newest_day or date.min) if is_frozen else None

    def find_gap(self, day: date, *, is_strict: bool = True) -> Outcome | None:
        """Return why articles of `day` may be unlisted, or None.

        Unless `is_strict`, a short listing also covers `start_day` and the day before it.
        """
        for entry, outcome in self.failures:
            if entry.may_be_in_period(Period(day, day)):
                return Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=outcome)
        if self.frozen_day and day >= self.frozen_day:
            return Outcome(OutcomeCode.LISTING_STALE)
        is_presumed = self.is_short and not is_strict
        if self.start_day and (day + 2 * _ONE_DAY if is_presumed else day) > self.start_day:
            return None
        return self.truncation_cause


def find_common_gap(listings: Collection[Listing], day: date, *, is_strict: bool = True) -> Outcome | None:
    """Return a gap on `day` of `listings`, each of which may hold a different part of the site, or None.

    A frozen listing beside a live one is a discontinued or quiet part of the site, and is ignored.
    """
    live_listings = [listing for listing in listings if not listing.frozen_day] or listings
    gaps = [listing.find_gap(day, is_strict=is_strict) for listing in live_listings]
    return select_main_cause(gaps) if listings else _TOO_SHORT


def select_main_cause(gaps: Iterable[Outcome | None]) -> Outcome | None:
    """Return the most specific of `gaps`: a failure, then a frozen listing, then a short one. None if all are None."""
    priorities = {OutcomeCode.LISTING_STALE: 1, OutcomeCode.LISTING_TOO_SHORT: 2}
    return min(filter(None, gaps), key=lambda gap: priorities.get(gap.code, 0), default=None)
