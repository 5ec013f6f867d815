"""Coherence and diversity metrics of topics' top terms.

`counts` is articles × terms, and `top_terms` is topics × ranks, holding column indices of `counts`.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from pressgauge.arrays import Array

TOP_WORD_COUNT = 10


def compute_mean_npmi(counts: sparse.csr_array, top_terms: Array) -> float:
    """Return the mean NPMI of each topic's pairs of `top_terms` in `counts`: -1 if never together, 1 if always."""
    pair_indices = np.triu_indices(top_terms.shape[1], 1)
    npmi_values = [
        compute_npmi(cooccurrences, counts.shape[0])[pair_indices]
        for cooccurrences in _count_cooccurrences(counts, top_terms)
    ]
    return float(np.mean(npmi_values))


def compute_mean_umass(counts: sparse.csr_array, top_terms: Array) -> float:
    """Return the UMass coherence (Mimno et al.) of `top_terms` in `counts`, averaged over pairs.

    That is the log probability that an article has a term, given that it has a higher-ranked one.
    """
    higher_ranks, lower_ranks = np.triu_indices(top_terms.shape[1], 1)
    probabilities = [
        (cooccurrences[higher_ranks, lower_ranks] + 1)
        / np.maximum(cooccurrences[higher_ranks, higher_ranks], 1)
        for cooccurrences in _count_cooccurrences(counts, top_terms)
    ]
    return float(np.log(probabilities).mean())


def compute_diversity(top_terms: Array) -> float:
    """Return the share of distinct terms in `top_terms`."""
    return len(np.unique(top_terms)) / top_terms.size


def compute_npmi(cooccurrences: Array, article_count: int) -> Array:
    """Return the normalized pointwise mutual information (NPMI) of each pair of terms.

    `cooccurrences` is terms × terms: how many of `article_count` articles contain both.
    """
    log_joint = np.log(np.maximum(cooccurrences, 1) / article_count)
    log_marginal = log_joint.diagonal()
    pmi = log_joint - log_marginal - log_marginal[:, None]
    return np.where(cooccurrences > 0, pmi / np.maximum(-log_joint, 1e-12), -1)


def _count_cooccurrences(counts: sparse.csr_array, top_terms: Array) -> Iterator[Array]:
    """Yield, for each topic, the number of articles that contain each pair of its top terms."""
    incidence = (counts > 0).astype(np.float32).T.tocsr()
    for term_indices in top_terms:
        yield (incidence[term_indices] @ incidence[term_indices].T).toarray()
