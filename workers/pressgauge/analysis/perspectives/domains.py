"""Ranks topics by their use of a domain's terms, and measures how well a model groups that domain's articles.

A domain is one subject of a perspective, such as insurance within health. The method is from the paper
"R&D Perspective Social Issue Packaging". `--json` prints the result types.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.analysis.perspectives.model import apply_thresholds, compute_thresholds
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.arrays import Array

MAX_DOMAIN_TERMS = 150  # the larger of the paper's two domains has 148 terms
# An article is valid for a domain if its terms occur this often in it. The paper does not state the value.
MIN_TERM_OCCURRENCES = 2


@dataclass(frozen=True)
class TopicTermUsage:
    """Statistics of the occurrences of a domain's terms in one topic's articles."""

    topic_number: int = field(metadata={"alias": "topic"})  # numbered from 1
    article_count: int = field(metadata={"alias": "articles"})
    # The mean number of occurrences per article.
    mean_occurrences: float = field(metadata={"alias": "term_ratio"})
    occurrence_std: float = field(metadata={"alias": "deviation"})  # the standard deviation of that number
    # The share of the articles that have the minimum number of occurrences.
    valid_article_share: float = field(metadata={"alias": "valid_ratio"})


@dataclass(frozen=True)
class DomainEvaluation:
    """The paper's two measures of how well a model separates a domain's articles from the others."""

    # The standard deviation of the topics' valid ratios; higher is better.
    inter_topic_std: float = field(metadata={"alias": "inter_topic"})
    # The mean of the topics' deviations; lower is better.
    intra_topic_std: float = field(metadata={"alias": "intra_topic"})
    topics: list[TopicTermUsage]  # those with articles, by descending term ratio


def select_domain_terms(terms: Sequence[LexiconTerm], document_streams: Sequence[str]) -> list[LexiconTerm]:
    """Return the included `terms` that occur in `document_streams`, by descending keyness.

    A large set of documents uses nearly all terms, so the result is limited to MAX_DOMAIN_TERMS.
    """
    passages = lexicon.split_into_passages(document_streams)
    if not passages:
        return []
    included_terms = [term for term in terms if term.is_included]
    counts = lexicon.count_terms(_build_vocabulary(included_terms), passages)
    shares = counts.count_nonzero(axis=0) / len(passages)
    baseline_shares = np.array([max(term.corpus_share, term.news_share, 1e-4) for term in included_terms])
    used_columns = np.flatnonzero(shares)
    keyness = shares[used_columns] * np.log(shares[used_columns] / baseline_shares[used_columns])
    top_columns = used_columns[np.argsort(-keyness, kind="stable")[:MAX_DOMAIN_TERMS]]
    return [included_terms[column] for column in top_columns]


def count_term_occurrences(
    terms: Sequence[LexiconTerm], news_streams: Sequence[str], boilerplate_keys: bytes = b""
) -> Array:
    """Return the total occurrences of `terms` in each of `news_streams`, outside its boilerplate."""
    counts = lexicon.count_terms(_build_vocabulary(terms, boilerplate_keys), news_streams)
    return np.asarray(counts.sum(axis=1), np.float64)


def compute_general_memberships(model: TopicModel, news_streams: Sequence[str]) -> sparse.csr_array:
    """Return `news_streams` × topics of the general `model`: θ where it exceeds the topic's threshold."""
    theta = model.infer(news_streams)
    return apply_thresholds(theta, compute_thresholds(theta))


def evaluate_topics(
    memberships: sparse.csr_array, occurrence_counts: Array, min_occurrences: int = MIN_TERM_OCCURRENCES
) -> DomainEvaluation:
    """Evaluate `memberships` (articles × topics) against each article's `occurrence_counts` of domain terms.

    An article is valid if it has at least `min_occurrences`.
    """
    columns = memberships.tocsc()
    usages = [
        TopicTermUsage(
            topic_number=topic_number,
            article_count=len(rows),
            mean_occurrences=float(counts.mean()),
            occurrence_std=float(counts.std()),
            valid_article_share=float(np.mean(counts >= min_occurrences)),
        )
        for topic_number, rows in enumerate(np.split(columns.indices, columns.indptr[1:-1]), 1)
        if len(counts := occurrence_counts[rows])
    ]
    return DomainEvaluation(
        inter_topic_std=float(np.std([usage.valid_article_share for usage in usages] or [0])),
        intra_topic_std=float(np.mean([usage.occurrence_std for usage in usages] or [0])),
        topics=sorted(usages, key=lambda usage: -usage.mean_occurrences),
    )


def _build_vocabulary(terms: Sequence[LexiconTerm], boilerplate_keys: bytes = b"") -> TermVocabulary:
    return TermVocabulary([term.key for term in terms], boilerplate_keys)
