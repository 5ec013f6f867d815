"""Tests of the detection of significant changes in daily shares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis.spikes import SIGNIFICANCE_LEVEL, DailyCounts, detect_decreases, detect_increases


def make_counts(hits, totals):
    return DailyCounts(np.array(hits, float).reshape(-1, 1), np.array(totals, float).reshape(-1, 1))


def make_stationary_counts(rng, day_count, articles_per_day, overdispersion):
    """Return current and baseline counts of 50 items, common and rare, whose shares vary around constant means."""
    means = 0.3 / np.arange(1, 51)
    shares = rng.beta(means / overdispersion, (1 - means) / overdispersion, (14 + day_count, 50))
    totals = rng.integers(articles_per_day // 2, articles_per_day * 2, (14 + day_count, 1))
    hits = rng.binomial(totals, shares).astype(float)
    return DailyCounts(hits[14:], totals[14:]), DailyCounts(hits[:14], totals[:14])


@pytest.mark.parametrize("day_count", [1, 14])
@pytest.mark.parametrize(
    ("articles_per_day", "overdispersion"),
    [(30, 1e-6), (150, 1e-6), (3000, 1e-6), (150, 0.002), (3000, 0.0002)],
)
def test_false_positive_rate_is_within_significance_level(day_count, articles_per_day, overdispersion):
    rng = np.random.default_rng(0)
    false_positives = [
        bool(detect_increases(*make_stationary_counts(rng, day_count, articles_per_day, overdispersion)))
        for _ in range(300)
    ]
    assert np.mean(false_positives) <= SIGNIFICANCE_LEVEL


def test_real_increase_is_ranked_first():
    rng = np.random.default_rng(0)
    detection_count = 0
    for _ in range(100):
        current, baseline = make_stationary_counts(rng, 1, 150, 0.002)
        current.hits[0, 20] = rng.binomial(current.totals[0, 0], 0.15)
        detection_count += detect_increases(current, baseline)[:1] == [20]
    assert detection_count >= 90


def test_increase_within_baseline_variation_is_not_reported():
    current = make_counts([40], [100])
    assert detect_increases(current, make_counts([15] * 14, [100] * 14)) == [0]
    assert detect_increases(current, make_counts([0, 2, 43] * 5, [100] * 15)) == []


def test_decrease_is_not_reported_as_increase():
    current = make_counts([10], [100])
    baseline = make_counts([50] * 14, [100] * 14)
    assert (detect_decreases(current, baseline), detect_increases(current, baseline)) == ([0], [])


def test_short_baseline_reports_nothing():
    assert detect_increases(make_counts([90], [100]), make_counts([0, 0], [100, 100])) == []


@given(st.lists(st.integers(0, 500), min_size=2, max_size=20), st.integers(0, 10))
def test_volume_change_at_constant_share_is_not_reported(daily_scales, hits_per_ten):
    current, baseline = (
        make_counts([scale * hits_per_ten for scale in scales], [scale * 10 for scale in scales])
        for scales in (daily_scales[:1], daily_scales[1:])
    )
    assert detect_increases(current, baseline) == detect_decreases(current, baseline) == []
