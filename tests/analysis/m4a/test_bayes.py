"""Tests of Bayesian aggregation in log-odds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pressgauge.analysis.m4a.bayes import compute_contributions, log_odds


def apply_bayes_rule(weights, probabilities):
    posterior = 0.5
    for weight, probability in zip(weights, probabilities, strict=True):
        likelihood = (probability - 0.5) * weight + 0.5
        posterior = likelihood * posterior / (likelihood * posterior + (1 - likelihood) * (1 - posterior))
    return posterior


@given(st.integers(0, 10_000), st.integers(2, 200))
def test_log_odds_match_sequential_bayes_rule(seed, topic_count):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.full(topic_count, 0.3))
    probabilities = rng.uniform(0.01, 0.99, topic_count)
    total = log_odds(weights[None], probabilities[:, None])[0, 0]
    assert expit(total) == pytest.approx(apply_bayes_rule(weights, probabilities))
    assert compute_contributions(weights, probabilities).sum() == pytest.approx(total, abs=1e-10)


def test_probabilities_of_zero_and_one_give_finite_log_odds():
    assert np.isfinite(log_odds(np.array([[1.0, 0.0]]), np.array([[1.0, 0.0], [0.0, 1.0]]))).all()
