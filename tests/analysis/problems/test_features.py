"""All 52 features, compared with the paper's equations implemented with sets, SciPy's statistics and networkx."""

from itertools import combinations
from math import log
from statistics import fmean, variance

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from pressgauge.analysis.problems import features, networks
from pressgauge.analysis.problems.clustering import cluster_vectors
from pressgauge.analysis.problems.noun_counts import NounCounts
from pressgauge.analysis.problems.sentiment_lexicon import SentimentLexicon


def compute_expected_moments(values):
    sample_variance = variance(values) if len(values) > 1 else 0
    has_skewness = len(values) > 2 and sample_variance > 1e-20
    return [fmean(values), sample_variance, abs(stats.skew(values, bias=False)) if has_skewness else 0]


def compute_expected_centralities(graph, node):
    degree = nx.degree_centrality(graph)[node] if len(graph) > 1 else 0
    return [degree, nx.closeness_centrality(graph, node), nx.betweenness_centrality(graph)[node]]


def build_cooccurrence_graph(nodes, noun_sets):
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(pair for noun_set in noun_sets for pair in combinations(noun_set & set(nodes), 2))
    return graph


def compute_expected_weights(noun, step_rows, noun_counts, topic_by_row, nouns):
    """Return equations 9–16 for `noun` in the time step whose articles are `step_rows`."""
    counts = noun_counts.counts
    noun_rows = [row for row in step_rows if counts[row, noun]]
    if not noun_rows:
        return [0] * 8
    nonempty_rows = [row for row in step_rows if any(counts[row, column] for column in nouns)]
    noun_topic_count, nonempty_topic_count, step_topic_count = (
        len({topic_by_row[row] for row in rows}) for rows in (noun_rows, nonempty_rows, step_rows)
    )
    term_frequency = sum(counts[row, noun] for row in noun_rows) / len(noun_rows)
    title_weight = sum(2 if noun_counts.in_title[row, noun] else 1 for row in noun_rows) / len(nonempty_rows)
    return [
        len(noun_rows) / len(nonempty_rows),
        term_frequency,
        title_weight,
        log(len(step_rows) / len(noun_rows)),
        noun_topic_count / nonempty_topic_count,
        term_frequency / noun_topic_count,
        title_weight / noun_topic_count,
        log(step_topic_count / noun_topic_count),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_every_feature_matches_its_equation(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 5, (48, 16)) * (rng.random((48, 16)) < 0.2)
    in_title = (counts > 0) & (rng.random(counts.shape) < 0.3)
    words = ["abuse", *(f"noun{number}" for number in range(15))]
    time_steps = np.repeat(range(4), 12)
    sentiment = rng.uniform(-1, 1, 48)
    matrices = (sparse.csr_array(matrix.astype(float)) for matrix in (counts, in_title))
    noun_counts = NounCounts(words, *matrices, time_steps, sentiment)
    key_nouns = noun_counts.select_key_nouns(3)
    topics = cluster_vectors(key_nouns, 0.3, 5)
    topics = topics.filter_topics(topics.sizes > 2)
    lexicon = SentimentLexicon(
        "en", {"abuse": {"verb": -0.6}, "abusively": {"adverb": -0.3}, "abusive": {"adjective": -0.9}}
    )
    table = features.compute_term_features(noun_counts, key_nouns, topics, lexicon)

    topic_by_row = {row: topic for row, topic in enumerate(topics.assignments) if topic >= 0}
    centroids = [set(np.flatnonzero(row)) for row in topics.centroids.toarray()]
    key_nouns_by_row = {row: set(np.flatnonzero(key_nouns.toarray()[row])) for row in topic_by_row}
    rows_by_topic = [
        [row for row in topic_by_row if topic_by_row[row] == topic] for topic in range(len(centroids))
    ]
    rows_by_step = [[row for row in topic_by_row if time_steps[row] == step] for step in range(4)]
    nouns = sorted(set().union(*centroids))
    co_news_graph = build_cooccurrence_graph(nouns, key_nouns_by_row.values())
    co_topic_graph = build_cooccurrence_graph(nouns, centroids)
    topic_graphs = [
        build_cooccurrence_graph(centroid, [key_nouns_by_row[row] for row in rows])
        for centroid, rows in zip(centroids, rows_by_topic, strict=True)
    ]
    communities = networks.detect_communities(networks.count_cooccurrences(topics.centroids[:, nouns]))
    assert table.terms == [words[noun] for noun in nouns]
    assert len(topic_by_row) < 48
    assert len(communities) > 1
    dense_counts = NounCounts(words, counts.astype(float), in_title, time_steps, sentiment)
    for index, noun in enumerate(nouns):
        step_weights = [
            compute_expected_weights(noun, rows, dense_counts, topic_by_row, nouns)
            for rows in rows_by_step
            if rows
        ]
        weight_series = [list(map(float, series)) for series in zip(*step_weights, strict=True)]
        noun_rows = [row for row in topic_by_row if counts[row, noun]]
        noun_topics = {topic_by_row[row] for row in noun_rows}
        topic_centralities = [
            compute_expected_centralities(graph, noun) for graph in topic_graphs if noun in graph
        ]
        centrality_series = zip(*topic_centralities, strict=True)
        (community,) = (nodes for nodes in communities if index in nodes)
        expected = [
            *(moment for series in weight_series for moment in compute_expected_moments(series)),
            *([-0.6, -0.3, -0.9, -0.6] if noun == 0 else [0] * 4),
            *compute_expected_moments(sentiment[noun_rows].tolist()),
            *compute_expected_moments([fmean(sentiment[rows_by_topic[topic]]) for topic in noun_topics]),
            *compute_expected_centralities(co_news_graph, noun),
            *compute_expected_centralities(co_topic_graph, noun),
            *(moment for series in centrality_series for moment in compute_expected_moments(series)),
            *compute_expected_centralities(co_topic_graph.subgraph(nouns[node] for node in community), noun),
        ]
        assert dict(zip(table.feature_names, table.features[index], strict=True)) == pytest.approx(
            dict(zip(table.feature_names, expected, strict=True)), abs=1e-7
        )
    assert [len(columns) for columns in table.feature_sets.values()] == [24, 34, 52]
    assert len(set(table.feature_names)) == 52


@given(st.integers(2, 25), st.floats(0, 0.5), st.integers(0, 1000))
def test_centralities_match_networkx(node_count, density, seed):
    graph = nx.gnp_random_graph(node_count, density, seed)
    centralities = [
        nx.degree_centrality(graph),
        nx.closeness_centrality(graph),
        nx.betweenness_centrality(graph),
    ]
    expected = np.array([[centrality[node] for centrality in centralities] for node in graph])
    assert networks.compute_centralities(3 * nx.to_scipy_sparse_array(graph)) == pytest.approx(expected)


def test_betweenness_is_summed_over_batches_of_source_nodes():
    graph = nx.gnp_random_graph(140, 0.03, 1)
    betweenness = networks.compute_centralities(nx.to_scipy_sparse_array(graph))[:, 2]
    assert betweenness == pytest.approx(list(nx.betweenness_centrality(graph).values()))


def test_louvain_separates_two_cliques():
    communities = networks.detect_communities(nx.to_scipy_sparse_array(nx.barbell_graph(4, 0)))
    assert sorted(nodes.tolist() for nodes in communities) == [[0, 1, 2, 3], [4, 5, 6, 7]]
