"""Experts' ratings of topics."""

from collections.abc import Iterable
from dataclasses import dataclass

from pressgauge.store.database import Database


@dataclass(frozen=True)
class TopicRating:
    """One rater's rating of one topic on one criterion."""

    model_id: str
    topic_number: int  # its number, from 1
    criterion: str
    rater: str
    rating: float  # from 0 to 10, where 5 is neutral


def save_ratings(database: Database, ratings: Iterable[TopicRating]) -> None:
    """Store `ratings`. Each replaces the rater's earlier rating of that topic on that criterion."""
    rows = [
        (rating.model_id, rating.topic_number, rating.criterion, rating.rater, rating.rating)
        for rating in ratings
    ]
    database.upsert_rows("ratings", ["model_id", "topic", "criterion", "rater"], ["rating"], rows)


def delete_rating(database: Database, model_id: str, topic_number: int, criterion: str, rater: str) -> None:
    """Delete the rating on `criterion` that `rater` gave the topic `topic_number` of `model_id`, if there is one."""
    database.execute(
        "DELETE FROM ratings WHERE (model_id, topic, criterion, rater) = (%s, %s, %s, %s)",
        [model_id, topic_number, criterion, rater],
    )


def load_ratings(database: Database, language: str) -> list[TopicRating]:
    """Return the ratings under every model of `language`, oldest model first."""
    rows = database.fetch_rows(
        "SELECT model_id, topic, criterion, rater, rating FROM ratings JOIN models ON id = model_id "
        "WHERE language = %s ORDER BY fitted_at, topic, criterion, rater",
        [language],
    )
    return [TopicRating(*row) for row in rows]


def delete_ratings_by_rater(database: Database, rater: str) -> int:
    """Delete every rating by `rater`, and return their count."""
    return len(database.fetch_rows("DELETE FROM ratings WHERE rater = %s RETURNING 1", [rater]))
