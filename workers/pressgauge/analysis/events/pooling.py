"""Multiple-instance logistic regression: a text's label says only whether some sentence of it reports the event.

Each row is a sentence, and `text_indices` gives each row's text, in ascending order. A text's odds are the sum of its
sentences' odds, so with one sentence in each text this is ordinary logistic regression.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from pressgauge.arrays import Array


def pool_log_odds(scores: Array, text_indices: Array, text_count: int) -> Array:
    """Return the log-odds of `text_count` texts from their sentences' `scores`; -inf for a text with no row."""
    text_log_odds = np.full(text_count, -np.inf)
    np.logaddexp.at(text_log_odds, text_indices, scores)
    return text_log_odds


def select_top_rows(scores: Array, text_indices: Array, max_rows_per_text: int) -> Array:
    """Return each text's `max_rows_per_text` rows with the highest `scores`, text by text and the highest first."""
    ranks = np.arange(len(text_indices)) - np.searchsorted(text_indices, text_indices)
    return np.lexsort((-scores, text_indices))[ranks < max_rows_per_text]


def fit_coefficients(
    features: sparse.csr_array, text_indices: Array, labels: Array, sample_weights: Array, prior: Array
) -> Array:
    """Return the maximum a posteriori coefficients, under a normal prior with mean `prior` and variance 1.

    `features` has a row for each sentence. `labels` and `sample_weights` have a value for each text.
    """
    present_indices, text_indices = np.unique(text_indices, return_inverse=True)
    labels = labels[present_indices]
    sample_weights = sample_weights[present_indices]

    def compute_loss_and_gradient(coefficients: Array) -> tuple[float, Array]:
        scores = features @ coefficients
        deviations = coefficients - prior
        text_log_odds = pool_log_odds(scores, text_indices, len(present_indices))
        text_errors = sample_weights * (expit(text_log_odds) - labels)
        sentence_errors = text_errors[text_indices] * np.exp(scores - text_log_odds[text_indices])
        log_loss = (sample_weights * (np.logaddexp(0, text_log_odds) - labels * text_log_odds)).sum()
        return log_loss + (deviations**2).sum() / 2, sentence_errors @ features + deviations

    result = minimize(compute_loss_and_gradient, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return np.asarray(result.x)
