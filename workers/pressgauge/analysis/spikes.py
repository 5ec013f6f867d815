"""Significance tests that distinguish a change in a share of the news from its day-to-day variation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, xlogy

from pressgauge.arrays import Array

SIGNIFICANCE_LEVEL = 0.05  # upper bound on the probability that one call reports any false positive
MIN_DAYS = 3  # days with articles that are needed to estimate the variation

_MIN_ODDS_RATIO = 1.5
_MIN_ARTICLES = 5
_PRIOR_DEGREES_OF_FREEDOM = 30  # credited for the lower bound on a column's dispersion


@dataclass(frozen=True)
class DailyCounts:
    """Article counts as days × columns, with a column for each tested item, such as a topic."""

    hits: Array  # articles that have the item
    totals: Array  # all articles; may be a single column shared by all items


def detect_increases(current: DailyCounts, baseline: DailyCounts, test_count: int = 0) -> list[int]:
    """Return the columns whose share is significantly higher in `current` than in `baseline`, most significant first.

    This is a quasi-binomial likelihood-ratio test with Bonferroni's correction. If the columns were selected from a
    larger set, `test_count` is its size. A day without articles has no weight, so a gap in collection is not a change.
    """
    hits, totals, current_chi_squared, current_degrees = _pool_counts(current)
    baseline_hits, baseline_totals, baseline_chi_squared, baseline_degrees = _pool_counts(baseline)
    pooled_share = _divide_or_zero(hits + baseline_hits, totals + baseline_totals)
    deviance = _compute_deviance(hits, totals, pooled_share)
    deviance += _compute_deviance(baseline_hits, baseline_totals, pooled_share)
    # Articles come in bursts, so shares are overdispersed. A few days can look steady by chance, so a column's
    # dispersion is at least the binomial one (1) and at least the median of all columns.
    degrees_of_freedom = current_degrees + baseline_degrees
    raw_dispersion = _divide_or_zero(current_chi_squared + baseline_chi_squared, degrees_of_freedom)
    dispersion = np.maximum(raw_dispersion, max(np.median(raw_dispersion), 1) if len(raw_dispersion) else 1)
    t_statistics = np.sqrt(np.maximum(deviance, 0) / dispersion)
    p_values = stdtr(degrees_of_freedom + _PRIOR_DEGREES_OF_FREEDOM, -t_statistics)
    has_increased = (
        (p_values * max(test_count, len(hits)) < SIGNIFICANCE_LEVEL)
        & (hits * (baseline_totals - baseline_hits) >= _MIN_ODDS_RATIO * baseline_hits * (totals - hits))
        & (hits >= _MIN_ARTICLES)
        & (degrees_of_freedom >= MIN_DAYS - 1)
    )
    return [column for column in np.argsort(-t_statistics, kind="stable").tolist() if has_increased[column]]


def detect_decreases(current: DailyCounts, baseline: DailyCounts, test_count: int = 0) -> list[int]:
    """Return the columns whose share is significantly lower in `current` than in `baseline`, most significant first.

    The test and `test_count` are those of `detect_increases`.
    """
    current_misses, baseline_misses = (
        DailyCounts(counts.totals - counts.hits, counts.totals) for counts in (current, baseline)
    )
    return detect_increases(current_misses, baseline_misses, test_count)


def _pool_counts(counts: DailyCounts) -> tuple[Array, Array, Array, Array]:
    """Return each column's hits, total, Pearson's χ² across days, and the degrees of freedom of that χ²."""
    daily_totals = np.broadcast_to(counts.totals, counts.hits.shape)
    hits = counts.hits.sum(axis=0)
    totals = daily_totals.sum(axis=0)
    share = _divide_or_zero(hits, totals)
    expected_hits = daily_totals * share
    chi_squared = _divide_or_zero((counts.hits - expected_hits) ** 2, expected_hits * (1 - share)).sum(axis=0)
    return hits, totals, chi_squared, np.maximum((daily_totals > 0).sum(axis=0) - 1, 0)


def _compute_deviance(hits: Array, totals: Array, expected_share: Array) -> Array:
    misses = totals - hits
    return 2 * (
        xlogy(hits, _divide_or_zero(hits, totals * expected_share))
        + xlogy(misses, _divide_or_zero(misses, totals * (1 - expected_share)))
    )


def _divide_or_zero(numerator: Array, denominator: Array) -> Array:
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator > 0)
