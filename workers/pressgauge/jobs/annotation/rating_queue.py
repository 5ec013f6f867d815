"""Rates topics one at a time. A rating takes effect at the next rescore."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pressgauge.analysis.m4a.weights import CriterionWeights, ScorerCriteria
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs.annotation.rating_sheets import HEADLINES_PER_TOPIC
from pressgauge.jobs.criteria.ratings import (
    compute_reviewed_mask,
    get_topic_ratings,
    is_disputed,
    load_ratings_by_rater,
)
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.results.topics import (
    ListedTopic,
    list_topics,
    load_typical_headlines,
    require_active_models,
    require_active_topic,
    resolve_topic_id,
)
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import ratings, scoring_versions, topic_models, topics
from pressgauge.store.ratings import TopicRating

_MIN_UNCERTAINTY = 0.2  # so that a large topic comes early however certain its weight is
_RATED_UNCERTAINTY = 0.1  # of a topic that other raters agree on


@dataclass(frozen=True)
class QueuedTopic:
    """A topic that awaits a rating, with its typical headlines."""

    topic: ListedTopic
    key: str  # "MODEL_ID-NUMBER", which identifies the topic even after a refit
    headlines: list[str]


@dataclass(frozen=True)
class RatingQueue:
    """One rater's remaining work on one criterion."""

    pending_topics: list[QueuedTopic]
    rated_count: int  # topics that this rater need not review
    languages: list[str]  # all that have topics


@dataclass(frozen=True)
class RatingStatus:
    """The weight and the ratings of one topic on one criterion."""

    criterion: str
    weight: float | None  # in the active scoring version
    sources: list[str]  # of the weight
    ratings: dict[str, float]  # by rater, inherited ones included
    own_rating: float | None  # the requesting rater's, unless it is inherited
    is_disputed: bool  # whether the ratings differ by `MIN_DISAGREEMENT_POINTS` or more
    is_applied: bool  # whether the weight rests on these ratings


def build_rating_queue(
    workspace: Workspace, criterion: str, rater: str, language: str | None = None
) -> RatingQueue:
    """Return the topics that `rater` has yet to rate on `criterion`, in `language` or in all languages.

    They are sorted by coverage times the uncertainty of the weight, highest first. Raise UserError for an unknown
    `criterion`.
    """
    database = workspace.database
    version, model_ids = require_active_models(workspace, language)
    _check_criterion(workspace, criterion)
    reader = EvidenceReader.from_version(database, version)
    model_infos = topic_models.load_model_infos(database)
    prioritized_topics = []
    rated_count = 0
    for language, model_id in model_ids.items():
        reviewed_mask = compute_reviewed_mask(reader, language, (criterion, rater))
        other_ratings = load_ratings_by_rater(reader, language, criterion)
        other_ratings.pop(rater, None)
        headlines = load_typical_headlines(database, version, model_id, HEADLINES_PER_TOPIC)
        rated_count += int(reviewed_mask.sum())
        for topic in list_topics(workspace, language, include_new_words=False):
            number = topic.number
            if not reviewed_mask[number - 1]:
                uncertainty = _compute_uncertainty(
                    topic.weights.get(criterion, 0.5),
                    get_topic_ratings(other_ratings, number - 1),
                )
                queued_topic = QueuedTopic(topic, f"{model_id}-{number}", headlines.get(number, []))
                prioritized_topics.append(
                    (topic.share * model_infos[model_id].article_count * uncertainty, queued_topic)
                )
    prioritized_topics.sort(key=lambda entry: -entry[0])
    return RatingQueue(
        [queued_topic for _, queued_topic in prioritized_topics], rated_count, list(version.model_ids)
    )


def rate_topic(
    workspace: Workspace, topic_id: str, rater: str, ratings_by_criterion: Mapping[str, float | None]
) -> None:
    """Store the `ratings_by_criterion` of `rater` atomically. A value of None deletes that rating.

    `topic_id` is an active topic's id or a `QueuedTopic.key`. Raise UserError for an unknown topic or criterion, or
    a rating outside 0 to 10.
    """
    database = workspace.database
    model_and_number = resolve_topic_id(
        topic_id, require_active_models(workspace)[1], topics.count_topics_by_model(database)
    )
    if not model_and_number:
        raise UserError(f"There is no topic {topic_id!r}; choose one from the list of topics.")
    with database.open_transaction():
        for criterion, rating in ratings_by_criterion.items():
            _check_criterion(workspace, criterion)
            if rating is None:
                ratings.delete_rating(database, *model_and_number, criterion, rater)
            elif 0 <= rating <= 10:
                ratings.save_ratings(database, [TopicRating(*model_and_number, criterion, rater, rating)])
            else:
                raise UserError(f"{rating:g} is not a rating; give 0 to 10, where 5 is neutral.")


def iter_rating_statuses(workspace: Workspace, topic_id: str, rater: str) -> Iterator[RatingStatus]:
    """Yield the status of the active topic `topic_id` on each criterion, as `rater` sees it."""
    database = workspace.database
    version, language, number = require_active_topic(workspace, topic_id)
    reader = EvidenceReader.from_version(database, version)
    topic_index = number - 1
    scorer_json = scoring_versions.load_scorer_json(database, version.id)
    weights_by_criterion = ScorerCriteria.model_validate_json(scorer_json).criteria
    own_ratings = {
        rating.criterion: rating.rating
        for rating in ratings.load_ratings(database, language)
        if (rating.model_id, rating.topic_number, rating.rater)
        == (version.model_ids[language], number, rater)
    }
    for criterion in workspace.settings.criteria:
        weights = weights_by_criterion.get(criterion, CriterionWeights())
        topic_weights = weights.compute_topic_weights(language)
        shifts = {
            source: values[topic_index]
            for source, values in weights.shifts.get(language, {}).items()
            if values[topic_index]
        }
        topic_ratings = get_topic_ratings(load_ratings_by_rater(reader, language, criterion), topic_index)
        mean_rating = np.mean(list(topic_ratings.values()) or [5])
        yield RatingStatus(
            criterion,
            weight=None if topic_weights is None else float(topic_weights[topic_index]),
            sources=list(shifts),
            ratings=topic_ratings,
            own_rating=own_ratings.get(criterion),
            is_disputed=is_disputed(topic_ratings),
            is_applied=bool(abs(mean_rating / 10 - 0.5 - shifts.get("ratings", 0)) < 0.001)
            and not (topic_ratings and shifts.keys() - {"ratings", "labels", "counters"}),
        )


def _compute_uncertainty(weight: float, other_ratings: Mapping[str, float]) -> float:
    """Return a value from 0 to 1: highest for a neutral `weight` or a dispute, lowest if `other_ratings` agree."""
    if other_ratings:
        return 1 if is_disputed(other_ratings) else _RATED_UNCERTAINTY
    return max(1 - abs(2 * weight - 1), _MIN_UNCERTAINTY)


def _check_criterion(workspace: Workspace, criterion: str) -> None:
    if criterion not in (criterion_names := list(workspace.settings.criteria)):
        raise UserError(f"There is no criterion {criterion!r}; {suggest_choice(criterion, criterion_names)}")
