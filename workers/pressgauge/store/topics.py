"""The readable side of a topic model: its topics' names, top words and lineage."""

from collections.abc import Iterable
from dataclasses import dataclass

from pressgauge.store import work_queue
from pressgauge.store.database import Database


@dataclass(frozen=True)
class TopicRecord:
    """One topic of a model, as users see it."""

    number: int  # from 1
    name: str
    words: list[str]  # the most probable first
    share: float  # of the training corpus
    origin: str | None  # a `lineage.TopicOrigin`, relative to the parent model; None without one
    parents: list[int]  # topic numbers in the parent model


def save_topics(database: Database, model_id: str, topics: Iterable[TopicRecord]) -> None:
    """Store the `topics` of `model_id`. For a topic that is stored already, update its name and lineage."""
    for topic in topics:
        database.execute(
            "INSERT INTO topics VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT (model_id, number) DO UPDATE "
            "SET name = excluded.name, origin = excluded.origin, parents = excluded.parents",
            [model_id, topic.number, topic.name, topic.words, topic.share, topic.origin, topic.parents],
        )


def load_topics(database: Database, model_id: str) -> list[TopicRecord]:
    """Return the topics of `model_id`, sorted by number."""
    rows = database.fetch_rows(
        "SELECT number, name, words, share, origin, parents FROM topics WHERE model_id = %s ORDER BY 1",
        [model_id],
    )
    return [TopicRecord(*row) for row in rows]


def count_topics_by_model(database: Database) -> dict[str, int]:
    """Return the topic count by model id."""
    return dict(database.fetch_rows("SELECT model_id, count(*) FROM topics GROUP BY 1"))


def update_topic_name(
    database: Database, version_id: int, model_id: str, topic_number: int, name: str
) -> None:
    """Give the topic `topic_number` of `model_id` the custom `name`.

    The index holds the name, so the articles with that main topic under `version_id` are queued for indexing.
    """
    with database.open_transaction():
        database.execute(
            "UPDATE topics SET name = %s, named_at = now() WHERE model_id = %s AND number = %s",
            [name, model_id, topic_number],
        )
        article_ids = database.fetch_column(
            "SELECT article_id FROM scores WHERE version_id = %s AND model_id = %s AND topics[1] = %s",
            [version_id, model_id, topic_number],
        )
        work_queue.enqueue_keys(database, work_queue.Stage.INDEX, article_ids)


def pin_topic_name(database: Database, model_id: str, topic_number: int) -> None:
    """Mark the current name of the topic `topic_number` of `model_id` as custom, so that later models inherit it."""
    database.execute(
        "UPDATE topics SET named_at = coalesce(named_at, now()) WHERE model_id = %s AND number = %s",
        [model_id, topic_number],
    )


def load_custom_names(database: Database, language: str) -> list[tuple[str, int, str]]:
    """Return (model id, topic number, name) for the topics in `language` that users named, in order of naming."""
    return database.fetch_rows(
        "SELECT model_id, number, name FROM topics JOIN models ON id = model_id "
        "WHERE language = %s AND named_at IS NOT NULL ORDER BY named_at",
        [language],
    )
