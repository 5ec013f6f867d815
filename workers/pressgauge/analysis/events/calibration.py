"""Calibration of log-odds into probabilities and a decision threshold, fitted on held-out scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from pressgauge.analysis.events.pooling import fit_coefficients
from pressgauge.arrays import Array

_SLOPE_PRIOR_STD = 0.5
_MIN_SLOPE = 0.1  # noisy labels must not reverse the ranking
_THRESHOLD_PRIOR_COUNT = 10  # this many positive labels move the threshold halfway from its default


@dataclass(frozen=True)
class Calibration:
    """A logistic map from scores to probabilities. A probability above `threshold` is a detection."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5

    @classmethod
    def fit_calibration(cls, scores: Array, labels: Array) -> Self:
        """Fit Platt scaling to `scores` and the boolean `labels`, regularized toward the defaults.

        Labels are weighted by how well `scores` separates their classes (2 × AUC − 1). Labels of one class, or labels
        that only correct errors, are not a sample of the news, and would make the detector flag nothing or everything.
        """
        if labels.all() or not labels.any() or (label_weight := 2 * roc_auc_score(labels, scores) - 1) <= 0:
            return cls()
        features = sparse.csr_array(np.column_stack([_SLOPE_PRIOR_STD * scores, np.ones(len(scores))]))
        prior = np.array([1 / _SLOPE_PRIOR_STD, 0.0])
        slope, intercept = fit_coefficients(
            features, np.arange(len(scores)), labels, np.full(len(scores), label_weight), prior
        )
        # On calibrated probabilities the optimal threshold is half of the best F1 (Lipton et al., 2014).
        # That has much less variance than the score at which F1 peaks.
        true_positive_counts = labels[np.argsort(-scores)].cumsum()
        positive_count = labels.sum()
        best_f1 = (2 * true_positive_counts / (np.arange(1, len(scores) + 1) + positive_count)).max()
        confidence = label_weight * positive_count / (label_weight * positive_count + _THRESHOLD_PRIOR_COUNT)
        threshold = confidence * best_f1 / 2 + (1 - confidence) * cls.threshold
        return cls(max(float(slope) * _SLOPE_PRIOR_STD, _MIN_SLOPE), float(intercept), float(threshold))

    def compute_probabilities(self, scores: Array) -> Array:
        """Return the calibrated probability of each of `scores`, which are log-odds."""
        return np.asarray(expit(self.slope * scores + self.intercept))
