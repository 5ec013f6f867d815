"""Tests of the coherence metrics and the neighbor matrix."""

import numpy as np
import pytest
from scipy import sparse

from pressgauge.analysis.topics.coherence import compute_diversity, compute_mean_npmi, compute_mean_umass
from pressgauge.analysis.topics.regularizers import build_neighbor_matrix

COUNTS = sparse.csr_array(np.array([[2, 1, 0, 1], [1, 3, 0, 0], [0, 0, 1, 1], [0, 0, 5, 0]], np.float32))


@pytest.mark.parametrize(
    ("term_indices", "expected_npmi", "expected_probability"),
    [([0, 1], 1, 3 / 2), ([0, 2], -1, 1 / 2), ([0, 3], 0, 1)],
)
def test_coherence_of_terms_that_cooccur_always_never_or_by_chance(
    term_indices, expected_npmi, expected_probability
):
    top_terms = np.array([term_indices])
    assert compute_mean_npmi(COUNTS, top_terms) == pytest.approx(expected_npmi, abs=1e-6)
    assert compute_mean_umass(COUNTS, top_terms) == pytest.approx(np.log(expected_probability))


def test_diversity_is_the_share_of_distinct_terms():
    assert compute_diversity(np.array([[0, 1], [1, 2]])) == 0.75


def test_neighbor_matrix_links_only_cooccurring_terms():
    neighbor_matrix = build_neighbor_matrix(sparse.vstack([COUNTS] * 3, format="csr")).toarray()
    np.testing.assert_allclose(neighbor_matrix[:, :2], [[0, 1], [1, 0], [0, 0], [0, 0]], atol=1e-5)
