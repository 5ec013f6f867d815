"""Revisions of the analyst's settings."""

from functools import lru_cache

import orjson

from pressgauge.config.settings import Settings
from pressgauge.store.database import Database


def load_latest_revision(database: Database) -> int:
    """Return the latest revision number, or 0 if no settings are stored."""
    return int(database.fetch_value("SELECT coalesce(max(revision), 0) FROM settings"))


def load_settings(database: Database, revision: int) -> Settings | None:
    """Return the settings at `revision`, or None if there is no such revision."""
    document = database.fetch_value("SELECT document::text FROM settings WHERE revision = %s", [revision])
    return None if document is None else parse_settings(document)


@lru_cache(maxsize=8)  # a page loads the settings several times, and parsing 1,000 sources takes 30 ms
def parse_settings(document: str) -> Settings:
    """Return the settings in the stored JSON `document`."""
    return Settings.model_validate(orjson.loads(document))


def save_settings(database: Database, revision: int, settings: Settings) -> None:
    """Insert `settings` as `revision`, which must be a new number."""
    database.execute(
        "INSERT INTO settings (revision, document) VALUES (%s, %s)",
        [revision, settings.model_dump_json(by_alias=True)],
    )
