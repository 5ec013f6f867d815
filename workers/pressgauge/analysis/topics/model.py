"""A fitted topic model, and its serialization."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pressgauge import arrays
from pressgauge.analysis import topics
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.arrays import Array

_RELEVANCE_LAMBDA = 0.5  # Sievert and Shirley's λ: 1 ranks a topic's words by probability, 0 by lift


@dataclass(frozen=True, eq=False)
class TopicModel:
    """A vocabulary, and each topic's probability distribution over its terms."""

    vocabulary: TermVocabulary
    phi: Array  # float32, terms × topics; columns sum to 1
    shares: Array  # each topic's mean θ in the training corpus
    background_topic_count: int = 0  # the last topics, which collect common words
    theta_smoothing: Array | float = 0  # one value per topic, added to that topic's count when θ is inferred

    @property
    def topic_count(self) -> int:
        """The number of topics, including background topics."""
        return int(self.phi.shape[1])

    def infer(self, streams: Sequence[str]) -> Array:
        """Return θ (articles × topics) for lemma `streams`.

        A row sums to 1, or is all zeros if the article has no known term. It does not depend on the other streams.
        """
        return topics.inference.infer_theta(
            self.vocabulary.count_terms(streams), self.phi, self.theta_smoothing
        )

    def top_words(self, count: int) -> list[list[str]]:
        """Return the `count` most relevant terms of each topic, most relevant first."""
        return [
            [self.vocabulary.terms[index] for index in term_indices]
            for term_indices in self.compute_top_term_indices(count)
        ]

    def compute_top_term_indices(self, count: int) -> Array:
        """Return the indices of each topic's `count` most relevant terms, most relevant first.

        Relevance is the term's probability in the topic, discounted by its probability in the corpus.
        """
        corpus_probabilities = np.maximum(self.phi @ self.shares, np.finfo(np.float32).tiny)
        relevance = np.divide(self.phi.T, corpus_probabilities ** (1 - _RELEVANCE_LAMBDA), order="C")
        return np.array([_select_top_indices(row, count) for row in relevance])

    def to_bytes(self) -> bytes:
        """Return the model in npz format."""
        # Model ids are hashes of these bytes, so the keys and their order must never change.
        model_arrays = {
            "phi": np.asarray(self.phi),
            "shares": np.asarray(self.shares),
            "background": np.asarray(self.background_topic_count),
            "theta_smoothing": np.asarray(self.theta_smoothing),
        }
        return arrays.serialize_arrays(self.vocabulary.to_arrays() | model_arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the model that `to_bytes` serialized as `data`."""
        model_arrays = arrays.deserialize_arrays(data)
        return cls(
            TermVocabulary.from_arrays(model_arrays),
            model_arrays["phi"],
            model_arrays["shares"],
            int(model_arrays["background"]),
            model_arrays["theta_smoothing"],
        )


def _select_top_indices(values: Array, count: int) -> Array:
    """Return the indices of the `count` largest `values`, with ties in index order, without sorting all of them."""
    count = min(count, len(values))
    candidates = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
