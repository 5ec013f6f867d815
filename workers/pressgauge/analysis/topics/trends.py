"""Topic trends: rising topics, forecasts of next week's shares, and emerging words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pressgauge.arrays import Array
from pressgauge.text.streams import SEPARATOR_TOKENS

DAYS_PER_WEEK = 7
BASELINE_WEEKS = 4  # before the last week
HISTORY_WEEKS = 26  # to which a forecast is fitted

_MIN_BASELINE_RATIO = 1.5
_MIN_Z_SCORE = 3.0
_MIN_ARTICLES = 3
_DEFAULT_PERSISTENCE = 0.5  # used while the history is too short for `_fit_persistence`


@dataclass(frozen=True)
class TopicTrend:
    """One topic's share of all articles in the baseline weeks, the last week and the next week."""

    baseline: float = field(metadata={"alias": "usual"})
    recent: float
    # Whether `recent` is significantly above `baseline`.
    is_rising: bool = field(metadata={"alias": "rising"})
    forecast: float
    forecast_interval: tuple[float, float]  # 80% prediction interval


def compute_trends(daily_mass: Array) -> list[TopicTrend] | None:
    """Return each topic's trend from `daily_mass`: days × topics, in articles, with the most recent day last.

    Return None if the last week or the baseline weeks have no articles. A day without articles has no weight, so a
    gap in collection is not a decrease.
    """
    padded_mass = np.pad(daily_mass, ((-len(daily_mass) % DAYS_PER_WEEK, 0), (0, 0)))
    weekly_mass = padded_mass.reshape(-1, DAYS_PER_WEEK, daily_mass.shape[1]).sum(axis=1)
    baseline_mass = weekly_mass[-1 - BASELINE_WEEKS : -1].sum(axis=0)
    recent_mass = weekly_mass[-1]
    if not (baseline_mass.any() and recent_mass.any()):
        return None
    baseline_shares = _normalize_to_shares(baseline_mass)
    recent_shares = _normalize_to_shares(recent_mass)
    pooled_shares = _normalize_to_shares(baseline_mass + recent_mass)
    standard_errors = np.sqrt(
        pooled_shares * (1 - pooled_shares) * (1 / baseline_mass.sum() + 1 / recent_mass.sum())
    )
    is_rising = (
        (recent_shares >= _MIN_BASELINE_RATIO * baseline_shares)
        & (recent_shares - baseline_shares >= _MIN_Z_SCORE * standard_errors)
        & (recent_mass >= _MIN_ARTICLES)
    )
    persistence, margin = _fit_persistence(weekly_mass, fallback_margin=1.28 / np.sqrt(2 * recent_mass.sum()))
    # The square root stabilizes the variance, so one margin serves small and large topics.
    sqrt_forecasts = np.sqrt(baseline_shares + persistence * (recent_shares - baseline_shares))
    lower_bounds = np.maximum(sqrt_forecasts - margin, 0) ** 2
    upper_bounds = np.minimum(sqrt_forecasts + margin, 1) ** 2
    intervals = zip(lower_bounds.tolist(), upper_bounds.tolist(), strict=True)
    return list(
        map(
            TopicTrend,
            baseline_shares.tolist(),
            recent_shares.tolist(),
            is_rising.tolist(),
            (sqrt_forecasts**2).tolist(),
            intervals,
            strict=True,
        )
    )


def extract_emerging_words(
    recent_streams: Sequence[str], baseline_streams: Sequence[str], max_count: int = 8
) -> list[str]:
    """Return up to `max_count` lemmas that best distinguish a topic's `recent_streams` from its `baseline_streams`."""
    recent_frequencies, baseline_frequencies = (
        Counter(word for stream in streams for word in set(stream.split()) - SEPARATOR_TOKENS)
        for streams in (recent_streams, baseline_streams)
    )

    def compute_divergence(word: str) -> float:
        share = recent_frequencies[word] / len(recent_streams)
        baseline_share = (baseline_frequencies[word] + 0.5) / (len(baseline_streams) + 1)
        is_emerging = recent_frequencies[word] > 1 and share >= 3 * baseline_share
        return share * float(np.log(share / baseline_share)) if is_emerging else 0.0

    emerging_words = filter(compute_divergence, recent_frequencies)
    return sorted(emerging_words, key=lambda word: (-compute_divergence(word), word))[:max_count]


def _fit_persistence(weekly_mass: Array, fallback_margin: float) -> tuple[float, float]:
    """Return the persistence, the fraction of a week's deviation from baseline that lasts a week more, and its margin.

    The margin is the 80th percentile of the forecast errors in `weekly_mass`, in square roots of shares.
    """
    history = []
    for week in range(1, len(weekly_mass) - 1):
        baseline_mass = weekly_mass[max(week - BASELINE_WEEKS, 0) : week].sum(axis=0)
        period_masses = (baseline_mass, weekly_mass[week], weekly_mass[week + 1])
        if all(mass.any() for mass in period_masses):
            history.append([_normalize_to_shares(mass) for mass in period_masses])
    if len(history) < BASELINE_WEEKS:
        return _DEFAULT_PERSISTENCE, fallback_margin
    baseline_shares, recent_shares, next_shares = np.transpose(history, (1, 0, 2))
    candidates = np.linspace(0, 1, 21)
    forecasts = (baseline_shares + candidate * (recent_shares - baseline_shares) for candidate in candidates)
    errors = np.array([np.abs(np.sqrt(forecast) - np.sqrt(next_shares)).ravel() for forecast in forecasts])
    best_index = errors.mean(axis=1).argmin()
    return float(candidates[best_index]), float(np.quantile(errors[best_index], 0.8))


def _normalize_to_shares(mass: Array) -> Array:
    return mass / mass.sum()
