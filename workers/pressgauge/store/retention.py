"""Deletes expired and unused rows. To expire versions or vectors, the caller holds the model build lock."""

from contextlib import suppress

from psycopg2.errors import ForeignKeyViolation

from pressgauge.store import crawls, scoring_versions
from pressgauge.store.database import Database

# The newest version always stays, so no id is reused.
_OLD_VERSIONS_SQL = """
    SELECT id FROM versions, live
    WHERE id < (SELECT max(id) FROM versions WHERE created_at < now() - make_interval(days => %s))
    AND array_position(ARRAY[version_id, previous_version_id, index_version_id], id) IS NULL
"""

_UNUSED_MODELS_SQL = """
    WITH used_models AS (
        SELECT models.* FROM models WHERE id IN (SELECT value FROM versions, json_each_text(versions.models))
    )
    SELECT id FROM models WHERE fitted_at < now() - make_interval(days => %s)
    -- A topic's page names its parents.
    EXCEPT SELECT unnest(ARRAY[id, parent_id]) FROM used_models
    -- Later topics inherit ratings and names from the model that the user saw.
    EXCEPT SELECT model_id FROM ratings
    EXCEPT SELECT model_id FROM topics WHERE named_at IS NOT NULL
    -- A rejected model keeps the same fit from being retried every night.
    EXCEPT SELECT id FROM models rejected WHERE set_aside IS NOT NULL AND NOT EXISTS (
        SELECT FROM used_models
        WHERE language = rejected.language AND fitted_at > rejected.fitted_at AND set_aside IS NULL
    )
"""


def expire_versions(database: Database, retention_days: int) -> None:
    """Delete the unused scoring versions and topic models older than `retention_days`.

    A row that another table still references stays.
    """
    scoring_versions.prune_inactive_results(database)
    for version_id in database.fetch_column(_OLD_VERSIONS_SQL, [retention_days]):
        with suppress(ForeignKeyViolation):
            database.execute("DELETE FROM versions WHERE id = %s", [version_id])
    for model_id in database.fetch_column(_UNUSED_MODELS_SQL, [retention_days]):
        with suppress(ForeignKeyViolation), database.open_transaction():
            database.execute(
                "UPDATE models SET parent_id = NULL WHERE parent_id = %(model_id)s;"
                "DELETE FROM topics WHERE model_id = %(model_id)s; DELETE FROM models WHERE id = %(model_id)s",
                {"model_id": model_id},
            )


def expire_vectors(database: Database) -> None:
    """Delete the topic distributions of replaced revisions, and the vectors of encoders that no version uses."""
    database.execute("""
        DELETE FROM vectors USING models, revisions WHERE (space, key) = (id, article_id || '.' || revision)
    """)
    # A loose index scan: it steps from one space to the next along the primary key, and reads no vector.
    unused_spaces = database.fetch_column("""
        WITH RECURSIVE spaces (name) AS (
            SELECT min(space) FROM vectors
            UNION SELECT (SELECT min(space) FROM vectors WHERE space > name) FROM spaces
        )
        SELECT name FROM spaces WHERE starts_with(name, 'encoder-')
        AND NOT EXISTS (SELECT FROM versions WHERE name = 'encoder-' || encoder_id)
    """)
    database.execute("DELETE FROM vectors WHERE space = ANY(%s)", [unused_spaces])


def expire_crawls(database: Database, source_urls: list[str]) -> None:
    """Delete the expired crawl reports of the sources that are not among `source_urls`.

    A configured source's reports expire only as new ones arrive, so that its last state stays known.
    """
    database.execute(
        "DELETE FROM crawls WHERE url <> ALL(%s) AND at < now() - make_interval(days => %s)",
        [source_urls, crawls.RETENTION_DAYS],
    )
