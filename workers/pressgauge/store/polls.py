"""The `polls` table, which holds the time of each source's next poll."""

from collections.abc import Mapping
from datetime import datetime

from pressgauge.store.database import Database


def load_urls_not_due(database: Database) -> set[str]:
    """Return the URLs of the sources whose next poll is more than 5 minutes away.

    The tolerance keeps a source that is almost due from waiting for the next scheduled run.
    """
    return set(database.fetch_column("SELECT home FROM polls WHERE due_at > now() + interval '5 minutes'"))


def schedule_polls(database: Database, due_times_by_url: Mapping[str, datetime]) -> None:
    """Set the time of the next poll for each source URL in `due_times_by_url`."""
    database.upsert_rows("polls", ["home"], ["due_at"], due_times_by_url.items())
