"""Articles' scores under each scoring version."""

from collections.abc import Iterable, Sequence
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from pressgauge.store.database import Database

# Together, in the order of the fields of `ScoreRow`.
_KEY_COLUMNS = ["version_id", "article_id"]
_VALUE_COLUMNS = ["stamp", "corpus", "outlet", "day", "scores", "basis", "model_id", "topics", "topic_shares"]


class ScoreBasis(StrEnum):
    """Which evidence an article's scores rest on. The values are stored, indexed and exported."""

    TOPICS = "topics"
    TOPICS_AND_DIRECT_EVIDENCE = "topics and direct evidence"
    TOPICS_UNTIL_ENCODED = "topics only, until encoding ends"
    NOT_SCORED = "not scored yet"  # reported for an article that has no row
    # A colon and a `MissingTopicsReason` follow these two.
    DIRECT_EVIDENCE_ONLY = "direct evidence only"
    NO_EVIDENCE = "no evidence"


class MissingTopicsReason(StrEnum):
    """Why topics contribute nothing to an article's scores. The values are stored as the end of a basis."""

    NO_MODEL = "the language {language!r} has no topic model yet"  # a template for `str.format`
    UNKNOWN_WORDS = "the topic model knows none of its words"
    NO_WEIGHTS = "no criterion has weights for its topics"


class ScoreRow(NamedTuple):
    """One article's scores and main topics under one version."""

    version_id: int
    article_id: str
    row_version: int
    corpus: str
    outlet: str
    day: date | None
    scores: list[float | None]  # in the order of the version's `score_names`
    basis: str  # built from a `ScoreBasis`
    model_id: str | None
    topics: list[int]  # topic numbers, the main one first
    topic_shares: list[float]


def save_scores(database: Database, rows: Iterable[ScoreRow]) -> None:
    """Upsert `rows` by version and article."""
    database.upsert_rows("scores", _KEY_COLUMNS, _VALUE_COLUMNS, rows)


def list_outdated_ids(
    database: Database, version_id: int, article_ids: Sequence[str] | None = None
) -> list[str]:
    """Return the sorted ids of the preprocessed articles whose current row version `version_id` has not scored.

    `article_ids` restricts the check to those articles.
    """
    return database.fetch_column(
        """
        SELECT article_id FROM terms
        WHERE (%(article_ids)s::text[] IS NULL OR article_id = ANY(%(article_ids)s)) AND NOT EXISTS (
            SELECT FROM scores
            WHERE (version_id, scores.article_id, scores.stamp) = (%(version_id)s, terms.article_id, terms.stamp)
        ) ORDER BY 1
        """,
        {"version_id": version_id, "article_ids": article_ids},
    )


def load_article_days(database: Database, version_id: int, article_ids: Sequence[str]) -> set[date]:
    """Return the days under which `version_id` has scores for `article_ids`."""
    return set(
        database.fetch_column(
            "SELECT DISTINCT day FROM scores WHERE version_id = %s AND article_id = ANY(%s) AND day IS NOT NULL",
            [version_id, list(article_ids)],
        )
    )


def list_scored_days(database: Database, version_id: int) -> list[str]:
    """Return the ISO dates on which `version_id` has a score, in no fixed order."""
    return database.fetch_column(
        "SELECT day::text FROM scores WHERE version_id = %s AND day IS NOT NULL GROUP BY day", [version_id]
    )


def sample_scores(
    database: Database, version_id: int, score_index: int, limit: int
) -> list[tuple[str, str, str, float]]:
    """Return (article id, title, lead, score) for a uniform sample of at most `limit` articles.

    `score_index` is the score's index, from 0, in the `score_names` of `version_id`. Articles without that score
    are omitted.
    """
    return database.fetch_rows(
        "SELECT id, title, substr(text, 1, 200), scores[%(subscript)s] FROM scores JOIN articles ON id = article_id "
        "WHERE version_id = %(version_id)s AND scores[%(subscript)s] IS NOT NULL ORDER BY article_id LIMIT %(limit)s",
        {"subscript": score_index + 1, "version_id": version_id, "limit": limit},
    )
