"""MinHash signatures (the `sketches` table) and reprint groups (the `stories` table)."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from pressgauge.store.database import Database


@dataclass(frozen=True, slots=True)
class ReprintGroupMember:
    """An article in a reprint group."""

    id: str
    group_id: str  # the lowest article id in the group
    source: str


def save_signatures(database: Database, signatures: Iterable[tuple[str, bytes]]) -> list[date]:
    """Upsert `signatures`, pairs of (article id, signature), and return the articles' days in UTC.

    An undated article counts under the day when it was stored.
    """
    with database.stage_rows("sketches", ["article_id", "sketch"], signatures) as staging_table:
        return database.fetch_column(f"""
            INSERT INTO sketches SELECT id, sketch, articles.source, coalesce(published_at, stored_at)
            FROM {staging_table} JOIN articles ON id = article_id
            WHERE id = ANY(ARRAY(SELECT article_id FROM {staging_table})) ORDER BY id
            ON CONFLICT (article_id) DO UPDATE
            SET (sketch, source, at) = (excluded.sketch, excluded.source, excluded.at)
            RETURNING at::date
        """)


def load_signatures_near_days(
    database: Database, days: Sequence[str], max_days_apart: int
) -> list[tuple[str, bytes, str, float]]:
    """Return (article id, signature, source, Unix time), sorted by id, within `max_days_apart` of any of `days`."""
    return database.fetch_rows(
        """
        SELECT article_id, sketch, source, date_part('epoch', at)
        FROM (
            SELECT DISTINCT day + day_offset AS day
            FROM unnest(%(days)s::date[]) day, generate_series(-%(max_days_apart)s, %(max_days_apart)s) day_offset
        ) AS nearby_days,
        LATERAL (SELECT * FROM sketches WHERE at >= day AND at < day + 1 OFFSET 0) AS day_signatures ORDER BY 1
        """,
        {"days": list(days), "max_days_apart": max_days_apart},
    )


def load_group_ids(database: Database, article_ids: Collection[str]) -> dict[str, str]:
    """Return the group id of each of `article_ids`. An article without reprints is a group with its own id."""
    rows = database.fetch_rows(
        "SELECT article_id, story_id FROM stories WHERE article_id = ANY(%s)", [list(article_ids)]
    )
    return {article_id: article_id for article_id in article_ids} | dict(rows)


def load_group_members(database: Database, group_ids: Collection[str]) -> dict[str, ReprintGroupMember]:
    """Return the members of the groups `group_ids`, by article id."""
    rows = database.fetch_rows(
        """
        SELECT id, story_id, source FROM articles JOIN (
            SELECT article_id AS id, story_id FROM stories
            WHERE story_id = ANY(%(group_ids)s) AND story_id <> article_id
            UNION SELECT id, id FROM unnest(%(group_ids)s::text[]) AS id
        ) AS members USING (id)
        """,
        {"group_ids": list(group_ids)},
    )
    return {row[0]: ReprintGroupMember(*row) for row in rows}


def save_group_assignments(database: Database, rows: Iterable[tuple[str, str, int]]) -> list[str]:
    """Upsert `rows` of (article id, group id, outlet count), and return the ids of the articles that changed."""
    with database.stage_rows("stories", ["article_id", "story_id", "outlets"], rows) as staging_table:
        return database.fetch_column(f"""
            INSERT INTO stories SELECT * FROM {staging_table}
            ON CONFLICT (article_id) DO UPDATE SET story_id = excluded.story_id, outlets = excluded.outlets
            WHERE (stories.story_id, stories.outlets) <> (excluded.story_id, excluded.outlets) RETURNING article_id
        """)


def count_reprints(database: Database, limit: int) -> int:
    """Return the count of articles that are reprints of another, capped at `limit`."""
    return database.fetch_value(
        "SELECT count(*) FROM (SELECT FROM stories WHERE story_id <> article_id LIMIT %s) AS reprints",
        [limit],
    )
