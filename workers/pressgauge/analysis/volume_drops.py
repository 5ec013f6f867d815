"""Detection of days on which far fewer articles were collected than normal."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from statistics import median

from more_itertools import map_reduce

_MAX_BASELINE_RATIO = 0.25
_MIN_BASELINE_ARTICLES = 5  # per day; fewer can be missing by chance


def detect_low_volume_days(
    article_counts: Counter[date], baseline_days: Sequence[date], days: Sequence[date]
) -> dict[date, float]:
    """Return those of `days` whose `article_counts` are far below the baseline, each with its baseline count.

    The baseline is the median over `baseline_days`, or over those of the same weekday if that is lower, so a
    regular drop on Sundays is not reported.
    """
    if not baseline_days:
        return {}
    overall_median = median([article_counts[day] for day in baseline_days])
    counts_by_weekday = map_reduce(baseline_days, date.weekday, article_counts.__getitem__)
    weekday_medians = {weekday: median(counts) for weekday, counts in counts_by_weekday.items()}
    baselines = {day: min(overall_median, weekday_medians.get(day.weekday(), overall_median)) for day in days}
    return {
        day: baseline
        for day, baseline in baselines.items()
        if baseline >= _MIN_BASELINE_ARTICLES and article_counts[day] <= _MAX_BASELINE_RATIO * baseline
    }
