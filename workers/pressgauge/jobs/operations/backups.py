"""Backs up a workspace to one file, and restores it.

The file is a ZIP archive of the manifest, `pressgauge.json`, and each table in COPY's text format, gzipped.
"""

import io
import logging
import os
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import tomlkit
from isal import igzip
from pydantic import TypeAdapter

from pressgauge import atomic_files
from pressgauge.config import settings_file
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.jobs import indexing
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.servers import airflow_users
from pressgauge.servers.airflow_users import UserAccount
from pressgauge.store import scoring_versions
from pressgauge.store import settings as stored_settings
from pressgauge.store.snapshots import DatabaseSchema, SnapshotDatabase

log = logging.getLogger(__name__)

_MANIFEST_FILE_NAME = "pressgauge.json"
_PREVIOUS_SETTINGS_FILE_NAME = "pressgauge.before-restore.toml"


@dataclass(frozen=True)
class BackupManifest:
    """The contents of a backup other than its table rows."""

    format_version: Literal[1] = field(metadata={"alias": "format"})
    taken_at: datetime
    article_count: int = field(metadata={"alias": "articles"})
    schema: DatabaseSchema = field(metadata={"alias": "layout"})
    # The settings file, saved for its comments. It omits [servers], which holds one machine's secrets.
    # None for a backup from a worker, which has no such file.
    settings_text: str | None = field(metadata={"alias": "settings_file"})
    users: dict[str, UserAccount] = field(metadata={"alias": "people"})  # with password hashes only


def create_backup(workspace: Workspace, output_path: Path) -> BackupManifest:
    """Write a backup of `workspace` to `output_path` atomically, and return its manifest.

    Raise UserError if the output directory is missing, or if `output_path` exists and is not a backup.
    """
    if not output_path.parent.is_dir():
        raise UserError(
            f"The output directory {output_path.parent} does not exist; create it or change the path."
        )
    if output_path.exists() and not _is_backup_or_empty(output_path):
        raise UserError(f"{output_path} already exists, and is not a backup; name a new file.")
    with workspace.database.acquire_lock("backup"):
        atomic_files.delete_stale_temporary_files(output_path)
        return _write_backup(workspace, output_path)


def _write_backup(workspace: Workspace, output_path: Path) -> BackupManifest:
    with (
        closing(SnapshotDatabase(workspace.database_url)) as database,
        atomic_files.open_atomic(output_path, private=True) as output_file,
        zipfile.ZipFile(output_file, "w") as archive,
        database.open_snapshot() as schema,
    ):
        settings_text = (
            _replace_servers_table(_read_settings_text(workspace.settings_path), "")
            if workspace.settings_path.exists()
            else None
        )
        accounts = airflow_users.load_accounts(workspace.embedded_servers.get_users_file())
        manifest = BackupManifest(
            1, datetime.now(UTC), database.count_articles(), schema, settings_text, accounts
        )
        archive.writestr(
            _MANIFEST_FILE_NAME, TypeAdapter(BackupManifest).dump_json(manifest, indent=2, by_alias=True)
        )
        for table, columns in schema.tables.items():
            with (
                archive.open(_get_member_name(table), "w", force_zip64=True) as member,
                io.BufferedWriter(igzip.open(member, "wb", 1), 1 << 20) as table_stream,
            ):
                database.dump_table(table, columns, table_stream)
    return manifest


