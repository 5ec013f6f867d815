"""The perplexity of a topic model, computed in the same way for every engine."""

import numpy as np
from scipy import sparse

from pressgauge.analysis import topics
from pressgauge.arrays import Array

_PRIOR_WORD_COUNT = 5  # uniform over topics, so that the few words of a headline exclude no topic
_MIN_WORD_PROBABILITY = 1e-9  # for a word that negative smoothing has removed from every topic


def compute_perplexity(counts: sparse.csr_array, phi: Array) -> float:
    """Return the perplexity of `phi` on `counts` (articles × terms), by document completion. Lower is better.

    θ is inferred from half of each article's words and predicts the rest. Predicting the words that gave θ would
    always favor more topics.
    """
    observed_counts = counts.copy()
    rng = np.random.default_rng(0)
    observed_counts.data = rng.binomial(counts.data.astype(np.int64), 0.5).astype(np.float32)
    if not (counts - observed_counts).count_nonzero():
        observed_counts.data[:] = 0  # the random split left nothing to predict
    observed_lengths = observed_counts.sum(axis=1)[:, None]
    words_by_topic = observed_lengths * topics.inference.infer_theta(observed_counts, phi)
    theta = (words_by_topic + _PRIOR_WORD_COUNT / phi.shape[1]) / (observed_lengths + _PRIOR_WORD_COUNT)
    hidden_counts = counts - observed_counts
    row_offsets = hidden_counts.indptr
    log_likelihood = 0.0
    for article_theta, start, end in zip(theta, row_offsets[:-1], row_offsets[1:], strict=True):
        probabilities = np.maximum(
            phi[hidden_counts.indices[start:end]] @ article_theta, _MIN_WORD_PROBABILITY
        )
        log_likelihood += float(hidden_counts.data[start:end] @ np.log(probabilities))
    return float(np.exp(-log_likelihood / hidden_counts.sum()))
