"""The `source_days` and `tracked_sources` tables: how completely each day of each source was collected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from pressgauge.store.database import Database

_VALUE_COLUMNS = ["state", "cause", "attempt_count", "checked_on"]


class DayState(StrEnum):
    """How much of a source's day was collected. The values are stored and printed."""

    COMPLETE = "complete"
    PARTIAL = "partial"  # some articles are stored, or the day was not over at its last crawl
    MISSING = "missing"  # no article is stored, and the source may have published some


@dataclass(frozen=True)
class DayRecord:
    """What the crawls have established about one day of one source."""

    day: date
    state: DayState
    cause: str | None  # an outcome's text or a source's error message; None if no crawl missed anything
    attempt_count: int  # the days on which a crawl read the site and could not complete this day
    checked_on: date


type RecordsByUrl = dict[str, dict[date, DayRecord]]


def load_day_records(
    database: Database, source_urls: Sequence[str], first_day: date, last_day: date
) -> RecordsByUrl:
    """Return the records of `source_urls` from `first_day` to `last_day`. Any other URL maps to no records."""
    return _load_records(database, source_urls, "day BETWEEN %s AND %s", [first_day, last_day])


def load_incomplete_records(
    database: Database, source_urls: Sequence[str], checked_since: date
) -> RecordsByUrl:
    """Return the records of `source_urls` that a crawl on or after `checked_since` left incomplete."""
    return _load_records(database, source_urls, "state <> 'complete' AND checked_on >= %s", [checked_since])


def _load_records(
    database: Database, source_urls: Sequence[str], condition: str, parameters: Sequence[date]
) -> RecordsByUrl:
    records: RecordsByUrl = defaultdict(dict)
    for url, day, state, *values in database.fetch_rows(
        f"SELECT url, day, {', '.join(_VALUE_COLUMNS)} FROM source_days WHERE url = ANY(%s) AND {condition}",
        [list(source_urls), *parameters],
    ):
        records[url][day] = DayRecord(day, DayState(state), *values)
    return records


def save_day_records(database: Database, source_url: str, records: Iterable[DayRecord]) -> None:
    """Insert or replace the `records` of the source at `source_url`."""
    rows = (
        (source_url, record.day, record.state.value, record.cause, record.attempt_count, record.checked_on)
        for record in records
    )
    database.upsert_rows("source_days", ["url", "day"], _VALUE_COLUMNS, rows)


def reset_attempts(database: Database, source_url: str) -> None:
    """Make the incomplete days of the source at `source_url` eligible for catching up again."""
    database.execute(
        "UPDATE source_days SET attempt_count = 0 WHERE url = %s AND state <> 'complete'", [source_url]
    )


def load_first_days(database: Database, source_urls: Sequence[str]) -> dict[str, date]:
    """Return the day on which the record began, for each of `source_urls` that has one."""
    query = "SELECT url, first_day FROM tracked_sources WHERE url = ANY(%s)"
    return dict(database.fetch_rows(query, [list(source_urls)]))


def start_tracking(database: Database, source_urls: Sequence[str], first_day: date) -> None:
    """Begin on `first_day` the record of each of `source_urls` that has none."""
    database.execute(
        "INSERT INTO tracked_sources SELECT url, %s FROM unnest(%s::text[]) url ORDER BY url ON CONFLICT DO NOTHING",
        [first_day, list(source_urls)],
    )
