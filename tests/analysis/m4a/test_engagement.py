"""Tests of engagement ranks and their conversion to training targets."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from pressgauge.analysis.m4a.engagement import compute_engagement_ranks, convert_ranks_to_targets


def test_ranks_are_independent_of_outlet_size_and_article_age():
    rng = np.random.default_rng(0)
    popularity = rng.lognormal(size=2000)
    timestamps = rng.uniform(0, 100, 2000)
    is_large_outlet = rng.random(2000) < 0.5
    views = popularity * np.where(is_large_outlet, 1000, 1) * (101 - timestamps)
    ranks = compute_engagement_ranks(views, np.where(is_large_outlet, "large", "small"), timestamps)
    assert spearmanr(ranks, popularity).statistic > 0.97 > 0.6 > spearmanr(views, popularity).statistic
    assert ranks[is_large_outlet].mean() == pytest.approx(ranks[~is_large_outlet].mean(), abs=0.01)


def test_rank_is_nan_for_missing_too_few_or_constant_counters():
    views = np.array([*range(10), np.nan, 5, 6, *[0] * 10])
    outlets = np.array(["a"] * 11 + ["few"] * 2 + ["all zero"] * 10)
    ranks = compute_engagement_ranks(views, outlets, np.full(23, np.nan))
    assert ranks[:10] == pytest.approx(np.arange(10) / 10 + 0.05)
    assert np.isnan(ranks[10:]).all()


def test_mostly_zero_counter_does_not_flatten_targets():
    view_ranks = (np.arange(100) + 0.5) / 100
    ranks = np.array([view_ranks, np.where(view_ranks > 0.96, 0.98, 0.48), np.full(100, np.nan)])
    ranks[:, 0] = np.nan
    unranked_target, *targets = convert_ranks_to_targets(ranks)
    assert unranked_target is None
    assert targets == pytest.approx(view_ranks[1:] ** 2, abs=0.1)
