"""Tests of the native EM engine against BigARTM and against standard EM."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from pressgauge.analysis.topics import bigartm, kernels, native_engine
from pressgauge.analysis.topics.em_schedule import build_offline_schedule
from pressgauge.analysis.topics.inference import infer_theta
from pressgauge.analysis.topics.initialization import initialize_phi
from pressgauge.analysis.topics.perplexity import compute_perplexity
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.config.topics import TopicSettings

NO_REGULARIZATION = {"theta_smoothing": 0, "phi_smoothing": 0, "decorrelation": 0}


def make_regularizers(counts, topic_count, **overrides):
    return Regularizers.from_settings(TopicSettings(**NO_REGULARIZATION | overrides), counts, topic_count)


def compute_max_distance(phi, reference_phi):
    """Return the largest L1 distance between a topic of `phi` and the same topic of `reference_phi`."""
    return np.abs(phi - reference_phi).sum(axis=0).max()


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"theta_smoothing": 0.15},
        {"theta_smoothing": -0.1},
        {"phi_smoothing": 0.1},
        {"phi_smoothing": -0.05},
        {"decorrelation": 15},
        {"coherence": 0.2},
        {"background": 2},
        {
            "background": 2,
            "theta_smoothing": -0.1,
            "phi_smoothing": 0.02,
            "decorrelation": 15,
            "coherence": 0.2,
        },
        {"preset": "paper", "theta_smoothing": 0.15, "decorrelation": 0.5, "coherence": 0.2},
    ],
    ids=str,
)
def test_phi_matches_bigartm_from_the_same_initial_phi(needs_bigartm, em_input_factory, overrides):
    counts, initial_phi = em_input_factory(0, 1100, 19)
    regularizers = make_regularizers(counts, 19, **overrides)
    schedule = build_offline_schedule(1100, 4)
    native_phi = native_engine.fit_phi(counts, initial_phi, regularizers, schedule)
    assert compute_max_distance(native_phi, bigartm.fit_phi(counts, initial_phi, regularizers, 4)) < 2e-4
    unregularized_phi = native_engine.fit_phi(counts, initial_phi, make_regularizers(counts, 19), schedule)
    assert (compute_max_distance(native_phi, unregularized_phi) > 0.01) == bool(overrides)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 1500), st.integers(2, 40))
def test_one_epoch_matches_standard_em(em_input_factory, seed, article_count, topic_count):
    counts, initial_phi = em_input_factory(seed, article_count, topic_count)
    theta = infer_theta(counts, initial_phi).astype(np.float64)
    expected = initial_phi * ((counts.toarray() / (theta @ initial_phi.T)).T @ theta)
    phi = native_engine.fit_phi(
        counts, initial_phi, make_regularizers(counts, topic_count), build_offline_schedule(article_count, 1)
    )
    np.testing.assert_allclose(phi, expected / expected.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("thread_count", [1, 3, 7])
def test_phi_is_bit_identical_for_any_thread_count(em_input_factory, monkeypatch, thread_count):
    counts, initial_phi = em_input_factory(0, 700, 19)
    regularizers = make_regularizers(counts, 19, decorrelation=15, coherence=0.2)
    expected = native_engine.fit_phi(counts, initial_phi, regularizers)
    monkeypatch.setattr(kernels, "THREAD_COUNT", thread_count)
    np.testing.assert_array_equal(native_engine.fit_phi(counts, initial_phi, regularizers), expected)


def test_regularizer_settings_are_independent_of_corpus_size(em_input_factory):
    counts, initial_phi = em_input_factory(0, 300, 7)
    fitted_phis = [
        native_engine.fit_phi(
            corpus_counts,
            initial_phi,
            make_regularizers(corpus_counts, 7, phi_smoothing=0.1, decorrelation=15, coherence=0.2),
            build_offline_schedule(corpus_counts.shape[0], 3),
        )
        for corpus_counts in (counts, sparse.vstack([counts] * 10, format="csr"))
    ]
    assert compute_max_distance(*fitted_phis) < 1e-3


def test_prepare_engine_compiles_every_kernel_signature(em_input_factory):
    counts, initial_phi = em_input_factory(0, 50, 7)
    native_engine.prepare_engine()
    native_engine.fit_phi(counts, initial_phi, make_regularizers(counts, 7, coherence=0.2))
    compiled_kernels = (kernels.update_theta, kernels.accumulate_term_counts, kernels.update_phi)
    assert [len(kernel.signatures) for kernel in compiled_kernels] == [1] * 3


@pytest.mark.parametrize("words_per_article", [6, 200])
def test_online_schedule_has_the_perplexity_of_offline_em(words_per_article):
    rng = np.random.default_rng(0)
    true_topics = rng.dirichlet(np.full(2000, 0.02), 20)
    word_probabilities = rng.dirichlet(np.full(20, 0.05), 2500) @ true_topics
    counts = sparse.csr_array(rng.multinomial(words_per_article, word_probabilities).astype(np.float32))
    training_counts = counts[:2000]
    held_out_counts = counts[2000:]
    initial_phi = initialize_phi(training_counts, 20)
    regularizers = Regularizers.from_settings(TopicSettings(), training_counts, 20)
    online_perplexity, offline_perplexity = (
        compute_perplexity(
            held_out_counts, native_engine.fit_phi(training_counts, initial_phi, regularizers, schedule)
        )
        for schedule in (None, build_offline_schedule(2000, bigartm.EPOCH_COUNT))
    )
    assert online_perplexity < 1.005 * offline_perplexity
