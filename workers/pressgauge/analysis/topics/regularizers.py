"""Conversion of the regularizer settings, which are independent of corpus size, to BigARTM's coefficients (τ)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pressgauge.analysis.topics.coherence import compute_npmi
from pressgauge.arrays import Array
from pressgauge.config.topics import TopicSettings

_BACKGROUND_THETA_SMOOTHING = 0.1
_BACKGROUND_PHI_SMOOTHING = 0.1
_MIN_FREQUENCY_SKEW = 50  # if all terms were about equally frequent, decorrelation would remove them all
_MAX_COOCCURRENCE_TERMS = 3000
_MAX_COOCCURRENCE_ARTICLES = 20_000
_NEIGHBORS_PER_TERM = 10
_MIN_COOCCURRENCES = 3


@dataclass(frozen=True, eq=False)
class Regularizers:
    """The regularization coefficients for one corpus and topic count."""

    background_mask: Array  # by topic; background topics are always smoothed, and exempt from the rest
    theta_smoothing: Array  # by topic, added to its count in each article
    phi_smoothing: Array  # by topic, added to its count of each term
    decorrelation: float
    coherence: sparse.csr_array  # terms × terms: the share of the column's count that is added to the row's

    @classmethod
    def from_settings(cls, settings: TopicSettings, counts: sparse.csr_array, topic_count: int) -> Self:
        """Return the coefficients of `settings`, scaled to `counts` (articles × terms) and `topic_count`."""
        background_mask = np.arange(topic_count) >= topic_count - settings.background
        term_frequencies = counts.sum(axis=0).astype(np.float64)
        word_count = term_frequencies.sum()
        term_count = len(term_frequencies)
        max_frequency = max(term_frequencies.max(), _MIN_FREQUENCY_SKEW * term_frequencies.mean())
        # The τ at which identical topics would lose the most frequent term.
        full_decorrelation = word_count**2 / (topic_count**2 * max_frequency)
        theta_smoothing = np.where(background_mask, _BACKGROUND_THETA_SMOOTHING, settings.theta_smoothing)
        phi_smoothing = np.where(background_mask, _BACKGROUND_PHI_SMOOTHING, settings.phi_smoothing)
        return cls(
            background_mask,
            theta_smoothing.astype(np.float32),
            (phi_smoothing * word_count / (topic_count * term_count)).astype(np.float32),
            float(settings.decorrelation * (1 if settings.preset == "paper" else full_decorrelation)),
            settings.coherence * build_neighbor_matrix(counts)
            if settings.coherence
            else sparse.csr_array((term_count, term_count)),
        )


def build_neighbor_matrix(counts: sparse.csr_array) -> sparse.csr_array:
    """Return terms × terms: a frequent term's column divides 1 among its top neighbors by NPMI in `counts`."""
    incidence = (counts[:_MAX_COOCCURRENCE_ARTICLES] > 0).astype(np.float32)
    frequent_terms = np.argsort(-incidence.sum(axis=0), kind="stable")[:_MAX_COOCCURRENCE_TERMS]
    incidence = incidence[:, frequent_terms]
    cooccurrences = (incidence.T @ incidence).toarray()
    npmi = np.where(
        cooccurrences >= _MIN_COOCCURRENCES, compute_npmi(cooccurrences, incidence.shape[0]), 0
    ).clip(0)
    np.fill_diagonal(npmi, 0)
    neighbor_indices = np.argsort(-npmi, axis=1, kind="stable")[:, :_NEIGHBORS_PER_TERM]
    shares = np.take_along_axis(npmi, neighbor_indices, axis=1)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
    rows = frequent_terms[neighbor_indices].ravel()
    columns = np.repeat(frequent_terms, neighbor_indices.shape[1])
    neighbor_matrix = sparse.csr_array((shares.ravel(), (rows, columns)), shape=(counts.shape[1],) * 2)
    neighbor_matrix.eliminate_zeros()
    return neighbor_matrix
