"""A search's matches over time, with the days on which few or no articles were collected."""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import accumulate, pairwise
from math import ceil

from more_itertools import consecutive_groups, map_reduce

from pressgauge.analysis.volume_drops import detect_low_volume_days
from pressgauge.jobs.results import reading
from pressgauge.jobs.workspace import Workspace
from pressgauge.report.datatypes import DateRange
from pressgauge.results import DailyMatchCount, Selection

MAX_BARS = 190  # half a year of days

_ONE_DAY = timedelta(days=1)
_MAX_OUTLIER_SHARE = 0.02  # of all articles, that may lie before the first bar


@dataclass(frozen=True)
class TimelineBar:
    """The number of matches, and of all articles, in one date range."""

    date_range: DateRange
    match_count: int
    article_count: int

    @property
    def share(self) -> float:
        """The fraction of the articles that match."""
        return self.match_count / self.article_count


@dataclass(frozen=True)
class Timeline:
    """The data of a bar chart of matches over time."""

    days_per_bar: int  # 1 or a multiple of 7
    bars: list[TimelineBar]  # omits those without articles
    empty_ranges: list[DateRange]  # no article was collected
    low_volume_ranges: list[DateRange]  # far fewer articles than usual were collected
    earlier_match_count: int = 0  # matches before the first bar


def load_search_timeline(workspace: Workspace, selection: Selection) -> Timeline | None:
    """Return the timeline of the matches of `selection`, or None if no match has a date."""
    today = datetime.now(workspace.settings.zone_info).date()
    period = selection.period
    # A mistyped year in the future must not compress all other days into one bar.
    max_day = period.last or today + _ONE_DAY
    daily_counts = [
        counts for counts in reading.count_matches_by_day(workspace, selection) if counts.day <= max_day
    ]
    if not any(counts.match_count for counts in daily_counts):
        return None
    last_day = max(daily_counts[-1].day, min(period.last or date.min, today - _ONE_DAY))
    start_index = 0 if period.first else _compute_start_index(daily_counts)
    date_range = DateRange(period.first or daily_counts[start_index].day, last_day)
    timeline = build_timeline(daily_counts[start_index:], date_range, today)
    earlier_match_count = sum(counts.match_count for counts in daily_counts[:start_index])
    return replace(timeline, earlier_match_count=earlier_match_count)


def build_timeline(daily_counts: list[DailyMatchCount], date_range: DateRange, today: date) -> Timeline:
    """Group the sorted `daily_counts` into up to `MAX_BARS` bars over `date_range`.

    Only days before `today` can have a low volume, because later ones are incomplete.
    """
    days_per_bar = 1 if len(date_range) <= MAX_BARS else 7 * ceil(len(date_range) / 7 / MAX_BARS)
    first_ordinal, last_ordinal = date_range.first.toordinal(), date_range.last.toordinal()
    counts_by_bar = map_reduce(
        daily_counts, lambda counts: (counts.day - date_range.first).days // days_per_bar
    )
    bars = []
    for bar_index, bar_counts in counts_by_bar.items():
        bar_start = first_ordinal + bar_index * days_per_bar
        bars.append(
            TimelineBar(
                _make_date_range(bar_start, min(bar_start + days_per_bar - 1, last_ordinal)),
                match_count=sum(counts.match_count for counts in bar_counts),
                article_count=sum(counts.article_count for counts in bar_counts),
            )
        )
    ordinals = [first_ordinal - 1, *(counts.day.toordinal() for counts in daily_counts), last_ordinal + 1]
    empty_ranges = [
        _make_date_range(before + 1, after - 1) for before, after in pairwise(ordinals) if after - before > 1
    ]
    article_counts = Counter({counts.day: counts.article_count for counts in daily_counts})
    past_days = [day for day in article_counts if day < today]
    low_volume_days = detect_low_volume_days(article_counts, past_days, past_days)
    low_volume_ranges = [
        DateRange(days[0], days[-1])
        for days in map(list, consecutive_groups(low_volume_days, date.toordinal))
    ]
    return Timeline(days_per_bar, bars, empty_ranges, low_volume_ranges)


def _compute_start_index(daily_counts: list[DailyMatchCount]) -> int:
    """Return the index of the first day to show, skipping old outliers that would take most of the time axis."""
    cumulative_counts = list(accumulate(counts.article_count for counts in daily_counts))
    start_index = bisect(cumulative_counts, _MAX_OUTLIER_SHARE * cumulative_counts[-1])
    skipped_duration = daily_counts[start_index].day - daily_counts[0].day
    remaining_duration = daily_counts[-1].day - daily_counts[start_index].day
    has_remaining_matches = any(counts.match_count for counts in daily_counts[start_index:])
    return start_index if skipped_duration > remaining_duration and has_remaining_matches else 0


def _make_date_range(first_ordinal: int, last_ordinal: int) -> DateRange:
    return DateRange(date.fromordinal(first_ordinal), date.fromordinal(last_ordinal))
