"""The `visits` table, which holds the latest outcome of fetching each URL."""

from collections.abc import Sequence

from more_itertools import chunked

from pressgauge.articles import FetchRecord, list_url_ids
from pressgauge.outcomes import OutcomeCode, parse_outcome
from pressgauge.store.database import Database, DatabaseRow

RETRY_DAYS = 30  # from a URL's first failure
MIN_ATTEMPT_COUNT = 5  # however long it takes, since no page is requested while its whole site is down
NIGHTLY_TEASER_RETRY_DAYS = 7
MAX_RETRY_URLS = 5000  # per source and crawl

_COLUMNS = ["url", "source", "outcome", "day", "retry", "home", "changed", "stored_as", "failed_since"]
_LOAD_BATCH_SIZE = 20_000


def load_fetch_records(database: Database, urls: Sequence[str]) -> dict[str, FetchRecord]:
    """Return the record of each of `urls` that has one, keyed by the URL as passed. Session ids are ignored."""
    query = f"SELECT id, {', '.join(_COLUMNS)} FROM visits WHERE id = ANY(%s)"
    records_by_url: dict[str, FetchRecord] = {}
    for batch in chunked(urls, _LOAD_BATCH_SIZE):
        pairs = [(url, url_id) for url in batch for url_id in list_url_ids(url)]
        rows = database.fetch_rows(query, [[url_id for _, url_id in pairs]])
        records_by_id = {row[0]: _from_row(row[1:]) for row in rows}
        records_by_url |= {url: records_by_id[url_id] for url, url_id in pairs if url_id in records_by_id}
    return records_by_url


def save_fetch_records(
    database: Database, records: Sequence[FetchRecord], *, may_update_stored: bool
) -> None:
    """Upsert `records`, except over those of removed articles.

    The record of a stored page is updated only with `may_update_stored`, and only by another stored page's: a
    concurrent crawl of other days must not mark as skipped a page that this one stored.
    """
    records_by_id = {list_url_ids(record.url)[-1]: record for record in records}
    rows = [(url_id, *_to_row(record)) for url_id, record in records_by_id.items()]
    assignments = ", ".join(f"{column} = excluded.{column}" for column in [*_COLUMNS[:-1], "visited_at"])
    with database.stage_rows("visits", ["id", *_COLUMNS], rows) as staging_table:
        database.execute(
            f"""
            UPDATE {staging_table} SET failed_since = coalesce(failed_since, now()::date), failure_count = 1
            WHERE retry;
            INSERT INTO visits SELECT * FROM {staging_table} ORDER BY id
            ON CONFLICT (id) DO UPDATE SET {assignments},
                failed_since = CASE WHEN excluded.failed_since IS NOT NULL
                    THEN least(visits.failed_since, excluded.failed_since) END,
                failure_count = CASE WHEN excluded.retry THEN visits.failure_count + 1 ELSE 0 END
            WHERE visits.outcome <> %(removed)s AND (
                visits.outcome <> %(stored)s OR (%(may_update_stored)s AND excluded.outcome = %(stored)s)
            )
            """,
            {
                "removed": OutcomeCode.REMOVED.value,
                "stored": OutcomeCode.STORED.value,
                "may_update_stored": may_update_stored,
            },
        )


def mark_for_retry(database: Database, url_ids: Sequence[str]) -> None:
    """Mark the records with `url_ids` for a retry, unless they are marked or removed."""
    database.execute(
        "UPDATE visits SET retry = true, failure_count = 1, failed_since = now()::date "
        "WHERE id = ANY(%s) AND outcome = %s AND NOT retry",
        [list(url_ids), OutcomeCode.STORED.value],
    )


def list_retry_urls(database: Database, source_url: str) -> list[str]:
    """Return at most MAX_RETRY_URLS of `source_url` that are marked for a retry, the least recently tried first.

    A failed URL expires once it has failed MIN_ATTEMPT_COUNT times, and for RETRY_DAYS. A stored teaser, whose paywall
    may be permanent, is offered nightly at first, and then at growing intervals until RETRY_DAYS.
    """
    return database.fetch_column(
        """
        SELECT url FROM visits WHERE retry AND home = %(home)s AND CASE
            WHEN outcome <> %(stored)s THEN failure_count < %(attempts)s OR failed_since >= now()::date - %(days)s
            WHEN failed_since >= now()::date - %(nightly_days)s THEN true
            WHEN failed_since >= now()::date - %(days)s
                THEN now()::date - visited_at::date >= (visited_at::date - failed_since) / 2
        END ORDER BY visited_at, id LIMIT %(limit)s
        """,
        {
            "home": source_url,
            "stored": OutcomeCode.STORED.value,
            "attempts": MIN_ATTEMPT_COUNT,
            "days": RETRY_DAYS,
            "nightly_days": NIGHTLY_TEASER_RETRY_DAYS,
            "limit": MAX_RETRY_URLS,
        },
    )


def _to_row(record: FetchRecord) -> DatabaseRow:
    return (
        "" if record.outcome.code is OutcomeCode.REMOVED else record.url,
        record.source,
        str(record.outcome),
        record.day,
        record.should_retry,
        record.source_url,
        record.modified_at,
        record.article_url,
        None if record.is_stored else record.failed_since,
    )


def _from_row(row: DatabaseRow) -> FetchRecord:
    url, source, outcome_text, *values = row
    return FetchRecord(url, source, parse_outcome(outcome_text), *values)
