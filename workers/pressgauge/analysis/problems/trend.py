"""Tests whether a problem's share of the news changed at the end of a period."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date

from scipy.special import bdtr, bdtrc  # the tails of the binomial; `scipy.stats` takes a second to import

from pressgauge.analysis.problems.datatypes import Trend

_RECENT_ARTICLE_SHARE = 0.25
_SIGNIFICANCE_LEVEL = 0.025  # in each direction
_MIN_CHANGE_RATIO = 1.5


def find_recent_window(days: Sequence[date]) -> tuple[date | None, float]:
    """Return the date on which about the last quarter of the sorted `days` begins, and their share from then on.

    `days` has one item per article. Return (None, 0) if it has fewer than two distinct dates.
    """
    if not days or days[0] == days[-1]:
        return None, 0
    start_day = next(day for day in days[int(len(days) * (1 - _RECENT_ARTICLE_SHARE)) :] if day != days[0])
    return start_day, 1 - bisect_left(days, start_day) / len(days)


def classify_trend(
    counts_by_day: Mapping[date, int], recent_from: date | None, recent_share: float
) -> Trend | None:
    """Compare a problem's `counts_by_day` from `recent_from` on with the earlier ones. Return None without data.

    `recent_share` is the share of all articles from that date on, so a higher collection rate is not a rise.
    """
    total_count = sum(counts_by_day.values())
    if recent_from is None or not total_count:
        return None
    recent_count = sum(count for day, count in counts_by_day.items() if day >= recent_from)
    recent_rate = recent_count / recent_share
    earlier_rate = (total_count - recent_count) / (1 - recent_share)
    if (
        recent_rate >= _MIN_CHANGE_RATIO * earlier_rate
        and bdtrc(recent_count - 1, total_count, recent_share) <= _SIGNIFICANCE_LEVEL
    ):
        return Trend.RISING
    if (
        earlier_rate >= _MIN_CHANGE_RATIO * recent_rate
        and bdtr(recent_count, total_count, recent_share) <= _SIGNIFICANCE_LEVEL
    ):
        return Trend.FALLING
    return Trend.STEADY
