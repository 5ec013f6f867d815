"""Tests of topic trends, forecasts and emerging words."""

import numpy as np

from pressgauge.analysis.topics.trends import compute_trends, extract_emerging_words


def make_stationary_mass(seed, day_count=140):
    return np.random.default_rng(seed).poisson(np.linspace(1, 8, 20), (day_count, 20)).astype(float)


def test_surge_is_rising_and_forecast_to_decay_in_a_stationary_history():
    daily_mass = make_stationary_mass(0)
    daily_mass[-7:, 3] += 10
    trends = compute_trends(daily_mass)
    assert [topic for topic, trend in enumerate(trends) if trend.is_rising] == [3]
    assert trends[3].baseline <= trends[3].forecast < (trends[3].baseline + trends[3].recent) / 2


def test_change_in_total_volume_is_not_a_trend():
    false_positive_count = 0
    for seed in range(101):
        daily_mass = make_stationary_mass(seed)
        daily_mass[-7:] += make_stationary_mass(seed + 1000, 7) + make_stationary_mass(seed + 2000, 7)
        daily_mass[-20:-10] = 0
        false_positive_count += sum(trend.is_rising for trend in compute_trends(daily_mass))
    assert false_positive_count <= 5  # a z-score threshold of 3 admits about 3 in these 2,020 trends


def test_forecast_interval_has_80_percent_coverage():
    is_covered = []
    for seed in range(20):
        daily_mass = make_stationary_mass(seed)
        next_shares = daily_mass[-7:].sum(axis=0) / daily_mass[-7:].sum()
        is_covered += [
            trend.forecast_interval[0] <= share <= trend.forecast_interval[1]
            for trend, share in zip(compute_trends(daily_mass[:-7]), next_shares, strict=True)
        ]
    assert 0.73 < np.mean(is_covered) < 0.87


def test_one_week_of_articles_has_no_trend():
    assert compute_trends(make_stationary_mass(0, day_count=7)) is None


def test_emerging_words_are_repeated_and_absent_from_the_baseline():
    recent_streams = ["storm coast . irma", "irma , storm", "storm once"]
    assert extract_emerging_words(recent_streams, ["storm coast"] * 20) == ["irma"]