def restore_backup(directory: Path, backup_path: Path) -> BackupManifest:
    """Restore `backup_path` into the workspace in `directory`, build its index, and return the manifest.

    The workspace is created if missing, and keeps its [servers] settings and its accounts. Raise UserError if it is
    not empty, or if the file is not a complete backup.
    """
    manifest = _read_manifest(backup_path, verify_checksums=True)
    is_new_workspace = not os.environ.get("PRESSGAUGE_DATABASE_URL") and create_workspace(directory)
    with Workspace(directory) as workspace:
        has_settings_file = workspace.settings_path.exists()
        if has_settings_file and settings_file.read_settings_file(workspace.settings_path).sources:
            raise UserError(
                "This workspace is not empty (it has sources), so nothing was changed; "
                "restore into a new directory with --workspace."
            )
        # The lock blocks any concurrent command that would migrate the database.
        with (
            closing(SnapshotDatabase(workspace.database_url)) as database,
            database.acquire_lock("migrations"),
            database.open_transaction(),
        ):
            _restore_tables(database, backup_path, manifest)
            _restore_users(workspace, manifest.users)
            # This precedes the commit: after it, the old file would be taken for an edit of the restored settings.
            if has_settings_file:
                if not is_new_workspace:
                    atomic_files.write_private_file(
                        workspace.directory / _PREVIOUS_SETTINGS_FILE_NAME,
                        _read_settings_text(workspace.settings_path),
                    )
                _restore_settings_file(workspace.settings_path, database, manifest.settings_text)
        try:
            indexing.sync_index(workspace)
        except PressgaugeError as error:
            raise type(error)(f"The backup is restored; the next `run` builds its index. {error}") from error
    return manifest


def _get_member_name(table: str) -> str:
    return f"tables/{table}.tsv.gz"


def _read_manifest(backup_path: Path, *, verify_checksums: bool = False) -> BackupManifest:
    """Return the manifest of `backup_path`. Raise UserError unless the file is a backup with all its tables."""
    try:
        with zipfile.ZipFile(backup_path) as archive:
            manifest = TypeAdapter(BackupManifest).validate_json(archive.read(_MANIFEST_FILE_NAME))
            has_all_tables = set(map(_get_member_name, manifest.schema.tables)) <= set(archive.namelist())
            if has_all_tables and not (verify_checksums and archive.testzip()):
                return manifest
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError:
        pass
    raise UserError(
        f"{backup_path} is not a complete Pressgauge backup: it is truncated, damaged or another kind of file; "
        "copy it again, or name one that `pressgauge backup` wrote."
    )


def _is_backup_or_empty(path: Path) -> bool:
    """Return whether `path` may be overwritten. An empty file may, because `mktemp` creates one."""
    try:
        return path.is_file() and (not path.stat().st_size or bool(_read_manifest(path)))
    except UserError:
        return False


def _restore_tables(database: SnapshotDatabase, backup_path: Path, manifest: BackupManifest) -> None:
    with zipfile.ZipFile(backup_path) as archive, database.open_restore_transaction(manifest.schema):
        log.info("Restoring %s articles", f"{manifest.article_count:,}")
        for table, columns in manifest.schema.tables.items():
            with archive.open(_get_member_name(table)) as member, igzip.open(member) as table_stream:
                database.restore_table(table, columns, table_stream)
    scoring_versions.set_index_generation(
        database, None, scoring_versions.load_active_state(database).index_version_id
    )


def _restore_users(workspace: Workspace, backup_accounts: dict[str, UserAccount]) -> None:
    """Add `backup_accounts` to the workspace. An existing account with the same username is kept."""
    if backup_accounts:
        with airflow_users.edit_accounts(workspace.embedded_servers.get_users_file()) as accounts:
            accounts.update(backup_accounts | accounts)


def _restore_settings_file(path: Path, database: SnapshotDatabase, settings_text: str | None) -> None:
    """Write the latest settings in `database` to `path`, with its own [servers] and the comments of `settings_text`."""
    revision = stored_settings.load_latest_revision(database)
    settings = stored_settings.load_settings(database, revision)
    assert settings  # opening the workspace for the backup stored its settings
    if settings_text is None:
        settings_text = tomlkit.dumps(settings.model_dump(mode="json", by_alias=True, exclude_defaults=True))
    atomic_files.write_private_file(path, _replace_servers_table(settings_text, _read_settings_text(path)))
    settings_file.update_settings_file(path, revision=revision, **dict(settings))


def _replace_servers_table(settings_text: str, servers_source_text: str) -> str:
    """Return the TOML `settings_text` with the [servers] table of the TOML `servers_source_text`."""
    document = tomlkit.parse(settings_text)
    document["servers"] = tomlkit.parse(servers_source_text).get("servers", {})
    return tomlkit.dumps(document)


def _read_settings_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")
