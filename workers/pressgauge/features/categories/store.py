"""SQL for each language's category versions, their training data, and the members of each category."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pressgauge.articles import POSTS_CORPUS, hash_strings
from pressgauge.store.active_versions import ActiveVersionTable
from pressgauge.store.database import Database

TAG_FIELD = "category"
MAX_INACTIVE_VERSIONS = 5  # for each language

ACTIVE_VERSIONS = ActiveVersionTable[str, int]("category_models", "language", "version", flag_column="live")

_LANGUAGE_ARTICLES_SQL = (
    "articles JOIN terms t ON article_id = id AND t.language = %(language)s AND lemmas <> ''"
)
_TAGGED_ARTICLES_SQL = "tags JOIN articles ON id = article_id AND field = %(tag)s AND scope = %(language)s"


@dataclass(frozen=True)
class CategoryVersion:
    """A stored version of one language's category model."""

    version: int
    language: str
    is_active: bool = field(metadata={"alias": "live"})
    trained_at: datetime


@dataclass(frozen=True)
class CategoryMember:
    """An article or a post in a category."""

    id: str
    corpus: str
    source: str
    published_at: datetime | None
    url: str | None
    headline: str


def list_versions(database: Database) -> list[CategoryVersion]:
    """Return all stored versions, ordered by language and then by version."""
    rows = database.fetch_rows(
        "SELECT version, language, live, trained_at FROM category_models ORDER BY 2, 1"
    )
    return [CategoryVersion(*row) for row in rows]


def load_metadata_json(database: Database, version: int) -> str:
    """Return the JSON of the `CategoryModelMetadata` of `version`."""
    return str(database.fetch_value("SELECT report FROM category_models WHERE version = %s", [version]))


def load_model_bytes(database: Database, version: int) -> bytes:
    """Return the serialized `CategoryModel` of `version`."""
    return database.fetch_blob("SELECT arrays FROM category_models WHERE version = %s", [version])


def save_version(database: Database, language: str, metadata_json: str, model_bytes: bytes) -> int:
    """Store a model of `language` without activating it, and return its version number.

    If a stored version has the same `metadata_json` and `model_bytes`, return its number instead.
    """
    fingerprint = hash_strings(language, metadata_json, model_bytes.hex())
    version = database.fetch_value(
        "SELECT version FROM category_models WHERE fingerprint = %s", [fingerprint]
    )
    if not version:
        version = database.fetch_value("SELECT coalesce(max(version), 0) + 1 FROM category_models")
        columns = ["version", "language", "fingerprint", "report", "arrays"]
        database.copy_rows(
            "category_models", columns, [(version, language, fingerprint, metadata_json, model_bytes)]
        )
    return int(version)


def prune_inactive_versions(database: Database, language: str) -> None:
    """Delete all but the newest `MAX_INACTIVE_VERSIONS` inactive versions of `language`."""
    database.execute(
        """
        DELETE FROM category_models WHERE version IN (
            SELECT version FROM category_models WHERE language = %s AND NOT live ORDER BY version DESC OFFSET %s
        )
        """,
        [language, MAX_INACTIVE_VERSIONS],
    )


def count_section_articles(database: Database, language: str) -> dict[str, int]:
    """Return the article count of each section in `language`. Posts are ignored: no publisher set their sections."""
    return dict(
        database.fetch_rows(
            f"SELECT section, count(*) FROM {_LANGUAGE_ARTICLES_SQL} "
            "WHERE corpus <> %(posts)s AND section <> '' GROUP BY 1",
            {"language": language, "posts": POSTS_CORPUS},
        )
    )


def sample_article_ids(database: Database, language: str, sections: Sequence[str], limit: int) -> list[str]:
    """Return the ids of at most `limit` articles of `sections` in `language`.

    Ids are hashes, so the lowest ones are an unbiased and deterministic sample.
    """
    return database.fetch_column(
        f"SELECT id FROM {_LANGUAGE_ARTICLES_SQL} WHERE corpus <> %(posts)s AND section = ANY(%(sections)s) "
        "ORDER BY id LIMIT %(limit)s",
        {"language": language, "posts": POSTS_CORPUS, "sections": list(sections), "limit": limit},
    )


def list_latest_post_ids(database: Database, language: str, limit: int) -> list[str]:
    """Return the ids of the latest `limit` posts in `language`; if it has none, of its articles without a section."""
    for condition in ("corpus = %(posts)s", "section IS NULL"):
        if post_ids := database.fetch_column(
            f"SELECT id FROM {_LANGUAGE_ARTICLES_SQL} WHERE {condition} "
            "ORDER BY published_at DESC NULLS LAST, id LIMIT %(limit)s",
            {"language": language, "posts": POSTS_CORPUS, "limit": limit},
        ):
            break
    return post_ids


def count_members(database: Database, language: str) -> dict[str | None, tuple[int, int]]:
    """Return (article count, post count) by category in `language`. The key None counts those without a category."""
    tag_filter_sql = "field = %(tag)s AND scope = %(language)s"
    # One statement, so that all the counts come from one snapshot.
    rows = database.fetch_rows(
        f"""
        WITH tagged AS (SELECT value, count(*) FROM tags WHERE {tag_filter_sql} GROUP BY 1), posts AS (
            SELECT value, count(*) FROM articles JOIN terms t ON t.article_id = id AND t.language = %(language)s
                LEFT JOIN tags ON tags.article_id = id AND {tag_filter_sql}
            WHERE corpus = %(posts)s GROUP BY 1
        ), everything AS (
            TABLE tagged UNION ALL
            SELECT NULL, count(*) - (SELECT coalesce(sum(count), 0)::bigint FROM tagged)
            FROM terms WHERE language = %(language)s
        )
        SELECT e.value, e.count, coalesce(p.count, 0)
        FROM everything e LEFT JOIN posts p ON p.value IS NOT DISTINCT FROM e.value
        """,
        {"tag": TAG_FIELD, "language": language, "posts": POSTS_CORPUS},
    )
    return {
        category: (max(total_count - post_count, 0), post_count) for category, total_count, post_count in rows
    }


def list_members(
    database: Database, language: str, category: str, limit: int, offset: int
) -> list[CategoryMember]:
    """Return `limit` members of `category` from `offset`: posts before articles, and the latest first."""
    rows = database.fetch_rows(
        "SELECT id, corpus, source, published_at, url, coalesce(nullif(title, ''), substr(text, 1, 280)) "
        f"FROM {_TAGGED_ARTICLES_SQL} WHERE value = %(category)s "
        "ORDER BY corpus <> %(posts)s, published_at DESC NULLS LAST, id LIMIT %(limit)s OFFSET %(offset)s",
        {
            "tag": TAG_FIELD,
            "language": language,
            "category": category,
            "posts": POSTS_CORPUS,
            "limit": limit,
            "offset": offset,
        },
    )
    return [CategoryMember(*row) for row in rows]
