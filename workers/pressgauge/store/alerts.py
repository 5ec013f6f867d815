"""Stores which digest reported each match of a saved search, and which destinations have each digest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from pressgauge.store.database import Database


@dataclass(frozen=True, slots=True)
class SavedSearchMatch:
    """A dated, scored article that matches a saved search."""

    id: str
    day: date
    corpus: str
    outlet: str
    is_watched: bool  # it was published or stored since the search was first run
    reported_on: date | None  # the day of the digest that reported it


def load_matches(
    database: Database, version_id: int, search_name: str, query: str, ids: Collection[str]
) -> list[SavedSearchMatch]:
    """Return the dated, scored articles among `ids`, with their alert state for `search_name` and its `query`."""
    rows = database.fetch_rows(
        """
        SELECT id, s.day, s.corpus, s.outlet, coalesce(s.day >= first_day OR stored_at >= started_at, false), alerts.day
        FROM articles
            JOIN scores s ON (s.version_id, s.article_id) = (%(version_id)s, id)
            LEFT JOIN watches w ON (w.search, w.query) = (%(search_name)s, %(query)s)
            LEFT JOIN alerts ON (alerts.search, alerts.article_id) = (%(search_name)s, id)
        WHERE id = ANY(%(ids)s) AND s.day IS NOT NULL
        """,
        {"version_id": version_id, "search_name": search_name, "query": query, "ids": list(ids)},
    )
    return [SavedSearchMatch(*row) for row in rows]


def rewrite_watch_queries(database: Database, old_text: str, new_text: str) -> None:
    """Replace `old_text` with `new_text` in the recorded queries.

    A search whose query differs from the recorded one counts as new, and does not report late matches.
    """
    database.execute("UPDATE watches SET query = replace(query, %s, %s)", [old_text, new_text])


def is_digest_finalized(database: Database, day: date) -> bool:
    """Return whether `finalize_digest` has recorded the digest of `day`."""
    return bool(database.fetch_value("SELECT true FROM digests WHERE day = %s", [day]))


def finalize_digest(
    database: Database,
    day: date,
    version_id: int,
    queries: Mapping[str, str],
    reported_ids: Mapping[str, list[str]],
) -> None:
    """Record the digest of `day`. `queries` and the articles' `reported_ids` are keyed by saved search name."""
    with database.open_transaction():
        database.execute("INSERT INTO digests VALUES (%s, %s)", [day, version_id])
        database.execute(
            """
            DELETE FROM watches WHERE (search, query) NOT IN (
                SELECT * FROM unnest(%(search_names)s::text[], %(queries)s::text[])
            );
            INSERT INTO watches SELECT *, %(day)s FROM unnest(%(search_names)s::text[], %(queries)s::text[])
            ON CONFLICT DO NOTHING
            """,
            {"search_names": list(queries), "queries": list(queries.values()), "day": day},
        )
        rows = [(search_name, id, day) for search_name, ids in reported_ids.items() for id in ids]
        database.copy_rows("alerts", ["search", "article_id", "day"], rows)


def load_delivered_destinations(database: Database, delivery_key: str) -> set[str]:
    """Return the URL hashes of the destinations that have the message identified by `delivery_key`."""
    return set(database.fetch_column("SELECT destination FROM deliveries WHERE message = %s", [delivery_key]))


def record_delivery(database: Database, delivery_key: str, url_hash: str) -> None:
    """Record that the destination with `url_hash` has the message identified by `delivery_key`."""
    database.execute("INSERT INTO deliveries VALUES (%s, %s)", [delivery_key, url_hash])
