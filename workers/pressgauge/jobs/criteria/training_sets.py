"""Loads a scoring version's training data: articles' engagement counters and users' labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from pressgauge.analysis.m4a import engagement
from pressgauge.analysis.m4a.fine_tuning import TrainingExamples
from pressgauge.analysis.m4a.scorer_builder import TrainingSet
from pressgauge.config.criteria import EngagementCounter
from pressgauge.config.settings import Settings
from pressgauge.jobs.preprocessing.evidence import EvidenceReader, compute_text_key
from pressgauge.store import articles, bounded_counts, labels, reprints
from pressgauge.store.articles import ArticleEngagement
from pressgauge.store.database import Database
from pressgauge.store.labels import Label

MIN_ENGAGEMENT_ARTICLES = 100
MAX_ENGAGEMENT_ARTICLES = 20_000  # the newest


def load_training_sets(reader: EvidenceReader, settings: Settings) -> Iterator[TrainingSet]:
    """Yield the training sets for the scores in `settings`: those from counters first, then those from labels."""
    for name, criterion in settings.criteria.items():
        if criterion.counters and (
            examples := _build_engagement_examples(reader, settings, criterion.counters)
        ):
            yield TrainingSet(name, "counters", examples)
    for name in settings.score_names:
        stored_labels = labels.load_labels(reader.database, name)
        if examples := build_label_examples(reader, stored_labels):
            is_interactive = sum(bool(label.document_id) for label in stored_labels) > len(stored_labels) / 2
            yield TrainingSet(name, "labels", examples, is_interactive)


def build_label_examples(
    reader: EvidenceReader, article_labels: Sequence[Label], *, save_vectors: bool = True
) -> list[TrainingExamples]:
    """Return the examples of `article_labels`, one entry for each language, omitting "cannot tell".

    `save_vectors` stores the sentence vectors of their texts.
    """
    definite_labels = [label for label in article_labels if label.target is not None]
    targets = np.array([label.target for label in definite_labels])
    text_keys = np.array(
        [compute_text_key(label.article.title, label.article.text) for label in definite_labels]
    )
    evidence_groups = reader.compute_evidence(
        [label.article for label in definite_labels], save_vectors=save_vectors
    )
    return [TrainingExamples(evidence, targets[rows], text_keys[rows]) for rows, evidence in evidence_groups]


def _build_engagement_examples(
    reader: EvidenceReader, settings: Settings, counters: Sequence[EngagementCounter]
) -> list[TrainingExamples]:
    database = reader.database
    targets = {}
    if audience_counters := [counter for counter in counters if counter != "reprints"]:
        recent_articles = articles.load_recent_engagement(database, MAX_ENGAGEMENT_ARTICLES)
        targets = compute_engagement_targets(recent_articles, settings, audience_counters)
    # Reprints are only a fallback: they are the weaker signal, and cover every article, so they would dominate.
    if (
        len(targets) < MIN_ENGAGEMENT_ARTICLES
        and "reprints" in counters
        and reprints.count_reprints(database, MIN_ENGAGEMENT_ARTICLES) == MIN_ENGAGEMENT_ARTICLES
    ):
        recent_articles = articles.load_recent_engagement(database, MAX_ENGAGEMENT_ARTICLES, by_reprints=True)
        targets = compute_engagement_targets(recent_articles, settings, ["reprints"])
    if len(targets) < MIN_ENGAGEMENT_ARTICLES:
        return []
    return [
        TrainingExamples(
            evidence,
            np.array([targets[article.id] for article in language_articles]),
            np.array([compute_text_key(article.title, article.lead) for article in language_articles]),
        )
        for language_articles, evidence in reader.load_evidence(list(targets))
    ]


def compute_engagement_targets(
    engagement_rows: Sequence[ArticleEngagement], settings: Settings, counters: Sequence[EngagementCounter]
) -> dict[str, float]:
    """Return training targets by article id, from the ranks of the `counters` in `engagement_rows`.

    An article whose counters cannot be compared with other articles' is omitted.
    """
    outlets = np.array([settings.outlets.get_outlet(article.source) for article in engagement_rows])
    timestamps = np.array(
        [article.published_at.timestamp() if article.published_at else np.nan for article in engagement_rows]
    )
    ranks = np.array(
        [
            engagement.compute_engagement_ranks(
                np.array([_get_counter_value(article, counter) for article in engagement_rows], np.float64),
                outlets,
                timestamps,
            )
            for counter in counters
        ]
    )
    targets = engagement.convert_ranks_to_targets(ranks)
    return {
        article.id: target
        for article, target in zip(engagement_rows, targets, strict=True)
        if target is not None
    }


def _get_counter_value(article: ArticleEngagement, counter: EngagementCounter) -> int | None:
    return {
        "views": article.views,
        "comments": article.comments,
        "shares": article.shares,
        "reprints": article.reprints,
    }[counter]


def compute_engagement_size_buckets(database: Database, settings: Settings) -> list[int]:
    """Return the state of the counters for the input fingerprint.

    It changes when a kind of counter that `settings` uses reaches `MIN_ENGAGEMENT_ARTICLES`, and each time those
    articles double.
    """
    used_counters = {counter for criterion in settings.criteria.values() for counter in criterion.counters}
    engagement_count = (
        bounded_counts.count_engagement_articles(database, MAX_ENGAGEMENT_ARTICLES)
        if used_counters - {"reprints"}
        else 0
    )
    reprint_count = (
        reprints.count_reprints(database, MAX_ENGAGEMENT_ARTICLES)
        if "reprints" in used_counters and engagement_count < MIN_ENGAGEMENT_ARTICLES
        else 0
    )
    return [(count // MIN_ENGAGEMENT_ARTICLES).bit_length() for count in (engagement_count, reprint_count)]
