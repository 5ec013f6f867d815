"""A workspace: its settings, and connections to its servers, which start when first needed."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pressgauge.config import settings_file
from pressgauge.config.servers import ServerSettings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.search.client import SearchClient
from pressgauge.search.index import SearchIndex
from pressgauge.servers.embedded import EmbeddedServers
from pressgauge.store import scoring_versions
from pressgauge.store import settings as stored_settings
from pressgauge.store.database import Database
from pressgauge.store.migrations import migrate_database

_ENVIRONMENT_KEYS = [key for key in ServerSettings.model_fields if not key.endswith("_port")]


def create_workspace(directory: Path) -> bool:
    """Write the starter settings to `directory`. Return False, and change nothing, if it is a workspace already."""
    settings_path = directory / settings_file.SETTINGS_FILE_NAME
    if settings_path.exists():
        return False
    directory.mkdir(parents=True, exist_ok=True)
    settings_file.create_settings_file(settings_path)
    return True


class Workspace:
    """The workspace in `directory`, by default `PRESSGAUGE_WORKSPACE` or the current directory.

    `server_overrides` holds settings of `[servers]`. They override the file's, and the environment overrides both.
    A worker needs no directory: given a `database_url`, it reads the settings from Postgres alone. Without a
    settings file or a `database_url`, the constructor raises UserError.
    """

    def __init__(
        self, directory: Path | None = None, server_overrides: Mapping[str, str] | None = None
    ) -> None:
        environment = {key: os.environ.get(f"PRESSGAUGE_{key.upper()}") for key in _ENVIRONMENT_KEYS}
        self._server_overrides = {
            **(server_overrides or {}),
            **{key: value for key, value in environment.items() if value},
        }
        self.directory = (directory or Path(os.environ.get("PRESSGAUGE_WORKSPACE", "."))).resolve()
        self.settings_path = self.directory / settings_file.SETTINGS_FILE_NAME
        self.state_directory = self.directory / ".pressgauge"  # of the embedded servers
        if not self.settings_path.exists() and "database_url" not in self._server_overrides:
            raise UserError(
                f"{self.directory} is not a workspace; run `pressgauge init` there, or name one with --workspace."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "database" in vars(self):
            self.database.close()

    @cached_property
    def servers(self) -> ServerSettings:
        """The `[servers]` settings, with the overrides applied."""
        return self._apply_overrides(
            settings_file.read_settings_file(self.settings_path).servers
            if self.settings_path.exists()
            else ServerSettings()
        )

    @property
    def notify_urls(self) -> list[str]:
        """The distinct notification URLs, even when the rest of the file is invalid: that error must be reported."""
        try:
            urls = self.servers.notify_urls
        except UserError:
            if not self.settings_path.exists():
                raise
            urls = self._apply_overrides(settings_file.read_server_settings(self.settings_path)).notify_urls
        return list(dict.fromkeys(urls.split() if isinstance(urls, str) else urls))

    @cached_property
    def embedded_servers(self) -> EmbeddedServers:
        return EmbeddedServers(self.state_directory, self.servers)

    @property
    def database_url(self) -> str:
        """The configured URL, or else that of the embedded server, which this starts."""
        return self.servers.database_url or self.embedded_servers.ensure_database()

    def connect_database(self) -> Database:
        """Return a new connection, without migrating the database or applying the settings file."""
        return Database(self.database_url)

    @cached_property
    def database(self) -> Database:
        """The shared connection. Opening it migrates the database and applies the settings file."""
        database = self.connect_database()
        migrate_database(database)
        if self.settings_path.exists():
            self._sync_settings_file(database)
        return database

    @cached_property
    def index(self) -> SearchIndex:
        """The search index, on the configured server or else on the embedded one, which this starts."""
        servers = self.servers
        if not servers.search_url:
            return SearchIndex(
                SearchClient(self.embedded_servers.start_search_server()), servers.index_prefix
            )
        return SearchIndex(
            SearchClient(servers.search_url, servers.search_api_key, self.ca_file), servers.index_prefix
        )

    @property
    def ca_file(self) -> Path | None:
        """The CA certificate file for the search server. A relative path starts at the workspace directory."""
        configured_path = self.servers.search_ca_file
        return self.directory / Path(configured_path).expanduser() if configured_path else None

    @property
    def settings(self) -> Settings:
        """The latest settings. Each access queries the database."""
        return self.load_latest_settings()[1]

    def load_latest_settings(self) -> tuple[int, Settings]:
        """Return the latest revision number and its settings. Raise UserError if none are stored."""
        revision = stored_settings.load_latest_revision(self.database)
        settings = stored_settings.load_settings(self.database, revision)
        if settings is None:
            raise UserError(
                "This database has no settings yet; run `pressgauge init`, then `pressgauge source add`."
            )
        return revision, settings

    def load_active_settings(self) -> tuple[int | None, Settings]:
        """Return the active scoring version's id and settings, or None and the latest settings if there is none."""
        version = scoring_versions.find_active_version(self.database)
        return (version.id, version.settings) if version else (None, self.settings)

    def edit_settings(self, compute_changes: Callable[[Settings], dict[str, Any]]) -> None:
        """Save a revision with the fields that `compute_changes` returns for the latest settings, and sync the file.

        Raise UserError if the result is invalid. If nothing changes, no revision is saved.
        """
        with self.database.acquire_lock("settings"):
            revision, settings = self.load_latest_settings()
            new_settings = settings_file.validate_document(
                Settings, dict(settings) | compute_changes(settings), "The settings"
            )
            if new_settings != settings:
                stored_settings.save_settings(self.database, revision + 1, new_settings)
            if self.settings_path.exists():
                self._sync_settings_file(self.database)

    def edit_servers(self, **changes: Any) -> None:
        """Write `changes` to the `[servers]` section of the settings file, and reset the cached server settings."""
        settings_file.update_settings_file(
            self.settings_path,
            servers=settings_file.read_settings_file(self.settings_path).servers.model_copy(update=changes),
        )
        for property_name in ("servers", "embedded_servers"):
            vars(self).pop(property_name, None)

    def _apply_overrides(self, file_servers: ServerSettings) -> ServerSettings:
        return settings_file.validate_document(
            ServerSettings, file_servers.model_dump() | self._server_overrides, "The environment"
        )

    def _sync_settings_file(self, database: Database) -> None:
        """Store an edited file, or rewrite a stale one. Raise UserError for one that is both stale and edited."""
        with database.acquire_lock("settings"):
            file_contents = settings_file.read_settings_file(self.settings_path)
            revision = stored_settings.load_latest_revision(database)
            latest_settings = stored_settings.load_settings(database, revision)
            # Compared as JSON, since the order of criteria and classes matters too.
            if latest_settings is None or (
                file_contents.revision == revision
                and file_contents.settings.model_dump_json() != latest_settings.model_dump_json()
            ):
                revision += 1
                latest_settings = file_contents.settings
                stored_settings.save_settings(database, revision, latest_settings)
            elif file_contents.settings not in (
                latest_settings,
                stored_settings.load_settings(database, file_contents.revision),
            ):
                raise UserError(
                    f"{self.settings_path} was edited from revision {file_contents.revision}, "
                    f"but the settings are at revision {revision}; "
                    f"set `revision = {revision}` in it to overwrite them, or undo your edit."
                )
            if file_contents.revision != revision:
                settings_file.update_settings_file(
                    self.settings_path, revision=revision, **dict(latest_settings)
                )
