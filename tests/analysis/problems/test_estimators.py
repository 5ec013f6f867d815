"""The paper's learners and ensembles."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from pressgauge.analysis.problems import estimators
from pressgauge.analysis.problems.estimators import (
    ENSEMBLES,
    LEARNERS,
    LinearSvm,
    RbfNetwork,
    train_classifier,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True, scope="module")
def _single_thread():
    with threadpool_limits(1):
        yield


def make_gaussian_classes(seed, row_count=80):
    """Return the features and labels of two overlapping Gaussian clusters."""
    labels = np.arange(row_count) % 2 == 0
    features = np.random.default_rng(seed).normal(0.35 + 0.3 * labels[:, None], 0.2, (row_count, 6))
    return features.clip(0, 1), labels


@pytest.mark.parametrize("ensemble", ENSEMBLES)
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.slow
def test_every_classifier_separates_two_gaussian_classes(learner, ensemble, monkeypatch):
    monkeypatch.setattr(estimators, "_ENSEMBLE_SIZE", 3)
    test_features, test_labels = make_gaussian_classes(1)
    model = train_classifier(learner, ensemble, *make_gaussian_classes(0), seed=0)
    probabilities = model.predict_proba(test_features)[:, 1]
    assert roc_auc_score(test_labels, probabilities) > 0.75
    assert ((probabilities > 0.5) == test_labels).mean() > 0.7


def test_the_rbf_network_learns_xor_and_the_linear_svm_does_not():
    corners = np.random.default_rng(0).integers(0, 2, (200, 2))
    features = corners + np.random.default_rng(1).normal(0, 0.05, (200, 2))
    labels = corners.sum(axis=1) == 1
    assert RbfNetwork().fit(features, labels).score(features, labels) == 1
    assert LinearSvm().fit(features, labels).score(features, labels) < 0.8


def test_sample_weights_decide_between_contradictory_labels():
    features, labels = make_gaussian_classes(0)
    weights = np.repeat([0.001, 0.02], len(labels))
    model = LinearSvm().fit(np.vstack([features, features]), np.concatenate([labels, ~labels]), weights)
    assert model.score(features, ~labels) > 0.8


def test_boosting_on_constant_features_gives_a_probability_of_one_half():
    features = np.zeros((16, 3))
    model = train_classifier("tree", "boosting", features, np.arange(16) % 2 == 0, 0)
    assert model.predict_proba(features) == pytest.approx(0.5)
