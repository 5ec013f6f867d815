"""Bayesian aggregation of weighted probabilities: the M4A paper's product ⊗, in log-odds.

Each probability p is shrunk toward neutral by its weight w, v = (p − 0.5)·w + 0.5, and Bayes' rule combines the v
from a prior of 0.5. That is a sum of logit(v), so the contribution of every term is exact.
"""

import numba
import numpy as np

from pressgauge.arrays import Array

# The largest |2v − 1|: v stays strictly between 0 and 1, so that no term is infinite.
_MAX_CENTERED_PROBABILITY = 1 - 2e-6


def log_odds(weights: Array, probabilities: Array) -> Array:
    """Return the log-odds (rows × columns) of `weights` (rows × terms) ⊗ `probabilities` (terms × columns)."""
    return _compute_log_odds(np.ascontiguousarray(weights), np.ascontiguousarray(2.0 * probabilities.T - 1.0))


def compute_contributions(weights: Array, probabilities: Array) -> Array:
    """Return logit(v) for `weights` and `probabilities`, elementwise: the terms that `log_odds` sums."""
    contributions: Array = 2 * np.arctanh(
        np.clip((2.0 * probabilities - 1.0) * weights, -_MAX_CENTERED_PROBABILITY, _MAX_CENTERED_PROBABILITY)
    )
    return contributions


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nnan", "nsz"})
def _compute_log_odds(weights: Array, centered_probabilities: Array) -> Array:
    """Compute `log_odds` from `centered_probabilities`, which are 2p − 1 as columns × terms."""
    # A row's weights sum to 1, so the products stay in range and one logarithm serves all terms.
    result = np.empty((len(weights), len(centered_probabilities)))
    for row in range(len(weights)):
        for column in range(len(centered_probabilities)):
            numerator = denominator = 1.0
            for term in range(weights.shape[1]):
                weighted_term = min(
                    max(
                        weights[row, term] * centered_probabilities[column, term], -_MAX_CENTERED_PROBABILITY
                    ),
                    _MAX_CENTERED_PROBABILITY,
                )
                numerator *= 1.0 + weighted_term
                denominator *= 1.0 - weighted_term
            result[row, column] = np.log(numerator / denominator)
    return result
