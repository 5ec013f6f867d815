"""Clustering articles into topics, merging topics into problems, and classifying trends."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pressgauge.analysis.problems import grouping, trend
from pressgauge.analysis.problems.clustering import TopicClusters, cluster_vectors


def build_matrix(rows):
    return sparse.csr_array(np.array(rows, dtype=float))


def test_clustering_matches_a_worked_example():
    # The cosines with the first topic are 0.8, 0 and 0.89; the last row has no key noun.
    vectors = build_matrix([[4, 3, 0], [2, 0, 0], [0, 0, 5], [9, 0, 0], [0, 0, 0]])
    topics = cluster_vectors(vectors, 0.3, 20)
    assert topics.assignments.tolist() == [0, 0, 1, 0, -1]
    assert topics.centroids.toarray() == pytest.approx(np.array([[5, 1, 0], [0, 0, 5]]))
    halfway_topics = cluster_vectors(vectors, 0.3, 20, move_halfway=True)
    assert halfway_topics.centroids.toarray()[0] == pytest.approx([6, 0.75, 0])
    assert cluster_vectors(vectors, 0.85, 20).assignments.tolist() == [0, 1, 2, 1, -1]
    assert topics.filter_topics(topics.sizes < 2).assignments.tolist() == [-1, -1, 0, -1, -1]


@given(st.integers(0, 10**6), st.floats(0.1, 0.9), st.integers(1, 6))
def test_clustering_matches_a_direct_implementation_of_algorithm_1(seed, min_similarity, max_terms):
    rng = np.random.default_rng(seed)
    rows = rng.random((30, 8)) * (rng.random((30, 8)) < 0.4)
    rows = rows[np.count_nonzero(rows, axis=1) > 1]
    centroids = []
    expected_assignments = []
    for row in rows:
        cosines = [centroid @ row / np.linalg.norm(centroid) / np.linalg.norm(row) for centroid in centroids]
        if max(cosines, default=0) > min_similarity:
            topic = int(np.argmax(np.round(cosines, 12)))
            centroids[topic] = (centroids[topic] + row) / 2
        else:
            topic = len(centroids)
            centroids.append(row.copy())
        centroids[topic][np.argsort(-centroids[topic])[max_terms:]] = 0
        expected_assignments.append(topic)
    topics = cluster_vectors(build_matrix(rows), min_similarity, max_terms, move_halfway=True)
    assert topics.assignments.tolist() == expected_assignments
    assert topics.centroids.toarray() == pytest.approx(np.array(centroids))


def test_topics_that_share_a_social_term_are_merged_and_an_event_topic_is_dropped():
    nouns = ["suicide", "daegu", "suwon", "parade"]
    probabilities = np.array([1, 0, 0.1, 0.2])
    vectors = build_matrix([[1, 2, 0, 0]] * 3 + [[1, 0, 2, 0]] * 2 + [[0.1, 0, 0, 3]] * 4)
    topics = TopicClusters(np.repeat([0, 1, 2], [3, 2, 4]), vectors[[0, 3, 5]])
    (group,) = grouping.group_topics(nouns, vectors, topics, 2, probabilities)
    assert (group.name, group.topic_count, group.article_rows.tolist()) == ("suicide", 2, [0, 1, 2, 3, 4])
    assert [(term.term, term.article_count) for term in group.terms] == [
        ("suicide", 5),
        ("daegu", 3),
        ("suwon", 2),
    ]
    assert {(link.target, link.article_count) for link in group.links} == {("daegu", 3), ("suwon", 2)}
    assert grouping.group_topics(nouns, vectors, topics, 5, probabilities) == []


def test_a_proper_noun_is_social_only_if_labeled():
    terms = ["daegu", "suwon", "poverty"]
    probabilities = grouping.downweight_proper_nouns(terms, np.array([0.9, 1, 0.9]), "en")
    assert (probabilities >= 0.5).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("earlier_count", "recent_count", "expected"),
    [(10, 20, "rising"), (40, 1, "falling"), (30, 10, "steady"), (0, 2, "steady"), (0, 0, None)],
)
def test_a_trend_requires_a_significant_change_of_share(earlier_count, recent_count, expected):
    first_day, last_day = date(2024, 3, 1), date(2024, 3, 2)
    window = trend.find_recent_window([first_day] * 300 + [last_day] * 100)
    assert window == (last_day, 0.25)
    assert trend.classify_trend({first_day: earlier_count, last_day: recent_count}, *window) == expected
    single_day_window = trend.find_recent_window([first_day] * 9)
    assert trend.classify_trend({first_day: earlier_count}, *single_day_window) is None
