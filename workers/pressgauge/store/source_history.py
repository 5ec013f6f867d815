"""Moves everything that is stored under a source's URL or name to another URL or name."""

from pressgauge.store import work_queue
from pressgauge.store.database import Database

# Rows that a removed source left at the new URL would conflict with the moved ones, so they are deleted.
_REPLACED_COLUMNS = {
    "crawls": "url",
    "source_days": "url",
    "tracked_sources": "url",
    "polls": "home",
    "listings": "home",
}
_MERGED_COLUMNS = {"visits": "home", "pages": "home"}


def move_source_history(database: Database, old_url: str, new_url: str) -> None:
    """Give the crawls, days, fetch records and pages of the source at `old_url` to the different `new_url`."""
    with database.open_transaction():
        for table, column in _REPLACED_COLUMNS.items():
            database.execute(f"DELETE FROM {table} WHERE {column} = %s", [new_url])
        for table, column in (_REPLACED_COLUMNS | _MERGED_COLUMNS).items():
            database.execute(f"UPDATE {table} SET {column} = %s WHERE {column} = %s", [new_url, old_url])


def rename_source(database: Database, old_name: str, new_name: str) -> None:
    """Give the articles, fetch records and pages of `old_name` to `new_name`, and queue the articles for scoring."""
    with database.open_transaction():
        for table in ("visits", "pages"):
            database.execute(f"UPDATE {table} SET source = %s WHERE source = %s", [new_name, old_name])
        article_ids = database.fetch_column(
            "UPDATE articles SET source = %s, stamp = stamp + 1 WHERE source = %s RETURNING id",
            [new_name, old_name],
        )
        work_queue.enqueue_keys(database, work_queue.Stage.PREPROCESS, article_ids)
