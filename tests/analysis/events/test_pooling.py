"""Pooling of sentence scores, the fit of coefficients, and calibration."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from pressgauge.analysis.events.calibration import Calibration
from pressgauge.analysis.events.pooling import fit_coefficients, pool_log_odds, select_top_rows


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.floats(-20, 20), max_size=6), min_size=1, max_size=5))
def test_pooling_matches_a_naive_implementation(texts):
    scores = np.array([score for text in texts for score in text])
    text_indices = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    assert np.exp(pool_log_odds(scores, text_indices, len(texts))) == pytest.approx(
        [np.exp(text).sum() for text in texts]
    )
    expected_top_scores = [score for text in texts for score in sorted(text, reverse=True)[:2]]
    assert scores[select_top_rows(scores, text_indices, 2)].tolist() == expected_top_scores


def test_single_sentence_texts_give_ordinary_logistic_regression():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 4))
    sample_weights = rng.uniform(0.5, 2, 200)
    labels = rng.random(200) < expit(features @ [2, -1, 0, 0.5])
    expected = LogisticRegression(fit_intercept=False).fit(features, labels, sample_weights).coef_[0]
    coefficients = fit_coefficients(
        sparse.csr_array(features), np.arange(200), labels, sample_weights, np.zeros(4)
    )
    assert coefficients == pytest.approx(expected, abs=0.02)


def test_calibration_recovers_the_true_probabilities_and_a_threshold_near_the_best():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 4, 20_000)
    labels = rng.random(len(scores)) < expit(0.5 * scores - 2)
    calibration = Calibration.fit_calibration(scores, labels)
    assert (calibration.slope, calibration.intercept) == pytest.approx((0.5, -2), abs=0.06)

    def compute_f1(threshold):
        is_detected = calibration.compute_probabilities(scores) > threshold
        return 2 * (is_detected & labels).sum() / (is_detected.sum() + labels.sum())

    assert (
        compute_f1(calibration.threshold)
        > max(map(compute_f1, np.linspace(0, 1, 50))) - 0.005
        > compute_f1(0.5)
    )


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 0, 0]])
def test_labels_of_one_class_or_only_of_errors_give_the_default_calibration(labels):
    assert Calibration.fit_calibration(np.array([-2.0, -1, 3, 4]), np.array(labels, bool)) == Calibration()
