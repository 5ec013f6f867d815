"""Co-occurrence networks of key nouns, with their centralities (equations 23–25) and communities."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy import sparse

from pressgauge.arrays import Array

CENTRALITY_NAMES = ("degree", "closeness", "betweenness")

_SOURCE_NODE_BATCH_SIZE = 128


def count_cooccurrences(vectors: sparse.csr_array) -> sparse.csr_array:
    """Return nouns × nouns: the number of rows of `vectors`, articles or topics, that contain both nouns."""
    presence = vectors.sign()
    upper_triangle = sparse.triu(presence.T @ presence, k=1, format="csr")
    return upper_triangle + upper_triangle.T


def detect_communities(edge_weights: sparse.csr_array, seed: int = 0) -> Sequence[Array]:
    """Return the node indices of each Louvain community of the network `edge_weights`."""
    communities = nx.community.louvain_communities(nx.from_scipy_sparse_array(edge_weights), seed=seed)
    return [np.array(sorted(nodes)) for nodes in communities]


def compute_centralities(edge_weights: sparse.csr_array) -> Array:
    """Return nodes × CENTRALITY_NAMES for the network `edge_weights`, normalized as in networkx.

    As in the paper, a path's length is its number of edges. This is Brandes's algorithm, vectorized over
    source nodes, since networkx takes minutes at the paper's size.
    """
    node_count = edge_weights.shape[0]
    adjacency = edge_weights.sign().astype(np.float64)
    closeness = np.zeros(node_count)
    betweenness = np.zeros(node_count)
    for start in range(0, node_count, _SOURCE_NODE_BATCH_SIZE):
        sources = np.arange(start, min(start + _SOURCE_NODE_BATCH_SIZE, node_count))
        distances, path_counts = _compute_shortest_paths(adjacency, sources)
        reachable_counts = (distances > 0).sum(axis=0)
        distance_sums = distances.clip(0).sum(axis=0)
        closeness[sources] = reachable_counts**2 / np.maximum(distance_sums * (node_count - 1), 1)
        dependencies = np.zeros_like(path_counts)
        for distance in range(distances.max(), 1, -1):
            shares = np.divide(
                1 + dependencies, path_counts, out=np.zeros_like(path_counts), where=distances == distance
            )
            dependencies += (adjacency @ shares) * path_counts * (distances == distance - 1)
        betweenness += dependencies.sum(axis=1)
    degree = adjacency.sum(axis=1) / max(node_count - 1, 1)
    return np.column_stack([degree, closeness, betweenness / max((node_count - 1) * (node_count - 2), 1)])


def _compute_shortest_paths(adjacency: sparse.csr_array, sources: Array) -> tuple[Array, Array]:
    """Return two arrays of nodes × `sources`: the distance (-1 if unreachable) and the number of shortest paths."""
    frontier = (np.arange(adjacency.shape[0])[:, None] == sources).astype(np.float64)
    distances = np.full(frontier.shape, -1)
    path_counts = np.zeros_like(frontier)
    distance = 0
    while frontier.any():
        distances[frontier > 0] = distance
        path_counts += frontier
        frontier = (adjacency @ frontier) * (path_counts == 0)
        distance += 1
    return distances, path_counts
