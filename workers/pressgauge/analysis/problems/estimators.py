"""The paper's twenty classifiers: five learners, each alone and in three ensembles.

Sizes follow WEKA's defaults, which the paper used. Every learner expects features between 0 and 1.
"""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cluster import KMeans
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import BernoulliRBM, MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from pressgauge.arrays import Array

_ENSEMBLE_SIZE = 10
_CENTERS_PER_CLASS = 2
_MIN_KERNEL_WIDTH = 0.1
_HIDDEN_LAYER_SIZES = (100, 100)
_TRAINING_BATCH_SIZE = 64
_FINE_TUNING_STEPS = 200  # one step is one batch


class _ResamplingClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier that applies sample weights by resampling, as AdaBoost.M1 does for unweighted learners."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, features: Array, labels: Array, sample_weight: Array | None = None) -> Self:
        """Fit on `features` and `labels`, resampled by `sample_weight` unless it is uniform."""
        self.classes_ = np.unique(labels)
        if sample_weight is not None and np.ptp(sample_weight):
            rows = self._resample_rows(labels, sample_weight)
            features, labels = features[rows], labels[rows]
        self._fit_model(features, labels)
        return self

    def predict_proba(self, features: Array) -> Array:
        """Return the probabilities of the two classes for each row of `features`."""
        positive_probability = self._predict_positive_probability(features)
        return np.column_stack([1 - positive_probability, positive_probability])

    def predict(self, features: Array) -> Array:
        """Return the more probable class for each row of `features`."""
        return self.classes_[(self._predict_positive_probability(features) > 0.5).astype(int)]

    def _resample_rows(self, labels: Array, weights: Array) -> Array:
        """Return row indices, drawn by `weights` within each class so that both classes are present.

        Bagging passes integer weights, which are the counts of a sample that it has already drawn.
        """
        if (weights == weights.round()).all() and len(np.unique(labels[weights > 0])) > 1:
            return np.repeat(np.arange(len(labels)), weights.astype(int))
        weights = weights / weights.sum()
        rng = np.random.default_rng(self.random_state)
        samples = []
        for label in self.classes_:
            rows = np.flatnonzero(labels == label)
            class_weight = weights[rows].sum()
            sample_size = max(_CENTERS_PER_CLASS, round(class_weight * len(labels)))
            row_probabilities = weights[rows] / class_weight if class_weight else None
            samples.append(rng.choice(rows, sample_size, p=row_probabilities))
        return np.concatenate(samples)

    def _fit_model(self, features: Array, labels: Array) -> None:
        raise NotImplementedError

    def _predict_positive_probability(self, features: Array) -> Array:
        raise NotImplementedError


class RbfNetwork(_ResamplingClassifier):
    """A logistic regression on normalized Gaussians around the k-means centers of each class."""

    def _fit_model(self, features: Array, labels: Array) -> None:
        kmeans = KMeans(_CENTERS_PER_CLASS, n_init=1, random_state=self.random_state)
        self.centers_ = np.vstack(
            [kmeans.fit(features[labels == label]).cluster_centers_ for label in self.classes_]
        )
        squared_distances = cdist(features, self.centers_, "sqeuclidean").min(axis=1)
        self.variance_ = max(squared_distances.mean(), _MIN_KERNEL_WIDTH**2)
        self.output_layer_ = LogisticRegression(C=100).fit(self._compute_activations(features), labels)

    def _compute_activations(self, features: Array) -> Array:
        return softmax(-cdist(features, self.centers_, "sqeuclidean") / (2 * self.variance_), axis=1)

    def _predict_positive_probability(self, features: Array) -> Array:
        return self.output_layer_.predict_proba(self._compute_activations(features))[:, 1]


class LinearSvm(_ResamplingClassifier):
    """A linear support vector machine with C = 1. It outputs the margin's sigmoid, which an ensemble can average."""

    def _fit_model(self, features: Array, labels: Array) -> None:
        self.svm_ = LinearSVC(loss="hinge", tol=0.01, random_state=self.random_state)
        self.svm_.fit(features, labels)

    def _predict_positive_probability(self, features: Array) -> Array:
        return expit(self.svm_.decision_function(features))


class StackedRbms(_ResamplingClassifier):
    """A deep belief network: layers pretrained as restricted Boltzmann machines, then fine-tuned on the labels."""

    def _fit_model(self, features: Array, labels: Array) -> None:
        features = features.astype(np.float32)
        network = MLPClassifier(
            _HIDDEN_LAYER_SIZES,
            "logistic",
            batch_size=min(_TRAINING_BATCH_SIZE, len(labels)),
            learning_rate_init=0.01,
            max_iter=1,
            warm_start=True,
            random_state=self.random_state,
        )
        network.fit(features, labels)  # scikit-learn allocates a network's weights only in `fit`
        layer_input = features
        for layer_index, layer_size in enumerate(_HIDDEN_LAYER_SIZES):
            rbm = BernoulliRBM(
                layer_size, batch_size=_TRAINING_BATCH_SIZE, n_iter=5, random_state=self.random_state
            )
            layer_input = rbm.fit_transform(layer_input)
            network.coefs_[layer_index] = rbm.components_.T.copy()
            network.intercepts_[layer_index] = rbm.intercept_hidden_
        epoch_count = math.ceil(_FINE_TUNING_STEPS / math.ceil(len(labels) / _TRAINING_BATCH_SIZE))
        network.set_params(max_iter=epoch_count, n_iter_no_change=epoch_count)
        self.network_ = network.fit(features, labels)

    def _predict_positive_probability(self, features: Array) -> Array:
        return self.network_.predict_proba(features.astype(np.float32))[:, 1]


class _AdaBoostWithFallback(AdaBoostClassifier):  # type: ignore[misc]
    def fit(self, features: Array, labels: Array) -> Any:
        """Return the fitted ensemble, or the fitted base learner if its first round is no better than random.

        scikit-learn raises ValueError in that case.
        """
        try:
            return super().fit(features, labels)
        except ValueError as error:
            if "worse than random" not in str(error):
                raise
            return clone(self.estimator).fit(features, labels)


# Each factory takes a seed.
LEARNERS: dict[str, Callable[[int], Any]] = {
    # Entropy and pruning bring scikit-learn's tree close to C4.5.
    "tree": lambda seed: DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, ccp_alpha=0.002, random_state=seed
    ),
    "bayes": lambda _: GaussianNB(),
    "rbf": RbfNetwork,
    "svm": LinearSvm,
    "rbm": StackedRbms,
}
ENSEMBLES: dict[str, Callable[[Any, int], Any]] = {
    "alone": lambda learner, _: learner,
    "bagging": lambda learner, seed: BaggingClassifier(learner, _ENSEMBLE_SIZE, random_state=seed),
    "boosting": lambda learner, seed: _AdaBoostWithFallback(
        learner, n_estimators=_ENSEMBLE_SIZE, random_state=seed
    ),
    "subspace": lambda learner, seed: BaggingClassifier(
        learner, _ENSEMBLE_SIZE, bootstrap=False, max_features=0.5, random_state=seed
    ),
}


def train_classifier(learner: str, ensemble: str, features: Array, labels: Array, seed: int) -> Any:
    """Fit the named `learner` and `ensemble` on `features` and `labels`. Return a model with `predict_proba`."""
    return ENSEMBLES[ensemble](LEARNERS[learner](seed), seed).fit(features, labels)
