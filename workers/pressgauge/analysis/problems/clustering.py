"""The paper's Algorithm 1: single-pass clustering, in which each article joins the nearest topic or starts one."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pressgauge.arrays import Array

NO_TOPIC = -1

_SparseVector = dict[int, float]  # weight by noun column
_CentroidIndex = dict[int, dict[int, float]]  # the weights of the unit centroids, by noun and then by topic


@dataclass(frozen=True, eq=False)
class TopicClusters:
    """A clustering of articles into topics."""

    assignments: Array  # each article's topic index, or NO_TOPIC
    centroids: sparse.csr_array  # topics × nouns

    @property
    def sizes(self) -> Array:
        """The article count of each topic."""
        return np.bincount(self.assignments[self.assignments != NO_TOPIC], minlength=self.centroids.shape[0])

    @property
    def membership_matrix(self) -> sparse.csr_array:
        """Topics × articles, with 1 where the article is in the topic."""
        rows = np.flatnonzero(self.assignments != NO_TOPIC)
        shape = self.centroids.shape[0], len(self.assignments)
        return sparse.csr_array((np.ones(len(rows)), (self.assignments[rows], rows)), shape=shape)

    def filter_topics(self, mask: Array) -> Self:
        """Return the topics where `mask` is true, renumbered from 0. The articles of the others get NO_TOPIC."""
        new_indices = np.append(np.where(mask, np.cumsum(mask) - 1, NO_TOPIC), NO_TOPIC)
        return type(self)(new_indices[self.assignments], self.centroids[np.flatnonzero(mask)])


def cluster_vectors(
    vectors: sparse.csr_array, min_similarity: float, max_centroid_terms: int, *, move_halfway: bool = False
) -> TopicClusters:
    """Assign each nonzero row of `vectors` to the nearest topic with a cosine above `min_similarity` (ε), or a new one.

    A centroid is the mean of its rows, pruned to its `max_centroid_terms` (α) highest weights.
    With `move_halfway` it moves halfway to each new row instead, as the paper describes it.
    """
    centroids: list[_SparseVector] = []
    topic_sizes: list[int] = []
    centroid_index: _CentroidIndex = defaultdict(dict)
    assignments = np.full(vectors.shape[0], NO_TOPIC)
    row_starts, nouns, weights = vectors.indptr.tolist(), vectors.indices.tolist(), vectors.data.tolist()
    for row in np.flatnonzero(np.diff(row_starts)).tolist():
        row_slice = slice(row_starts[row], row_starts[row + 1])
        vector = dict(zip(nouns[row_slice], weights[row_slice], strict=True))
        topic = _find_nearest_topic(vector, centroid_index, min_similarity)
        if topic == NO_TOPIC:
            topic = len(centroids)
            centroids.append({})
            topic_sizes.append(0)
        assignments[row] = topic
        topic_sizes[topic] += 1
        for noun in centroids[topic]:
            del centroid_index[noun][topic]
        step_size = 1 / (min(topic_sizes[topic], 2) if move_halfway else topic_sizes[topic])
        centroid = centroids[topic] = _move_centroid(centroids[topic], vector, step_size, max_centroid_terms)
        centroid_norm = math.hypot(*centroid.values())
        for noun, weight in centroid.items():
            centroid_index[noun][topic] = weight / centroid_norm
    return TopicClusters(assignments, _build_sparse_matrix(centroids, vectors.shape[1]))


def _find_nearest_topic(vector: _SparseVector, centroid_index: _CentroidIndex, min_similarity: float) -> int:
    """Return the nearest topic, the older one in a tie, or NO_TOPIC if no cosine is above `min_similarity`."""
    dot_products: dict[int, float] = defaultdict(float)
    for noun, weight in vector.items():
        for topic, centroid_weight in centroid_index[noun].items():
            dot_products[topic] += weight * centroid_weight
    max_product = max(dot_products.values(), default=0)
    if max_product <= min_similarity * math.hypot(*vector.values()):
        return NO_TOPIC
    return min(topic for topic, product in dot_products.items() if product == max_product)


def _move_centroid(
    centroid: _SparseVector, vector: _SparseVector, step_size: float, max_terms: int
) -> _SparseVector:
    new_weights = {noun: weight * (1 - step_size) for noun, weight in centroid.items()}
    for noun, weight in vector.items():
        new_weights[noun] = new_weights.get(noun, 0) + weight * step_size
    top_nouns = heapq.nlargest(max_terms, new_weights, key=new_weights.__getitem__)
    return {noun: new_weights[noun] for noun in top_nouns}


def _build_sparse_matrix(rows: list[_SparseVector], column_count: int) -> sparse.csr_array:
    weights = np.array([weight for row in rows for weight in row.values()], dtype=float)
    columns = np.array([noun for row in rows for noun in row], dtype=int)
    row_starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((weights, columns, row_starts), shape=(len(rows), column_count))
