"""The 52 features of each key noun: 24 temporal, 10 of sentiment and 18 of network centrality.

They are computed only from the articles that are in a topic.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pressgauge.analysis.problems import networks
from pressgauge.analysis.problems.clustering import NO_TOPIC, TopicClusters
from pressgauge.analysis.problems.networks import CENTRALITY_NAMES
from pressgauge.analysis.problems.noun_counts import NounCounts
from pressgauge.analysis.problems.sentiment_lexicon import SENTIMENT_PARTS_OF_SPEECH, SentimentLexicon
from pressgauge.arrays import Array

_MOMENT_NAMES = ("mean", "variance", "skewness")
_WEIGHT_NAMES = ("df", "tf", "title", "idf")

TEMPORAL_FEATURE_NAMES = [
    f"{level}_{weight}_{moment}"
    for level in ("news", "topic")
    for weight in _WEIGHT_NAMES
    for moment in _MOMENT_NAMES
]
SENTIMENT_FEATURE_NAMES = [
    *(f"{part_of_speech}_sentiment" for part_of_speech in (*SENTIMENT_PARTS_OF_SPEECH, "noun")),
    *(f"{level}_sentiment_{moment}" for level in ("news", "topic") for moment in _MOMENT_NAMES),
]
NETWORK_FEATURE_NAMES = [
    *(f"{network}_{centrality}" for network in ("co_news", "co_topic") for centrality in CENTRALITY_NAMES),
    *(f"in_topic_{centrality}_{moment}" for centrality in CENTRALITY_NAMES for moment in _MOMENT_NAMES),
    *(f"in_community_{centrality}" for centrality in CENTRALITY_NAMES),
]
FEATURE_NAMES = [*TEMPORAL_FEATURE_NAMES, *SENTIMENT_FEATURE_NAMES, *NETWORK_FEATURE_NAMES]
# The paper adds one group of features at a time.
FEATURE_SETS = {
    "F1": range(len(TEMPORAL_FEATURE_NAMES)),
    "F1+F2": range(len(TEMPORAL_FEATURE_NAMES) + len(SENTIMENT_FEATURE_NAMES)),
    "F1+F2+F3": range(len(FEATURE_NAMES)),
}


@dataclass(frozen=True, eq=False)
class TermFeatureTable:
    """The key nouns to classify, and their features."""

    terms: Sequence[str]
    features: Array  # terms × feature_names

    @property
    def feature_names(self) -> Sequence[str]:
        return FEATURE_NAMES

    @property
    def feature_sets(self) -> Mapping[str, list[int]]:
        """The column indices of each feature set that the paper compares."""
        return {name: list(columns) for name, columns in FEATURE_SETS.items()}


def get_key_noun_columns(topics: TopicClusters) -> Array:
    """Return the sorted columns of the nouns in any centroid of `topics`. These are the nouns to classify."""
    return np.unique(topics.centroids.indices)


def compute_term_features(
    noun_counts: NounCounts, key_nouns: sparse.csr_array, topics: TopicClusters, lexicon: SentimentLexicon
) -> TermFeatureTable:
    """Return all features of the nouns in the centroids of `topics`.

    `key_nouns` is articles × nouns, as `noun_counts` selects them. `lexicon` gives the nouns their sentiment.
    """
    columns = get_key_noun_columns(topics)
    if not len(columns):
        return TermFeatureTable([], np.zeros((0, len(FEATURE_NAMES))))
    rows = np.flatnonzero(topics.assignments != NO_TOPIC)
    terms = [noun_counts.nouns[column] for column in columns]
    assignments = topics.assignments[rows]
    counts = noun_counts.counts[rows][:, columns]
    in_title = noun_counts.in_title[rows][:, columns]
    feature_blocks = [
        compute_temporal_features(counts, in_title, noun_counts.time_steps[rows], assignments),
        lexicon.score_nouns(terms),
        compute_sentiment_features(counts, noun_counts.sentiment[rows], assignments),
        compute_network_features(key_nouns[rows][:, columns], topics.centroids[:, columns], assignments),
    ]
    return TermFeatureTable(terms, np.hstack(feature_blocks))


def compute_temporal_features(
    counts: sparse.csr_array, in_title: sparse.csr_array, time_steps: Array, assignments: Array
) -> Array:
    """Return nouns × TEMPORAL_FEATURE_NAMES: the moments of equations 9–16 over the time steps that have articles.

    `counts` and `in_title` are articles × nouns; `time_steps` and `assignments` give each article's step and topic.
    In a time step where a noun is absent, all its weights are 0.
    """
    noun_count = counts.shape[1]
    presence = counts.sign()
    articles_by_step = _build_membership_matrix(time_steps)
    # A pair is one topic in one time step.
    pairs, pair_indices = np.unique(np.column_stack([time_steps, assignments]), axis=0, return_inverse=True)
    pair_presence = (_build_membership_matrix(pair_indices) @ presence).sign()
    pairs_by_step = _build_membership_matrix(pairs[:, 0])
    article_counts = (articles_by_step @ presence).toarray()
    topic_counts = (pairs_by_step @ pair_presence).toarray()
    nonempty_article_counts = (articles_by_step @ np.sign(presence.sum(axis=1)))[:, None]
    nonempty_topic_counts = (pairs_by_step @ np.sign(pair_presence.sum(axis=1)))[:, None]
    term_frequencies = _divide_or_zero((articles_by_step @ counts).toarray(), article_counts)
    title_counts = (articles_by_step @ in_title).toarray()
    title_weights = _divide_or_zero(article_counts + title_counts, nonempty_article_counts)
    weight_matrices = [  # time steps × nouns
        _divide_or_zero(article_counts, nonempty_article_counts),
        term_frequencies,
        title_weights,
        _compute_idf(articles_by_step.sum(axis=1), article_counts),
        _divide_or_zero(topic_counts, nonempty_topic_counts),
        _divide_or_zero(term_frequencies, topic_counts),
        _divide_or_zero(title_weights, topic_counts),
        _compute_idf(pairs_by_step.sum(axis=1), topic_counts),
    ]
    noun_columns = np.tile(np.arange(noun_count), len(article_counts))
    return np.hstack(
        [compute_moments(noun_columns, matrix.ravel(), noun_count) for matrix in weight_matrices]
    )


def compute_sentiment_features(counts: sparse.csr_array, article_scores: Array, assignments: Array) -> Array:
    """Return nouns × 6: the moments of sentiment over a noun's articles, then over their topics (equations 19–22).

    `counts` is articles × nouns; `article_scores` and `assignments` give each article's sentiment and topic.
    """
    articles_by_topic = _build_membership_matrix(assignments)
    topic_scores = articles_by_topic @ article_scores / articles_by_topic.sum(axis=1)
    levels = [(counts.nonzero(), article_scores), ((articles_by_topic @ counts).nonzero(), topic_scores)]
    return np.hstack(
        [compute_moments(columns, scores[rows], counts.shape[1]) for (rows, columns), scores in levels]
    )


def compute_network_features(
    key_nouns: sparse.csr_array, centroids: sparse.csr_array, assignments: Array
) -> Array:
    """Return nouns × NETWORK_FEATURE_NAMES. `assignments` gives each article's topic.

    Two nouns are linked by the articles that have both among their `key_nouns`, or by the `centroids` that have both.
    """
    noun_count = key_nouns.shape[1]
    co_topic_network = networks.count_cooccurrences(centroids)
    article_rows_by_topic = _list_columns_by_row(_build_membership_matrix(assignments))
    topic_centralities = np.vstack(
        [
            networks.compute_centralities(networks.count_cooccurrences(key_nouns[rows][:, columns]))
            for rows, columns in zip(article_rows_by_topic, _list_columns_by_row(centroids), strict=True)
        ]
    )
    community_centralities = np.zeros((noun_count, len(CENTRALITY_NAMES)))
    for nodes in networks.detect_communities(co_topic_network):
        community_centralities[nodes] = networks.compute_centralities(co_topic_network[nodes][:, nodes])
    return np.hstack(
        [
            networks.compute_centralities(networks.count_cooccurrences(key_nouns)),
            networks.compute_centralities(co_topic_network),
            *(compute_moments(centroids.indices, values, noun_count) for values in topic_centralities.T),
            community_centralities,
        ]
    )


def compute_moments(group_indices: Array, values: Array, group_count: int) -> Array:
    """Return `group_count` × (mean, sample variance, |sample skewness|) of `values`, grouped by `group_indices`.

    The variance is 0 for fewer than two values, and the skewness for fewer than three.
    """
    sizes = np.bincount(group_indices, minlength=group_count)
    means = _divide_or_zero(np.bincount(group_indices, values, group_count), sizes)
    deviations = values - means[group_indices]
    deviations[np.abs(deviations) <= 1e-12 * np.abs(values)] = 0  # rounding errors would show as skewness
    variances = _divide_or_zero(np.bincount(group_indices, deviations**2, group_count), sizes - 1)
    cube_sums = np.bincount(group_indices, deviations**3, group_count)
    skewness = _divide_or_zero(sizes * cube_sums, (sizes - 1) * (sizes - 2) * variances**1.5)
    return np.column_stack([means, variances, np.abs(skewness)])


def _build_membership_matrix(labels: Array) -> sparse.csr_array:
    """Return distinct labels × items, with 1 where the item has the label."""
    _, rows = np.unique(labels, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))))


def _list_columns_by_row(matrix: sparse.csr_array) -> list[Array]:
    return np.split(matrix.indices, matrix.indptr[1:-1])


def _divide_or_zero(numerator: Array, denominator: Array) -> Array:
    shape = np.broadcast(numerator, denominator).shape
    return np.divide(numerator, denominator, out=np.zeros(shape), where=denominator > 0)


def _compute_idf(document_counts: Array, document_frequencies: Array) -> Array:
    return np.log(np.maximum(_divide_or_zero(document_counts[:, None], document_frequencies), 1))
