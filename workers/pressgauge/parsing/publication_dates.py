"""Publication dates from pages, feeds and sitemaps, and the choice between conflicting ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pressgauge.parsing.timestamps import UnknownZoneError, parse_timestamp

_ONE_DAY = timedelta(days=1)
_EPOCH_YEAR = 1970  # what a site prints for a Unix time of 0


@dataclass(frozen=True, slots=True)
class PublicationDate:
    """A parsed publication time `at`, with its calendar day, precision and origin."""

    at: datetime
    day: date  # in the workspace's time zone
    # False for a date without a time, which is the site's day and may differ from the workspace's by one.
    has_time: bool = field(metadata={"alias": "timed"})
    origin: str  # "page", "url", "rule", "feed" or "sitemap"
    # The day in the outlet's time zone, where the outlet states the time in UTC and the two days differ.
    outlet_day: date | None = field(default=None, metadata={"alias": "own_day"})

    @property
    def earliest_day(self) -> date:
        """The earliest workspace day on which the article may have been published."""
        return self.day if self.has_time else self.day - _ONE_DAY

    @property
    def latest_day(self) -> date:
        """The latest workspace day on which the article may have been published."""
        return self.day if self.has_time else self.day + _ONE_DAY


def parse_first_date(candidates: Iterable[str | None], zone: ZoneInfo, origin: str) -> PublicationDate | None:
    """Return the first of `candidates` that is a date and not in the future, tagged with `origin`, or None.

    Times without a UTC offset are in `zone`. One day of tolerance allows for a wrong offset. A time in an
    unknown or ambiguous zone is dropped, and only its date is kept.
    """
    for candidate in filter(None, candidates):
        try:
            timestamp = parse_timestamp(candidate, zone)
            has_time = ":" in candidate or len(candidate.strip()) > 18
        except UnknownZoneError as error:
            timestamp, has_time = datetime.combine(error.day, time(), zone), False
        except ValueError:
            continue
        if timestamp.year != _EPOCH_YEAR and timestamp <= datetime.now(UTC) + _ONE_DAY:
            return PublicationDate(timestamp, timestamp.astimezone(zone).date(), has_time, origin)
    return None


def choose_publication_date(
    page_date: PublicationDate | None, link_date: PublicationDate | None
) -> PublicationDate | None:
    """Return `page_date`, unless `link_date`, from a feed or sitemap, has a time and is at most one day away.

    On the same day, a `page_date` with a time wins. If either is None, return the other. The time of `link_date`
    decides which day's crawl fetches a page. If the page dated itself to the day before, whose crawl is finished,
    neither crawl would store it.
    """
    if not page_date or not link_date:
        return page_date or link_date
    difference = abs(page_date.day - link_date.day)
    if link_date.has_time and difference <= _ONE_DAY and (difference or not page_date.has_time):
        return link_date
    return page_date
