"""Fitting of a topic model: the steps before and after the EM algorithm, which are the same for every engine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pressgauge.analysis import topics
from pressgauge.analysis.topics.corpus import TopicCorpus
from pressgauge.analysis.topics.initialization import initialize_phi
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.perplexity import compute_perplexity
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.arrays import Array
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError

_INFERENCE_BATCH_SIZE = 10_000  # limits the rows of θ in memory
_MAX_SHARE_SAMPLE_ARTICLES = 20_000


@dataclass(frozen=True)
class TopicFitResult:
    """A fitted model, with statistics of the fit."""

    model: TopicModel
    engine_seconds: float
    perplexity: float  # on held-out articles
    # These would be terms without any single article, so they cover training articles no better than new ones.
    common_terms: Sequence[str]


def fit(
    streams: Sequence[str], settings: TopicSettings, outlets: Sequence[str] | None = None
) -> TopicFitResult:
    """Fit a model with `settings` to lemma `streams`. Its topics are sorted largest first, background topics last.

    `outlets` helps to detect boilerplate. Raise UserError if there is too little text for `settings`.
    """
    return fit_corpus(TopicCorpus.from_streams(streams, settings.seed, outlets), settings)


def fit_corpus(corpus: TopicCorpus, settings: TopicSettings) -> TopicFitResult:
    """Fit a model with `settings` to `corpus`.

    Raise UserError if the corpus is too small for the topic count, all topics are background, or a topic is empty.
    """
    topic_count = settings.count or corpus.default_topic_count
    if topic_count > corpus.max_topic_count:
        raise UserError(
            f"This corpus is too small for {topic_count} topics: ask for at most {corpus.max_topic_count}, "
            "or add articles."
        )
    if settings.background >= topic_count:
        raise UserError(
            f"All {topic_count} topics would be background: set topics.background below {topic_count}."
        )
    engine = topics.native_engine if settings.engine == "native" else topics.bigartm
    engine.prepare_engine()
    regularizers = Regularizers.from_settings(settings, corpus.training_counts, topic_count)
    initial_phi = initialize_phi(corpus.training_counts, topic_count, settings.background)
    start_time = time.perf_counter()
    phi = engine.fit_phi(corpus.training_counts, initial_phi, regularizers)
    engine_seconds = time.perf_counter() - start_time

    column_sums = phi.sum(axis=0, dtype=np.float64)
    if not column_sums.all():
        empty_count = topic_count - np.count_nonzero(column_sums)
        raise UserError(
            f"The regularisers emptied {empty_count} of {topic_count} topics: ask for fewer topics, "
            "or bring topics.theta_smoothing, phi_smoothing and decorrelation nearer to zero."
        )
    phi /= column_sums
    shares = compute_mean_theta(
        corpus.training_counts[:_MAX_SHARE_SAMPLE_ARTICLES], phi, regularizers.theta_smoothing
    )
    order = np.lexsort((-shares, regularizers.background_mask))
    phi = phi.take(order, axis=1)
    theta_smoothing = regularizers.theta_smoothing[order]
    model = TopicModel(corpus.vocabulary, phi, shares[order], settings.background, theta_smoothing)
    return TopicFitResult(
        model, engine_seconds, compute_perplexity(corpus.held_out_counts, phi), corpus.common_terms
    )


def compute_mean_theta(counts: sparse.csr_array, phi: Array, theta_smoothing: Array | float = 0) -> Array:
    """Return each topic's mean share of the articles in `counts`, inferred with `phi` and `theta_smoothing`."""
    batches = (
        counts[start : start + _INFERENCE_BATCH_SIZE]
        for start in range(0, counts.shape[0], _INFERENCE_BATCH_SIZE)
    )
    batch_sums = [
        topics.inference.infer_theta(batch, phi, theta_smoothing).sum(axis=0, dtype=np.float64)
        for batch in batches
    ]
    theta_sums = np.sum(batch_sums, axis=0)
    return np.asarray(theta_sums / theta_sums.sum(), np.float32)
