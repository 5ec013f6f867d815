"""Groups days into weeks or months, so that a chart of a long period stays readable."""

from calendar import monthrange
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from more_itertools import map_reduce

from pressgauge.articles import Period

_MAX_DAYS_BY_UNIT = {"day": 62, "week": 400}  # the longest range for each unit; a longer one uses months


@dataclass(frozen=True)
class TimeBucket:
    """One calendar day, week or month on a chart's time axis."""

    start: date  # the first calendar day, even if it has no data
    length_days: int
    days: list[date]  # the days with data, in order

    @property
    def period(self) -> Period:
        """The period from the first to the last day with data."""
        return Period(self.days[0], self.days[-1])

    def is_directly_after(self, previous: TimeBucket) -> bool:
        """Return whether this bucket starts on the day after `previous` ends."""
        return (self.start - previous.start).days == previous.length_days


def group_into_buckets(days: Collection[date]) -> tuple[str, list[TimeBucket]]:
    """Return the unit that suits the range of `days` ("day", "week" or "month") and its non-empty buckets in order."""
    day_count = (max(days) - min(days)).days + 1 if days else 0
    unit = next((unit for unit, max_days in _MAX_DAYS_BY_UNIT.items() if day_count <= max_days), "month")
    days_by_extent = map_reduce(sorted(days), lambda day: _get_bucket_extent(day, unit))
    return unit, [
        TimeBucket(start, length_days, bucket_days)
        for (start, length_days), bucket_days in days_by_extent.items()
    ]


def _get_bucket_extent(day: date, unit: str) -> tuple[date, int]:
    """Return the first day and the length in days of the `unit` that contains `day`."""
    if unit == "month":
        return day.replace(day=1), monthrange(day.year, day.month)[1]
    return (date.fromordinal(day.toordinal() - day.weekday()), 7) if unit == "week" else (day, 1)
