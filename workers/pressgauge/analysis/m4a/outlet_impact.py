"""Outlet impact: the average of a score's relative volume and relative concentration, with 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pressgauge.arrays import Array

NEUTRAL_RANGE = (0.4, 0.6)

_Z_SCORE_95 = 1.959964
_MONTE_CARLO_DRAWS = 2000
# The prior on an outlet's variance is this many uniformly distributed scores, so that a few similar scores
# cannot give a narrow interval.
_PRIOR_ARTICLE_COUNT = 4
_PRIOR_VARIANCE = 1 / 12

type ConfidenceInterval = tuple[float, float]


class OutletScoreAggregate(NamedTuple):
    """Sums of one outlet's scores over a period."""

    outlet: str
    article_count: int
    score_sum: float
    squared_score_sum: float
    low_count: int  # scores below NEUTRAL_RANGE
    high_count: int  # scores above NEUTRAL_RANGE


@dataclass(frozen=True)
class OutletImpact:
    """One outlet's impact, mean score, and shares of articles above, within and below `NEUTRAL_RANGE`.

    For negativity, the high, neutral and low shares are the paper's negative, neutral and positive.
    """

    outlet: str
    articles: int  # number of articles
    impact: float
    impact_interval: ConfidenceInterval
    mean: float
    mean_interval: ConfidenceInterval
    high_share: float
    high_share_interval: ConfidenceInterval
    neutral_share: float
    low_share: float
    low_share_interval: ConfidenceInterval


def rank_outlets(aggregates: Sequence[OutletScoreAggregate]) -> list[OutletImpact]:
    """Return the impact of each outlet in `aggregates`, highest first."""
    if not aggregates:
        return []
    article_counts, score_sums, squared_score_sums = np.array(
        [(row.article_count, row.score_sum, row.squared_score_sum) for row in aggregates], np.float64
    ).T
    means = score_sums / article_counts
    degrees_of_freedom = article_counts - 1 + _PRIOR_ARTICLE_COUNT
    squared_deviations = squared_score_sums - score_sums * means + _PRIOR_ARTICLE_COUNT * _PRIOR_VARIANCE
    variances = squared_deviations / degrees_of_freedom
    # Impact is relative, so its interval comes from sampling the means of all outlets jointly.
    t_draws = np.random.default_rng(0).standard_t(degrees_of_freedom, (_MONTE_CARLO_DRAWS, len(aggregates)))
    mean_draws = np.clip(means + t_draws * np.sqrt(variances / article_counts), 0, 1)
    impacts = _compute_impact(means, article_counts)
    impact_intervals = _compute_intervals(_compute_impact(mean_draws, article_counts), impacts)
    mean_intervals = _compute_intervals(mean_draws, means)
    outlet_impacts = [
        OutletImpact(
            outlet=row.outlet,
            articles=row.article_count,
            impact=float(impacts[index]),
            impact_interval=impact_intervals[index],
            mean=float(means[index]),
            mean_interval=mean_intervals[index],
            high_share=row.high_count / row.article_count,
            high_share_interval=compute_wilson_interval(row.high_count, row.article_count),
            neutral_share=(row.article_count - row.high_count - row.low_count) / row.article_count,
            low_share=row.low_count / row.article_count,
            low_share_interval=compute_wilson_interval(row.low_count, row.article_count),
        )
        for index, row in enumerate(aggregates)
    ]
    return sorted(outlet_impacts, key=lambda outlet_impact: -outlet_impact.impact)


def compute_wilson_interval(count: int, total: int) -> ConfidenceInterval:
    """Return the 95% Wilson score interval of the proportion `count` / `total`."""
    center = (count + _Z_SCORE_95**2 / 2) / (total + _Z_SCORE_95**2)
    margin = (
        _Z_SCORE_95 * (count * (total - count) / total + _Z_SCORE_95**2 / 4) ** 0.5 / (total + _Z_SCORE_95**2)
    )
    return max(center - margin, 0.0), min(center + margin, 1.0)


def _compute_impact(means: Array, article_counts: Array) -> Array:
    """Return I = (sum / largest sum + mean / largest mean) / 2, with outlets along the last axis."""
    volume, concentration = (
        values / np.maximum(values.max(axis=-1, keepdims=True), 1e-12)
        for values in (means * article_counts, means)
    )
    return (volume + concentration) / 2


def _compute_intervals(draws: Array, estimates: Array) -> list[ConfidenceInterval]:
    """Return the central 95% of each column of `draws`, widened if necessary to include its estimate."""
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return list(zip(np.minimum(low, estimates).tolist(), np.maximum(high, estimates).tolist(), strict=True))
