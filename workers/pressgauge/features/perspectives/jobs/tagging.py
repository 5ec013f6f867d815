"""Assigns articles to a perspective's topics: all articles in a rebuild, and the new ones in each nightly run."""

from collections.abc import Sequence
from functools import partial

from pydantic import TypeAdapter

from pressgauge.analysis.perspectives.model import PerspectiveModel
from pressgauge.features.perspectives.store import aggregates, models
from pressgauge.features.perspectives.store.models import Perspective, TopicMembership
from pressgauge.jobs.tagging.retag import Tagger
from pressgauge.store import scoring_versions, tags
from pressgauge.store.database import Database

_PERSPECTIVE_TAG_FIELD = "perspective"
_TOPIC_TAG_FIELD = "perspective_topic"
_MEMBERSHIPS_ADAPTER = TypeAdapter(list[TopicMembership])


def load_model(database: Database, name: str) -> PerspectiveModel:
    """Return the active model of the perspective `name`."""
    return PerspectiveModel.from_bytes(models.load_model_bytes(database, name))


def create_model_tagger(
    database: Database, perspective: Perspective, model: PerspectiveModel
) -> Tagger[TopicMembership]:
    """Return the tagger that applies `model` and saves its memberships and tags under `perspective`."""
    predict_memberships = partial(_classify_articles, database, perspective.language, model)
    save_memberships = partial(_save_memberships, database, perspective.name)
    return Tagger(_MEMBERSHIPS_ADAPTER, predict_memberships, save_memberships)


def delete_tags(database: Database, name: str) -> None:
    """Delete the tags of the perspective `name` from all articles."""
    for field in (_PERSPECTIVE_TAG_FIELD, _TOPIC_TAG_FIELD):
        tags.replace_tags(database, field, name, [])


def freeze_issue_thresholds(database: Database) -> None:
    """Store the missing thresholds of the active general models, so that queries need not compute them."""
    if version := scoring_versions.find_active_version(database):
        for language in {perspective.language for perspective in models.load_perspectives(database).values()}:
            if model_id := version.model_ids.get(language):
                aggregates.freeze_issue_thresholds(database, version.id, model_id)


def _classify_articles(
    database: Database, language: str, model: PerspectiveModel, article_ids: Sequence[str]
) -> list[TopicMembership]:
    if not (articles := models.load_lemmatized_articles(database, language, article_ids)):
        return []
    matrix = model.compute_memberships([article.lemmas for article in articles]).tocoo()
    entries = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    return [
        TopicMembership(
            column + 1, articles[row].id, weight, articles[row].section, articles[row].published_at
        )
        for row, column, weight in entries
    ]


def _save_memberships(
    database: Database, name: str, memberships: Sequence[TopicMembership], article_ids: Sequence[str]
) -> None:
    models.save_memberships(database, name, memberships, article_ids)
    tag_by_topic = {topic.number: f"{name}: {topic.name}" for topic in models.load_topics(database, name)}
    perspective_tags = [(membership.article_id, name) for membership in memberships]
    topic_tags = [
        (membership.article_id, tag_by_topic[membership.topic_number]) for membership in memberships
    ]
    tags.replace_tags(database, _PERSPECTIVE_TAG_FIELD, name, perspective_tags, article_ids)
    tags.replace_tags(database, _TOPIC_TAG_FIELD, name, topic_tags, article_ids)
