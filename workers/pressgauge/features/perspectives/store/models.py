"""SQL for the perspectives' models, lexicons, review decisions and topic memberships."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pressgauge.store.active_versions import ActiveVersionTable
from pressgauge.store.database import Database, DatabaseRow

# Only the active model of a perspective is stored, in its row.
ACTIVE_VERSIONS = ActiveVersionTable[str, str]("perspectives", "name", "model_id")

TERM_COLUMNS = ["key", "written", "corpus_rate", "corpus_share", "news_share", "proposed", "decision"]


@dataclass(frozen=True)
class Perspective:
    """A perspective and the id of its active model."""

    name: str
    language: str
    requested_topic_count: int | None  # None if the count is chosen at each training
    article_count: int  # in `language`, at training
    model_id: str


@dataclass(frozen=True)
class PerspectiveTopic:
    """A topic of a perspective, numbered from 1, with its top words."""

    number: int
    name: str
    words: list[str]


class LemmatizedArticle(NamedTuple):
    """An article's lemma stream, and the fields that are copied into its memberships."""

    id: str
    lemmas: str
    section: str | None
    published_at: datetime | None


class TopicMembership(NamedTuple):
    """An article's membership in one topic. A retag run stores it as a JSON array, so the field order is fixed."""

    topic_number: int
    article_id: str
    weight: float
    section: str | None
    published_at: datetime | None


def load_perspectives(database: Database) -> dict[str, Perspective]:
    """Return all perspectives by name, sorted."""
    rows = database.fetch_rows(
        "SELECT name, language, asked_topics, articles, model_id FROM perspectives ORDER BY 1"
    )
    return {row[0]: Perspective(*row) for row in rows}


def load_model_bytes(database: Database, name: str) -> bytes:
    """Return the serialized model of the perspective `name`."""
    return database.fetch_blob("SELECT arrays FROM perspectives WHERE name = %s", [name])


def load_topics(database: Database, name: str) -> list[PerspectiveTopic]:
    """Return the topics of the perspective `name`, in order of number."""
    rows = database.fetch_rows(
        "SELECT number, name, words FROM perspective_topics WHERE perspective = %s ORDER BY 1", [name]
    )
    return [PerspectiveTopic(*row) for row in rows]


def load_term_rows(database: Database, name: str) -> list[DatabaseRow]:
    """Return the TERM_COLUMNS of each term of the perspective `name`, sorted by key."""
    return database.fetch_rows(
        f"SELECT {', '.join(TERM_COLUMNS)} FROM perspective_terms WHERE perspective = %s ORDER BY key", [name]
    )


def load_decisions(database: Database, name: str) -> list[tuple[str, str, bool]]:
    """Return the review decisions of the perspective `name` as (key, surface form, whether to include it)."""
    return database.fetch_rows(
        "SELECT key, written, keep FROM perspective_decisions WHERE perspective = %s ORDER BY key", [name]
    )


def save_decisions(database: Database, name: str, decisions: Iterable[tuple[str, str, bool]]) -> None:
    """Upsert `decisions` for the perspective `name`. They have the form that `load_decisions` returns."""
    rows = [(name, *decision) for decision in decisions]
    database.upsert_rows("perspective_decisions", ["perspective", "key"], ["written", "keep"], rows)


def save_perspective(
    database: Database,
    perspective: Perspective,
    model_bytes: bytes,
    topics: Iterable[PerspectiveTopic],
    term_rows: Iterable[DatabaseRow],
) -> None:
    """Store `perspective` with its `model_bytes`, `topics` and `term_rows`, which hold the TERM_COLUMNS.

    It replaces any perspective of the same name, and has no memberships yet.
    """
    name = perspective.name
    with database.open_transaction():
        delete_perspective(database, name)
        values = {
            "language": perspective.language,
            "asked_topics": perspective.requested_topic_count,
            "articles": perspective.article_count,
            "arrays": model_bytes,
        }
        ACTIVE_VERSIONS.activate_version(database, name, perspective.model_id, values)
        database.copy_rows(
            "perspective_terms", ["perspective", *TERM_COLUMNS], [(name, *row) for row in term_rows]
        )
        for topic in topics:
            database.execute(
                "INSERT INTO perspective_topics VALUES (%s, %s, %s, %s)",
                [name, topic.number, topic.name, topic.words],
            )


def delete_perspective(database: Database, name: str) -> None:
    """Delete the perspective `name`, except for its review decisions."""
    ACTIVE_VERSIONS.deactivate_scope(database, name)
    for table in ("perspective_terms", "perspective_topics", "perspective_members"):
        database.execute(f"DELETE FROM {table} WHERE perspective = %s", [name])


def load_lemmatized_articles(
    database: Database, language: str, article_ids: Sequence[str]
) -> list[LemmatizedArticle]:
    """Return the articles among `article_ids` that are in `language`."""
    rows = database.fetch_rows(
        "SELECT id, coalesce(lemmas, ''), section, published_at FROM terms t JOIN articles ON id = article_id "
        "WHERE t.language = %(language)s AND article_id = ANY(%(ids)s) AND id = ANY(%(ids)s)",
        {"language": language, "ids": list(article_ids)},
    )
    return [LemmatizedArticle(*row) for row in rows]


def save_memberships(
    database: Database, name: str, memberships: Iterable[TopicMembership], article_ids: Sequence[str]
) -> None:
    """Replace the memberships of `article_ids` in the perspective `name` with `memberships`."""
    database.execute(
        "DELETE FROM perspective_members WHERE perspective = %s AND article_id = ANY(%s)",
        [name, list(article_ids)],
    )
    database.copy_rows(
        "perspective_members",
        ["perspective", "topic", "article_id", "weight", "section", "published_at"],
        [(name, *membership) for membership in sorted(memberships)],
    )


def update_statistics(database: Database) -> None:
    """Update the planner statistics of the memberships, so that the first queries after a rebuild get good plans."""
    database.execute("ANALYZE perspective_members")
