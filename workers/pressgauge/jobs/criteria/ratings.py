"""Experts' ratings of the active topics, including those inherited from earlier models."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from more_itertools import map_reduce

from pressgauge.analysis.topics.lineage import MIN_CONFIDENT_SIMILARITY, TopicLineage, compute_lineage
from pressgauge.arrays import Array
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.store import ratings, topics

MIN_DISAGREEMENT_POINTS = 3  # between two raters, or between a topic's parents


def load_ratings_by_rater(reader: EvidenceReader, language: str, criterion: str) -> dict[str, Array]:
    """Return, by rater, an array of ratings on `criterion` for the topics of `language`, with NaN for no rating.

    A rating under a later model takes precedence.
    """
    ratings_by_rater: dict[str, Array] = {}
    for rated_criterion, rater, lineage, values in _iter_ratings_with_lineage(reader, language):
        if rated_criterion == criterion:
            inherited_values = lineage.inherit_values(values)
            ratings_by_rater[rater] = np.where(
                np.isnan(inherited_values), ratings_by_rater.get(rater, np.nan), inherited_values
            )
    return ratings_by_rater


def get_topic_ratings(ratings_by_rater: Mapping[str, Array], topic_index: int) -> dict[str, float]:
    """Return the ratings of the topic at `topic_index` in `ratings_by_rater`, from `load_ratings_by_rater`."""
    return {
        rater: round(float(values[topic_index]), 2)
        for rater, values in ratings_by_rater.items()
        if not np.isnan(values[topic_index])
    }


def compute_rating_range(topic_ratings: Mapping[str, float]) -> float:
    """Return the highest minus the lowest of one topic's `topic_ratings`, or 0 if there are none."""
    return max(topic_ratings.values(), default=0) - min(topic_ratings.values(), default=0)


def is_disputed(topic_ratings: Mapping[str, float]) -> bool:
    """Return whether one topic's `topic_ratings` differ by `MIN_DISAGREEMENT_POINTS` or more."""
    return compute_rating_range(topic_ratings) >= MIN_DISAGREEMENT_POINTS


def compute_mean_ratings(reader: EvidenceReader, language: str, criterion: str) -> Array:
    """Return each topic's mean rating on `criterion` in `language`, with NaN for an unrated topic."""
    unrated_row = np.full(_count_topics(reader, reader.model_ids[language]), np.nan)
    rows = np.ma.masked_invalid([unrated_row, *load_ratings_by_rater(reader, language, criterion).values()])
    return rows.mean(axis=0).filled(np.nan)


def compute_reviewed_mask(
    reader: EvidenceReader, language: str, criterion_and_rater: tuple[str, str] | None = None
) -> Array:
    """Return a boolean array that marks the topics of `language` that need no review.

    A topic is marked if, on each rated criterion, it has a rating of its own or inherits one from confidently
    matched parents that agree. `criterion_and_rater` restricts this to those ratings.
    """
    empty_mask = np.zeros(_count_topics(reader, reader.model_ids[language]), bool)
    masks_by_criterion: dict[str, Array] = defaultdict(empty_mask.copy)
    for criterion, rater, lineage, values in _iter_ratings_with_lineage(reader, language):
        if criterion_and_rater not in (None, (criterion, rater)):
            continue
        parent_ratings = np.ma.masked_invalid(np.where(lineage.parent_weights > 0, values, np.nan))
        is_consistent = parent_ratings.ptp(axis=1).filled(0) < MIN_DISAGREEMENT_POINTS
        masks_by_criterion[criterion] |= (
            ~np.isnan(lineage.inherit_values(values))
            & (lineage.similarity >= MIN_CONFIDENT_SIMILARITY)
            & is_consistent
        )
    return np.logical_and.reduce(list(masks_by_criterion.values()) or [empty_mask])


def _iter_ratings_with_lineage(
    reader: EvidenceReader, language: str
) -> Iterator[tuple[str, str, TopicLineage, Array]]:
    """Yield (criterion, rater, lineage, ratings by topic index) for each rated model, the active one last.

    The lineage leads from that model's topics to the active ones.
    """
    active_model_id = reader.model_ids[language]
    stored_ratings = sorted(
        ratings.load_ratings(reader.database, language), key=lambda rating: rating.model_id == active_model_id
    )
    for (model_id, criterion, rater), model_ratings in map_reduce(
        stored_ratings, lambda rating: (rating.model_id, rating.criterion, rating.rater)
    ).items():
        lineage = _trace_model_lineage(reader, model_id, active_model_id)
        values = np.full(lineage.parent_weights.shape[1], np.nan)
        values[[rating.topic_number - 1 for rating in model_ratings]] = [
            rating.rating for rating in model_ratings
        ]
        yield criterion, rater, lineage, values


@cached(LRUCache(64), key=lambda _, *model_ids: model_ids, lock=Lock())
def _trace_model_lineage(reader: EvidenceReader, old_model_id: str, new_model_id: str) -> TopicLineage:
    """Return the lineage between two models. Pages need it often and models load slowly, so it is cached.

    An id is a hash of its model, so an entry is never stale.
    """
    if old_model_id != new_model_id:
        return compute_lineage(reader.load_model(old_model_id), reader.load_model(new_model_id))
    topic_count = _count_topics(reader, new_model_id)
    return TopicLineage(np.eye(topic_count), np.ones(topic_count))


def _count_topics(reader: EvidenceReader, model_id: str) -> int:
    """Return the topic count of `model_id`. A model that is being published may have no stored topics yet."""
    return (
        topics.count_topics_by_model(reader.database).get(model_id) or reader.load_model(model_id).topic_count
    )
