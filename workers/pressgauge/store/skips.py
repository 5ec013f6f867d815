"""Skipped items and their reasons: the `skips` table, and the pages in `visits` that gave no article."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pressgauge.outcomes import OutcomeCode
from pressgauge.store.database import Database

_ALL_SKIPS_SQL = f"""(
    SELECT origin, item, reason FROM skips
    UNION ALL SELECT source, url, outcome FROM visits WHERE outcome <> '{OutcomeCode.STORED}'
) AS skipped"""


@dataclass(frozen=True)
class SkipRecord:
    """One item that a crawl, an import or indexing skipped."""

    origin: str  # a source's name, a file's path or `index`
    item: str  # a URL, a location in the file or an article
    reason: str  # for display only


@dataclass(frozen=True)
class SkipCount:
    """The number of items from one origin that were skipped for one reason."""

    origin: str
    reason: str
    count: int


def save_skips(database: Database, origin: str, reasons_by_item: Mapping[str, str]) -> None:
    """Record that the items in `reasons_by_item` were skipped from `origin`, replacing their earlier reasons."""
    rows = [(origin, item, reason) for item, reason in reasons_by_item.items()]
    database.upsert_rows("skips", ["origin", "item"], ["reason"], rows)


def delete_skips(database: Database, origin: str) -> None:
    """Delete what `save_skips` recorded for `origin`."""
    database.execute("DELETE FROM skips WHERE origin = %s", [origin])


def delete_item_skips(database: Database, items: Sequence[tuple[str, str]]) -> None:
    """Delete what `save_skips` recorded for `items`, which are pairs of (origin, item)."""
    database.execute(
        "DELETE FROM skips WHERE (origin, item) IN (SELECT * FROM unnest(%s::text[], %s::text[]))",
        [[origin for origin, _ in items], [item for _, item in items]],
    )


def count_skips(database: Database) -> list[SkipCount]:
    """Count the skipped items by origin and reason. Within an origin, the most frequent reason comes first."""
    rows = database.fetch_rows(
        f"SELECT origin, reason, count(*) FROM {_ALL_SKIPS_SQL} GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2"
    )
    return [SkipCount(*row) for row in rows]


def load_skips(database: Database, origin: str) -> list[SkipRecord]:
    """Return the items skipped from `origin`, shortest first, so that `line 9` precedes `line 10`."""
    rows = database.fetch_rows(
        f"SELECT * FROM {_ALL_SKIPS_SQL} WHERE origin = %s ORDER BY length(item), item", [origin]
    )
    return [SkipRecord(*row) for row in rows]
