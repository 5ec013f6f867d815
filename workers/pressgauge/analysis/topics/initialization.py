"""Deterministic initialization of φ.

EM converges to a local optimum, so a random initialization gives different topics each time. Here each key term
gives a candidate centroid, made of the articles in which it is prominent. The candidates that together cover the
corpus best are selected greedily, and k-means refines them.
"""

import heapq

import numpy as np
from scipy import sparse

from pressgauge.arrays import Array

_MAX_SAMPLE_ARTICLES = 30_000
_MAX_KEY_TERMS = 30  # that represent an article or a centroid
_CANDIDATE_CENTROID_COUNT = 2000
_KMEANS_ITERATIONS = 3
_SIMILARITY_BATCH_SIZE = 2000
_MIN_SIMILARITY = 0.05
# This share of each topic is the corpus's term distribution, so that EM can assign any term to any topic.
_CORPUS_FREQUENCY_SHARE = 0.3


def initialize_phi(counts: sparse.csr_array, topic_count: int, background_count: int = 0) -> Array:
    """Return an initial φ (terms × `topic_count`, float32) whose last `background_count` topics are background.

    The rows of `counts` (articles × terms) must be in random order, because the first ones are used as a sample.
    """
    sample_counts = counts[:_MAX_SAMPLE_ARTICLES]
    articles = _select_key_terms(_compute_tf_idf(sample_counts))
    subject_count = topic_count - background_count
    candidate_count = max(_CANDIDATE_CENTROID_COUNT, 2 * subject_count)
    prominent_terms = np.argsort(-articles.power(2).sum(axis=0), kind="stable")[:candidate_count]
    candidates = _select_key_terms(articles.T.tocsr()[prominent_terms] @ articles)
    centroids = candidates[
        _select_initial_centroids(_compute_similarities(articles, candidates), subject_count)
    ]
    for _ in range(_KMEANS_ITERATIONS):
        centroids = _select_key_terms(_assign_clusters(articles, centroids) @ articles)
    phi = np.zeros((counts.shape[1], topic_count), np.float32)
    phi[:, :subject_count] = (_assign_clusters(articles, centroids) @ sample_counts).T.toarray()
    # Each background topic gets different articles: topics that start equal stay equal.
    for topic in range(subject_count, topic_count):
        phi[:, topic] = sample_counts[topic - subject_count :: background_count].sum(axis=0)
    term_frequencies = counts.sum(axis=0) + 1
    phi *= (1 - _CORPUS_FREQUENCY_SHARE) / np.maximum(phi.sum(axis=0), 1)
    phi += _CORPUS_FREQUENCY_SHARE * (term_frequencies / term_frequencies.sum())[:, None]
    phi /= phi.sum(axis=0, dtype=np.float64)
    return phi


def _compute_tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    document_frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log1p(counts.shape[0] / np.maximum(document_frequencies, 1)).astype(np.float32)
    tf_idf = counts.log1p()
    tf_idf.data *= idf[counts.indices]
    return tf_idf


def _select_key_terms(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return `matrix` with only the largest entries of each row, normalized to unit length."""
    matrix = matrix.copy()
    for values in np.split(matrix.data, matrix.indptr[1:-1]):
        if len(values) > _MAX_KEY_TERMS:
            values[values.argpartition(-_MAX_KEY_TERMS)[:-_MAX_KEY_TERMS]] = 0
    matrix.eliminate_zeros()
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def _compute_similarities(articles: sparse.csr_array, candidates: sparse.csr_array) -> sparse.csr_array:
    """Return candidates × articles: cosine similarities, without those below `_MIN_SIMILARITY`."""
    blocks = []
    for start in range(0, articles.shape[0], _SIMILARITY_BATCH_SIZE):
        block = candidates @ articles[start : start + _SIMILARITY_BATCH_SIZE].T
        block.data[block.data < _MIN_SIMILARITY] = 0
        block.eliminate_zeros()
        blocks.append(block)
    return sparse.hstack(blocks, format="csr")


def _select_initial_centroids(similarities: sparse.csr_array, centroid_count: int) -> list[int]:
    """Return `centroid_count` row indices of `similarities` (candidates × articles), by greedy facility location.

    A candidate's gain can only decrease, so most gains need not be recomputed.
    """
    coverage = np.zeros(similarities.shape[1], np.float32)
    heap = sorted((-gain, candidate) for candidate, gain in enumerate(similarities.sum(axis=1).tolist()))
    selected_candidates: list[int] = []
    while len(selected_candidates) < centroid_count:
        _, candidate = heapq.heappop(heap)
        entries = slice(*similarities.indptr[candidate : candidate + 2])
        article_indices = similarities.indices[entries]
        gains = np.maximum(similarities.data[entries] - coverage[article_indices], 0)
        if heap and (negated_gain := -float(gains.sum())) > heap[0][0]:
            heapq.heappush(heap, (negated_gain, candidate))
        else:
            coverage[article_indices] += gains
            selected_candidates.append(candidate)
    return selected_candidates


def _assign_clusters(articles: sparse.csr_array, centroids: sparse.csr_array) -> sparse.csr_array:
    """Return centroids × articles: 1 for each article's nearest centroid. A centroid keeps its nearest article."""
    similarities = (articles @ centroids.T).toarray()
    cluster_ids = similarities.argmax(axis=1)
    cluster_ids[similarities.argmax(axis=0)] = np.arange(centroids.shape[0])
    members = np.flatnonzero(similarities.any(axis=1))
    return sparse.csr_array(
        (np.ones(len(members), np.float32), (cluster_ids[members], members)), similarities.T.shape
    )
