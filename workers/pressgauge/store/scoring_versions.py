"""Scoring versions, and which one is active."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pressgauge.config.settings import Settings
from pressgauge.store.active_versions import ActiveVersionTable
from pressgauge.store.database import Database
from pressgauge.store.settings import parse_settings

# A workspace has one scope, so the key of `live` is a constant.
_ACTIVE_VERSIONS = ActiveVersionTable[bool, int]("live", "single", "version_id")
_WORKSPACE_SCOPE = True


@dataclass(frozen=True)
class ScoringVersion:
    """The settings and models that a set of scores was computed with. It never changes once stored."""

    id: int
    created_at: datetime
    settings: Settings
    model_ids: Mapping[str, str]  # model id by language
    encoder_id: str | None
    topics_only: bool  # a temporary version, active while a large import is encoded


@dataclass(frozen=True)
class ActiveState:
    """The single row of the `live` table: the active scoring version and the state of its index."""

    version_id: int | None
    previous_version_id: int | None  # the rollback target
    fingerprint: str | None  # of the inputs at the last activation; after a rollback it is not the version's
    index_generation: str | None  # None while the index needs a rebuild
    index_version_id: int | None  # the version that the index was built, or is being built, for


def load_active_state(database: Database) -> ActiveState:
    """Return the workspace's `ActiveState`."""
    (row,) = database.fetch_rows(
        "SELECT version_id, previous_version_id, fingerprint, index_generation, index_version_id FROM live"
    )
    return ActiveState(*row)


def find_active_version(database: Database) -> ScoringVersion | None:
    """Return the active version, or None before the first activation."""
    version_id = _ACTIVE_VERSIONS.load_versions(database).get(_WORKSPACE_SCOPE)
    return None if version_id is None else load_version(database, version_id)


def pin_active_version(database: Database) -> ScoringVersion:
    """Return the active version, and keep it active until the current transaction ends."""
    return load_version(database, database.fetch_value("SELECT version_id FROM live FOR KEY SHARE"))


def lock_active_state(database: Database) -> None:
    """Wait for the transactions that pinned the active version, and block new pins until this transaction ends."""
    database.execute("SELECT FROM live FOR UPDATE")


def load_version(database: Database, version_id: int) -> ScoringVersion:
    """Return the version `version_id`, which must exist."""
    ((created_at, document, model_ids, encoder_id, topics_only),) = database.fetch_rows(
        "SELECT created_at, document::text, models, encoder_id, topics_only FROM versions "
        "JOIN settings ON revision = settings_revision WHERE id = %s",
        [version_id],
    )
    settings = parse_settings(document)
    if topics_only:
        settings = make_topics_only_settings(settings)
    return ScoringVersion(version_id, created_at, settings, model_ids, encoder_id, topics_only)


def make_topics_only_settings(settings: Settings) -> Settings:
    """Return a copy of `settings` that scores by topics alone (`pure_m4a`)."""
    return settings.model_copy(update={"scoring": settings.scoring.model_copy(update={"pure_m4a": True})})


def find_version_id(database: Database, fingerprint: str) -> int | None:
    """Return the id of the version with `fingerprint`, or None."""
    version_id: int | None = database.fetch_value(
        "SELECT id FROM versions WHERE fingerprint = %s", [fingerprint]
    )
    return version_id


def save_version(
    database: Database,
    fingerprint: str,
    settings_revision: int,
    model_ids: Mapping[str, str],
    encoder_id: str | None,
    topics_only: bool,
    scorer_json: str,
) -> int:
    """Insert a version with the serialized scorer `scorer_json`, and return its id. This does not activate it.

    `model_ids` maps each language to its topic model.
    """
    return database.fetch_value(
        "INSERT INTO versions SELECT coalesce(max(id), 0) + 1, %s, %s, %s, %s, %s, %s FROM versions RETURNING id",
        [fingerprint, settings_revision, json.dumps(model_ids), encoder_id, topics_only, scorer_json],
    )


def load_scorer_json(database: Database, version_id: int) -> str:
    """Return the serialized scorer of the version `version_id`."""
    return database.fetch_value("SELECT scorer FROM versions WHERE id = %s", [version_id])


def activate_version(database: Database, version_id: int, fingerprint: str) -> None:
    """Activate `version_id` for the inputs with `fingerprint`. A change of version marks the index as stale.

    The replaced version becomes the rollback target, unless it is topics-only. The caller holds the model build lock.
    """
    state = load_active_state(database)
    values: dict[str, object] = {"fingerprint": fingerprint}
    if state.version_id != version_id:
        previous_id = state.previous_version_id if is_topics_only(database) else state.version_id
        values |= {
            "previous_version_id": None if previous_id == version_id else previous_id,
            "index_generation": None,
        }
    _ACTIVE_VERSIONS.activate_version(database, _WORKSPACE_SCOPE, version_id, values)


def set_index_generation(database: Database, generation: str | None, version_id: int | None) -> None:
    """Record that the index `generation` holds `version_id`. A `generation` of None requests a rebuild."""
    database.execute("UPDATE live SET index_generation = %s, index_version_id = %s", [generation, version_id])


def prune_inactive_results(database: Database) -> None:
    """Delete the scores, aggregates and topic distributions of all but the active and previous versions.

    All of them can be computed again.
    """
    state = load_active_state(database)
    retained_version_ids = [
        version_id for version_id in (state.version_id, state.previous_version_id) if version_id is not None
    ]
    inactive_version_ids = database.fetch_column(
        "SELECT id FROM versions WHERE id <> ALL(%s)", [retained_version_ids]
    )
    inactive_model_ids = database.fetch_column(
        "SELECT id FROM models EXCEPT SELECT value FROM versions, json_each_text(models) WHERE id = ANY(%s)",
        [retained_version_ids],
    )
    for table in ("scores", "outlet_days", "topic_days", "topic_outlets"):
        database.execute(f"DELETE FROM {table} WHERE version_id = ANY(%s)", [inactive_version_ids])
    database.execute("DELETE FROM vectors WHERE space = ANY(%s)", [inactive_model_ids])


def is_topics_only(database: Database) -> bool:
    """Return whether the active version is a topics-only one."""
    return bool(database.fetch_value("SELECT topics_only FROM live JOIN versions ON id = version_id"))


def is_rolled_back(database: Database) -> bool:
    """Return whether the active version was built from other inputs than those at its activation."""
    return bool(
        database.fetch_value(
            "SELECT NOT starts_with(versions.fingerprint, live.fingerprint) FROM live JOIN versions ON id = version_id"
        )
    )
