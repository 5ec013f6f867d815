"""Merges topics that share social terms into problems, so that suicides in two cities are one problem."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import norm

from pressgauge.analysis.problems import networks
from pressgauge.analysis.problems.clustering import NO_TOPIC, TopicClusters, cluster_vectors
from pressgauge.analysis.problems.datatypes import MIN_SOCIAL_PROBABILITY, ProblemTerm, TermLink
from pressgauge.arrays import Array
from pressgauge.text.language import Part
from pressgauge.text.lemmas import tag_parts_of_speech

MAX_TERMS_PER_KIND = 10  # the kinds are social terms and event terms

# Thresholds on the cosine between a set of articles and its social terms. Below them, it is about an event only.
_MIN_TOPIC_COSINE = 0.22
_MIN_PROBLEM_COSINE = 0.3
_MIN_SINGLE_TOPIC_COSINE = 0.38
# They are scaled down where even the top decile of the articles has low cosines, as in a small corpus.
_TOP_DECILE_COSINE_RANGE = (0.33, 0.4)
_THRESHOLD_SCALE_RANGE = (0.6, 1)

_MIN_MERGE_SIMILARITY = 0.4
_MIN_RELATIVE_WEIGHT = 0.2  # of a listed term, relative to the highest weight of its kind
_NAME_TERM_COUNT = 3
_ARTICLE_COUNT_CUTOFF = 4  # a problem needs more articles than this, however small the corpus


@dataclass(frozen=True, eq=False)
class TopicGroup:
    """The merged topics of one problem."""

    article_rows: Array
    similarities: Array  # each article's cosine with the group's social terms
    topic_count: int
    terms: Sequence[ProblemTerm]  # social terms, then event terms, each by descending weight
    links: Sequence[TermLink]

    @property
    def name(self) -> str:
        return ", ".join([term.term for term in self.terms if term.is_social][:_NAME_TERM_COUNT])


def downweight_proper_nouns(terms: Sequence[str], probabilities: Array, language: str) -> Array:
    """Return `probabilities`, scaled so that a proper noun in `terms` is social only if it is labeled so.

    Names of people and locations belong to an event. A term labeled as social has the probability 1.
    """
    is_proper_noun = np.array(tag_parts_of_speech(terms, language)) == Part.PROPER_NOUN
    return np.where(
        is_proper_noun & (probabilities < 1), probabilities * MIN_SOCIAL_PROBABILITY, probabilities
    )


def group_topics(
    nouns: Sequence[str],
    article_vectors: sparse.csr_array,
    topics: TopicClusters,
    article_count_cutoff: int,
    probabilities: Array,
) -> list[TopicGroup]:
    """Merge `topics`, and return the groups that have more than `article_count_cutoff` articles, largest first.

    `article_vectors` is articles × `nouns`, and `probabilities` is NaN for a noun that was not classified.
    This runs Algorithm 1 again, on the social terms of the topics of any size, starting with the largest.
    """
    if not len(topics.sizes):
        return []
    social_weights = _compute_social_weights(probabilities)
    topic_vectors = topics.membership_matrix @ article_vectors
    social_vectors = topic_vectors.multiply(social_weights).tocsr()
    social_vectors.eliminate_zeros()
    cosines = norm(social_vectors, axis=1) / norm(topic_vectors, axis=1)
    top_decile_cosine = np.quantile(np.repeat(cosines, topics.sizes), 0.9)
    threshold_scale = np.interp(top_decile_cosine, _TOP_DECILE_COSINE_RANGE, _THRESHOLD_SCALE_RANGE)
    topic_order = np.argsort(-topics.sizes, kind="stable")
    topic_order = topic_order[cosines[topic_order] >= threshold_scale * _MIN_TOPIC_COSINE]
    group_by_topic = np.full(len(topics.sizes) + 1, NO_TOPIC)  # NO_TOPIC indexes the extra, last item
    group_by_topic[topic_order] = cluster_vectors(
        _keep_top_terms(social_vectors[topic_order]), _MIN_MERGE_SIMILARITY, MAX_TERMS_PER_KIND
    ).assignments
    groups = []
    for group_index in range(group_by_topic.max() + 1):
        article_rows = np.flatnonzero(group_by_topic[topics.assignments] == group_index)
        topic_count = int(np.count_nonzero(group_by_topic == group_index))
        group_vector = article_vectors[article_rows].sum(axis=0)
        min_cosine = threshold_scale * (_MIN_PROBLEM_COSINE if topic_count > 1 else _MIN_SINGLE_TOPIC_COSINE)
        is_large = len(article_rows) > max(article_count_cutoff, _ARTICLE_COUNT_CUTOFF)
        is_social = np.linalg.norm(group_vector * social_weights) >= min_cosine * np.linalg.norm(group_vector)
        if is_large and is_social:
            groups.append(
                _build_topic_group(nouns, article_vectors, article_rows, topic_count, probabilities)
            )
    return sorted((group for group in groups if group.name), key=lambda group: -len(group.article_rows))


def _compute_social_weights(probabilities: Array) -> Array:
    """Return weights that rise from 0 at a probability of 0.5 to 1 at 1, so uncertain terms count for little."""
    return np.where(probabilities >= MIN_SOCIAL_PROBABILITY, (2 * probabilities - 1) ** 2, 0)


def _keep_top_terms(vectors: sparse.csr_array) -> sparse.csr_array:
    pruned_vectors = vectors.copy()
    for weights in np.split(pruned_vectors.data, pruned_vectors.indptr[1:-1]):
        weights[np.argsort(-weights, kind="stable")[MAX_TERMS_PER_KIND:]] = 0
    pruned_vectors.eliminate_zeros()
    return pruned_vectors


def _build_topic_group(
    nouns: Sequence[str],
    article_vectors: sparse.csr_array,
    article_rows: Array,
    topic_count: int,
    probabilities: Array,
) -> TopicGroup:
    member_vectors = article_vectors[article_rows]
    document_frequencies = member_vectors.sign().sum(axis=0)
    weights = member_vectors.sum(axis=0)
    weights *= document_frequencies >= min(2, len(article_rows))
    event_weights = np.where(probabilities < MIN_SOCIAL_PROBABILITY, 1 - probabilities, 0)
    social_columns = _select_top_columns(weights * _compute_social_weights(probabilities))
    columns = np.concatenate([social_columns, _select_top_columns(weights * event_weights)])
    terms = [
        ProblemTerm(nouns[column], round(float(probabilities[column]), 3), int(document_frequencies[column]))
        for column in columns
    ]
    pairs = sparse.triu(networks.count_cooccurrences(member_vectors[:, columns]), format="coo")
    links = [
        TermLink(terms[source].term, terms[target].term, int(article_count))
        for source, target, article_count in zip(pairs.row, pairs.col, pairs.data, strict=True)
    ]
    social_direction = weights[social_columns] / np.linalg.norm(weights[social_columns])
    similarities = member_vectors[:, social_columns] @ social_direction
    return TopicGroup(article_rows, similarities, topic_count, terms, links)


def _select_top_columns(weights: Array) -> Array:
    columns = np.flatnonzero(weights > _MIN_RELATIVE_WEIGHT * weights.max())
    return columns[np.argsort(-weights[columns], kind="stable")[:MAX_TERMS_PER_KIND]]
