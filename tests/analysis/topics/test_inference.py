"""Tests of the inference of θ under a fixed φ."""

import multiprocessing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from pressgauge.analysis.topics import bigartm
from pressgauge.analysis.topics.em_schedule import DOCUMENT_PASS_COUNT
from pressgauge.analysis.topics.inference import infer_theta
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.config.topics import TopicSettings


@pytest.mark.parametrize("smoothing", [0, 0.15, -0.1])
def test_theta_matches_bigartm_transform(needs_bigartm, em_input_factory, smoothing):
    counts, phi = em_input_factory(0, 300, 13)
    regularizers = Regularizers.from_settings(
        TopicSettings(theta_smoothing=smoothing, background=1), counts, 13
    )
    dense_format = bigartm.load_bigartm().wrapper.constants.ThetaMatrixType_Dense
    with bigartm.open_artm_model(phi, regularizers) as artm_model:
        batch_ids = bigartm.add_batches(artm_model, counts, 2)
        metadata, bigartm_theta = artm_model.master.transform(
            batch_filenames=batch_ids, theta_matrix_type=dense_format
        )
    native_theta = infer_theta(counts, phi, regularizers.theta_smoothing)
    np.testing.assert_allclose(native_theta, bigartm_theta[np.argsort(metadata.item_id)], atol=1e-5)


@pytest.mark.parametrize("smoothing", [-5, 5])
def test_smoothing_neither_removes_all_topics_nor_adds_any_to_an_empty_article(em_input_factory, smoothing):
    counts = sparse.csr_array(([1.0], ([0], [7])), shape=(2, 80))
    np.testing.assert_allclose(
        infer_theta(counts, em_input_factory(0, 1, 13)[1], smoothing).sum(axis=1), [1, 0], atol=1e-6
    )


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 300), st.integers(2, 40))
def test_theta_matches_standard_em_and_is_independent_of_the_batch(
    em_input_factory, seed, article_count, topic_count
):
    counts, phi = em_input_factory(seed, article_count, topic_count)
    expected = np.full((article_count, topic_count), 1 / topic_count)
    for _ in range(DOCUMENT_PASS_COUNT):
        expected *= counts.toarray() / (expected @ phi.T) @ phi
        expected /= expected.sum(axis=1, keepdims=True)
    theta = infer_theta(counts, phi)
    np.testing.assert_allclose(theta, expected, atol=1e-5)
    np.testing.assert_array_equal(infer_theta(counts[[article_count - 1]], phi), theta[-1:])


def test_inference_works_in_a_process_forked_after_use(em_input_factory):
    counts, phi = em_input_factory(0, 300, 5)
    theta = infer_theta(counts, phi)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(infer_theta, (counts, phi)).get(60), theta)
