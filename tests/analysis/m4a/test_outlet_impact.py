"""Tests of outlet impact and its confidence intervals."""

import numpy as np
import pytest
from scipy.stats import binomtest

from pressgauge.analysis.m4a.outlet_impact import OutletScoreAggregate, rank_outlets


def aggregate_scores(outlet, scores):
    scores = np.array(scores)
    return OutletScoreAggregate(
        outlet, len(scores), scores.sum(), (scores**2).sum(), (scores < 0.4).sum(), (scores > 0.6).sum()
    )


def test_impact_is_the_mean_of_volume_and_concentration():
    large_outlet, small_outlet = rank_outlets(
        [OutletScoreAggregate("small", 10, 8, 6.5, 0, 9), OutletScoreAggregate("large", 100, 40, 20, 50, 10)]
    )
    assert (large_outlet.outlet, large_outlet.impact) == ("large", pytest.approx((1 + 0.4 / 0.8) / 2))
    assert large_outlet.high_share == 0.1
    assert (small_outlet.outlet, small_outlet.impact) == ("small", pytest.approx((8 / 40 + 1) / 2))


def test_five_identical_scores_give_wide_intervals():
    large_outlet, small_outlet = rank_outlets(
        [aggregate_scores("small", [0.7] * 5), aggregate_scores("large", [0.5, 0.9] * 500)]
    )
    assert np.ptp(small_outlet.mean_interval) > 0.3 > 0.03 > np.ptp(large_outlet.mean_interval)
    assert np.ptp(small_outlet.impact_interval) > 0.1
    assert small_outlet.high_share_interval == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"))


def test_mean_interval_has_95_percent_coverage():
    rng = np.random.default_rng(0)
    outlets = rank_outlets([aggregate_scores(str(index), rng.beta(0.8, 1.2, 30)) for index in range(400)])
    intervals = [outlet.mean_interval for outlet in outlets]
    assert 0.92 < np.mean([low <= 0.4 <= high for low, high in intervals]) < 0.98
