"""The record of successful nightly runs."""

from datetime import date, datetime

from pressgauge.store.database import Database


def record_nightly_run(database: Database, day: date) -> None:
    """Record that the nightly run for `day` finished now."""
    database.upsert_rows("nights", ["day"], ["finished_at"], [(day, "now")])


def find_last_run_day(database: Database) -> date | None:
    """Return the latest day that a successful run covered, or None."""
    return database.fetch_value("SELECT max(day) FROM nights")


def find_last_finish_time(database: Database) -> datetime | None:
    """Return when the latest successful run finished, or None."""
    return database.fetch_value("SELECT max(finished_at) FROM nights")


def find_first_source_time(database: Database) -> datetime | None:
    """Return when the workspace got its first source, or None if it never had one."""
    return database.fetch_value(
        "SELECT min(saved_at) FROM settings WHERE json_array_length(document -> 'sources') > 0"
    )
