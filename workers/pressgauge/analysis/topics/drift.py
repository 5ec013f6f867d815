"""Metrics of how well a topic model fits articles, to detect a stale model or a worse replacement."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.perplexity import compute_perplexity
from pressgauge.arrays import Array
from pressgauge.text.streams import SEPARATOR_TOKENS

_MAX_UNKNOWN_SHARE_INCREASE = 0.05  # an absolute difference, not a ratio
_MAX_PERPLEXITY_RATIO = 1.25


@dataclass(frozen=True)
class FitMetrics:
    """How well a model fits a set of articles. Lower is better for both fields."""

    unknown_word_share: float = field(metadata={"alias": "unknown_words"})
    perplexity: float

    def describe_degradation(self, baseline: FitMetrics) -> str | None:
        """Return a phrase that says how these metrics are clearly worse than `baseline`, or None if they are not."""
        if self.unknown_word_share > baseline.unknown_word_share + _MAX_UNKNOWN_SHARE_INCREASE:
            return f"{self.unknown_word_share:.0%} of words are unknown, against {baseline.unknown_word_share:.0%}"
        if self.perplexity > _MAX_PERPLEXITY_RATIO * baseline.perplexity:
            return f"perplexity is {self.perplexity:,.0f}, against {baseline.perplexity:,.0f}"
        return None


def compute_fit_metrics(
    model: TopicModel, streams: Sequence[str], term_indices: Array | None = None
) -> FitMetrics:
    """Return the metrics of `model` on lemma `streams`. `term_indices` restricts the perplexity to those terms."""
    counts = model.vocabulary.count_terms(streams)
    phi = model.phi
    if term_indices is not None:
        counts = counts[:, term_indices]
        phi = phi[term_indices] / np.maximum(phi[term_indices].sum(axis=0), 1e-12)
    return FitMetrics(
        compute_unknown_word_share(model.vocabulary.terms, streams),
        compute_perplexity(counts, phi) if counts.nnz else float("inf"),
    )


def compute_unknown_word_share(terms: Sequence[str], streams: Sequence[str]) -> float:
    """Return the share of the words in `streams` that occur in none of `terms`, or 0 if there are no words."""
    known_words = {word for term in terms for word in term.split()}
    words = [word for stream in streams for word in stream.split() if word not in SEPARATOR_TOKENS]
    return 1 - sum(map(known_words.__contains__, words)) / len(words) if words else 0.0


def describe_model_degradation(
    new_model: TopicModel, active_model: TopicModel, streams: Sequence[str]
) -> str | None:
    """Return a phrase that says how `new_model` is clearly worse than `active_model` on `streams`, or None.

    Perplexity grows with the vocabulary, so it is compared on the terms that both models have.
    """
    _, new_term_indices, active_term_indices = np.intersect1d(
        new_model.vocabulary.terms, active_model.vocabulary.terms, return_indices=True
    )
    return compute_fit_metrics(new_model, streams, new_term_indices).describe_degradation(
        compute_fit_metrics(active_model, streams, active_term_indices)
    )
