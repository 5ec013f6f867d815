"""Tests of the binary accuracy metrics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from pressgauge.analysis.accuracy import compute_binary_accuracy


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.5, 0.7, 1]))))
def test_auc_matches_scikit_learn_with_ties(rows):
    labels, scores = map(np.array, zip((True, 0.5), (False, 0.5), *rows, strict=True))
    assert compute_binary_accuracy(labels, scores).roc_auc == pytest.approx(roc_auc_score(labels, scores))


def test_metrics_match_worked_example():
    result = compute_binary_accuracy(np.array([True, True, True, False]), np.array([0.9, 0.6, 0.3, 0.2]))
    assert (result.precision, result.recall, result.f1, result.mae) == pytest.approx((1, 2 / 3, 0.8, 0.35))
    assert result.roc_auc == 1
    assert result.roc_auc_interval[0] < 0.5


def test_auc_interval_has_95_percent_coverage():
    rng = np.random.default_rng(0)
    labels = np.arange(120) < 40
    true_auc = norm.cdf(1.5 / 2**0.5)
    intervals = [
        compute_binary_accuracy(labels, rng.normal(1.5 * labels)).roc_auc_interval for _ in range(300)
    ]
    assert 0.92 < np.mean([low <= true_auc <= high for low, high in intervals]) < 0.99
