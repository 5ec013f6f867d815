"""The topic model whose vocabulary is a lexicon, and the membership of articles in its topics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from more_itertools import sliced
from scipy import sparse

from pressgauge import arrays
from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.topics.corpus import MIN_ARTICLES, MIN_TERMS, TopicCorpus, choose_topic_count
from pressgauge.analysis.topics.fit import fit_corpus
from pressgauge.analysis.topics.inference import infer_theta
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.arrays import Array
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError

MAX_DEFAULT_TOPICS = 100

# Per article. A single term is usually a figure of speech.
_MIN_DISTINCT_TERMS = 2
# Of one topic's terms in an article. It is fractional because an occurrence is divided among the topics.
_MIN_TERM_OCCURRENCES = 2.5
# In lemmas. A shorter text is weighted as if it had this length, or one-line posts would rank first in every topic.
_MIN_EFFECTIVE_LENGTH = 100
_INFERENCE_BATCH_SIZE = 10_000


@dataclass(frozen=True, eq=False)
class PerspectiveModel:
    """A topic model over a lexicon, with each topic's membership threshold."""

    topic_model: TopicModel
    thresholds: Array  # fixed at training, so an article's topics do not depend on when it was added

    def compute_weights(self, streams: Sequence[str]) -> Array:
        """Return `streams` × topics: the share of the article's lemmas that are the topic's terms.

        θ alone would assign an article with one incidental term entirely to a topic.
        """
        counts = lexicon.count_terms(self.topic_model.vocabulary, streams)
        theta = infer_theta(counts, self.topic_model.phi, self.topic_model.theta_smoothing)
        occurrences = theta * (counts.sum(axis=1) * _has_enough_terms(counts))[:, None]
        occurrences[occurrences < _MIN_TERM_OCCURRENCES] = 0
        lengths = np.maximum(lexicon.count_lemmas(streams), _MIN_EFFECTIVE_LENGTH)
        return np.asarray(occurrences / lengths[:, None], np.float32)

    def compute_memberships(self, streams: Sequence[str]) -> sparse.csr_array:
        """Return `streams` × topics, with the weight where the article belongs to the topic and 0 elsewhere."""
        weight_batches = map(self.compute_weights, sliced(streams, _INFERENCE_BATCH_SIZE))
        return sparse.vstack(
            [apply_thresholds(weights, self.thresholds) for weights in weight_batches], format="csr"
        )

    def to_bytes(self) -> bytes:
        """Return the model as an npz archive. The model id is its hash, so the keys and their order are fixed."""
        model_arrays = arrays.deserialize_arrays(self.topic_model.to_bytes())
        return arrays.serialize_arrays(model_arrays | {"thresholds": self.thresholds})

    @classmethod
    def from_bytes(cls, model_bytes: bytes) -> Self:
        """Return the model for which `to_bytes` gave `model_bytes`."""
        return cls(TopicModel.from_bytes(model_bytes), arrays.deserialize_arrays(model_bytes)["thresholds"])


def compute_thresholds(weights: Array) -> Array:
    """Return each topic's mean plus one standard deviation of `weights`, which is articles × topics."""
    return np.asarray(weights.mean(axis=0, dtype=np.float64) + weights.std(axis=0, dtype=np.float64))


def apply_thresholds(weights: Array, thresholds: Array) -> sparse.csr_array:
    """Return only the `weights` (articles × topics) that exceed their topic's value in `thresholds`."""
    return sparse.csr_array(weights * (weights > thresholds))


def fit_perspective_model(
    term_keys: Sequence[str],
    news_streams: Sequence[str],
    settings: TopicSettings,
    boilerplate_keys: bytes = b"",
) -> PerspectiveModel:
    """Fit topics over `term_keys` on `news_streams`. Their order does not matter, and duplicates count once.

    Raise UserError if the news uses too few of the terms, or uses them in too few articles.
    """
    streams = sorted(set(news_streams))
    keys = sorted(set(term_keys))
    full_vocabulary = TermVocabulary(keys, boilerplate_keys)
    counts = lexicon.count_terms(full_vocabulary, streams) if keys else sparse.csr_array((1, 1))
    used_columns = np.flatnonzero(counts.count_nonzero(axis=0) >= 2)
    counts = counts[:, used_columns]
    rows = np.random.default_rng(settings.seed).permutation(np.flatnonzero(_has_enough_terms(counts)))
    if len(used_columns) < MIN_TERMS or len(rows) < MIN_ARTICLES:
        raise UserError(
            f"The news uses {len(used_columns):,} of the lexicon's {len(keys):,} terms, in {len(rows):,} articles, "
            f"and topics need {MIN_TERMS} terms in {MIN_ARTICLES} articles; give more terms, or collect more news."
        )
    training_counts = counts[rows]
    vocabulary = TermVocabulary(tuple(keys[column] for column in used_columns), boilerplate_keys)
    corpus = TopicCorpus(vocabulary, training_counts, training_counts[:1])
    topic_count = settings.count or min(MAX_DEFAULT_TOPICS, choose_topic_count(len(rows), len(used_columns)))
    topic_model = fit_corpus(
        corpus, settings.model_copy(update={"count": topic_count, "background": 0})
    ).model
    model = PerspectiveModel(topic_model, np.zeros(topic_count))
    weights = np.concatenate(
        [model.compute_weights(batch) for batch in sliced(streams, _INFERENCE_BATCH_SIZE)]
    )
    return replace(model, thresholds=compute_thresholds(weights))


def _has_enough_terms(counts: sparse.csr_array) -> Array:
    return np.asarray(counts.count_nonzero(axis=1) >= _MIN_DISTINCT_TERMS)
