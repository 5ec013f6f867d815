"""The `crawls` table, with one row per crawl of a source, and the article statistics for source health checks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from pressgauge.outcomes import Outcome, parse_outcome
from pressgauge.store.database import Database, DatabaseRow

RETENTION_DAYS = 14

_COLUMNS = ["url", "at", "through", "listed", "stored", "skipped", "failure", "blocked", "gap", "health"]


@dataclass(frozen=True)
class CrawlRecord:
    """The result of one crawl of one source."""

    source_url: str
    crawled_at: datetime
    covered_through: date  # the last complete day of the crawl's period
    listed_count: int  # pages that the source listed, new or not
    stored_count: int  # new articles
    skip_counts: Mapping[Outcome, int]
    failure: str | None  # the error message, if the whole source failed
    is_blocked: bool  # the site refused the crawler
    has_feed_gap: bool  # a feed had no item in common with its previous version
    health: Mapping[str, Any] | None = None  # None until `save_health` sets it


def save_crawls(database: Database, crawls: Iterable[CrawlRecord]) -> None:
    """Insert `crawls`, and delete the crawls of the same sources that are older than `RETENTION_DAYS`."""
    crawls = list(crawls)
    with database.open_transaction():
        database.copy_rows("crawls", _COLUMNS, map(_to_row, crawls))
        database.execute(
            "DELETE FROM crawls WHERE url = ANY(%s) AND at < %s",
            [[crawl.source_url for crawl in crawls], datetime.now(UTC) - timedelta(days=RETENTION_DAYS)],
        )


def load_source_crawls(database: Database, source_url: str) -> list[CrawlRecord]:
    """Return the crawls of the source at `source_url`, newest first."""
    query = f"SELECT {', '.join(_COLUMNS)} FROM crawls WHERE url = %s ORDER BY at DESC"
    return [_from_row(row) for row in database.fetch_rows(query, [source_url])]


def _to_row(crawl: CrawlRecord) -> DatabaseRow:
    return (
        crawl.source_url,
        crawl.crawled_at,
        crawl.covered_through,
        crawl.listed_count,
        crawl.stored_count,
        json.dumps({str(outcome): count for outcome, count in crawl.skip_counts.items()}),
        crawl.failure,
        crawl.is_blocked,
        crawl.has_feed_gap,
        crawl.health,
    )


def _from_row(row: DatabaseRow) -> CrawlRecord:
    values = dict(zip(_COLUMNS, row, strict=True))
    return CrawlRecord(
        source_url=values["url"],
        crawled_at=values["at"],
        covered_through=values["through"],
        listed_count=values["listed"],
        stored_count=values["stored"],
        skip_counts={parse_outcome(text): count for text, count in values["skipped"].items()},
        failure=values["failure"],
        is_blocked=values["blocked"],
        has_feed_gap=values["gap"],
        health=values["health"],
    )


def load_failures(database: Database, first_day: date, last_day: date) -> dict[str, str]:
    """Return the last error, by URL, of each source whose crawls from `first_day` to `last_day` all failed."""
    return dict(
        database.fetch_rows(
            "SELECT url, (array_agg(failure ORDER BY at DESC))[1] FROM crawls WHERE through BETWEEN %s AND %s "
            "GROUP BY 1 HAVING bool_and(failure <> '' IS TRUE)",
            [first_day, last_day],
        )
    )


def save_health(database: Database, source_url: str, crawled_at: datetime, health: Mapping[str, Any]) -> None:
    """Store `health` as JSON in the row of the crawl that `source_url` and `crawled_at` identify."""
    database.execute(
        "UPDATE crawls SET health = %s WHERE url = %s AND at = %s",
        [json.dumps(health), source_url, crawled_at],
    )


def load_latest_health(
    database: Database, source_urls: Sequence[str]
) -> dict[str, tuple[datetime, dict[str, Any] | None]]:
    """Return the time and the stored health of the latest crawl, for each of `source_urls` that has a crawl."""
    rows = database.fetch_rows(
        "SELECT source_url, at, health FROM unnest(%s::text[]) AS source_url, "
        "LATERAL (SELECT at, health FROM crawls WHERE url = source_url ORDER BY at DESC LIMIT 1) AS last",
        [list(source_urls)],
    )
    return {source_url: (crawled_at, health) for source_url, crawled_at, health in rows}


def count_daily_articles(
    database: Database, source_name: str, timezone: str, first_day: date, last_day: date
) -> dict[date, int]:
    """Count the articles of `source_name` by publication day in `timezone`, from `first_day` to `last_day`."""
    return dict(
        database.fetch_rows(
            "SELECT (published_at AT TIME ZONE %(zone)s)::date, count(*) FROM articles "
            "WHERE source = %(source)s AND published_at >= %(first)s::timestamp AT TIME ZONE %(zone)s "
            "AND published_at < (%(last)s + 1)::timestamp AT TIME ZONE %(zone)s GROUP BY 1",
            {"source": source_name, "zone": timezone, "first": first_day, "last": last_day},
        )
    )


def load_body_sizes(database: Database, source_name: str, limit: int) -> list[int]:
    """Return the text sizes, in bytes, of the `limit` newest dated articles of `source_name`, newest first."""
    return database.fetch_column(
        "SELECT octet_length(text) FROM articles WHERE source = %s AND published_at IS NOT NULL "
        "ORDER BY published_at DESC, stored_at DESC LIMIT %s",
        [source_name, limit],
    )
