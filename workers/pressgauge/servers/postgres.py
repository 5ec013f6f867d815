"""The embedded Postgres."""

import shutil
import signal
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg2
from psycopg2 import sql

from pressgauge.downloads import ensure_cached_directory
from pressgauge.file_locks import acquire_file_lock
from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.installation import install_conda_package
from pressgauge.servers.passwords import load_or_create_secret
from pressgauge.servers.ports import LOOPBACK_HOST
from pressgauge.servers.privileges import prepare_privilege_drop

_DATABASE_USER = "pressgauge"

_POSTGRES_SETTINGS = {
    "listen_addresses": LOOPBACK_HOST,
    "unix_socket_directories": "",
    "max_connections": "200",
    "shared_buffers": "512MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "4GB",
    "checkpoint_timeout": "15min",
    "wal_compression": "lz4",
    "default_toast_compression": "lz4",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    "dynamic_shared_memory_type": "mmap",  # containers have only 64 MB in /dev/shm
}


class PostgresServer(Daemon):
    """A Postgres cluster on loopback with password authentication, installed from conda-forge on first use."""

    name = "postgres"
    display_name = "Postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to disconnect

    def ensure_database(self, database_name: str) -> str:
        """Start the server and create `database_name` if needed. Return its DSN, which includes the password."""
        port = self.ensure_running()
        with (
            closing(psycopg2.connect(self._build_dsn(port, "postgres"))) as connection,
            connection.cursor() as cursor,
        ):
            connection.autocommit = True
            if not _has_database(cursor, database_name):
                with acquire_file_lock(self.state_directory / "databases.lock"):
                    if not _has_database(cursor, database_name):
                        cursor.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database_name)))
        return self._build_dsn(port, database_name)

    def prepare_launch(self, port: int) -> LaunchSpec:
        """Install Postgres and create the cluster if needed, and return the command that serves it on `port`."""
        prefix = ensure_cached_directory("postgresql-18", partial(install_conda_package, "postgresql=18"))
        command_prefix = prepare_privilege_drop(self.working_directory)
        if not self._data_directory.exists():
            self._create_cluster([*command_prefix, prefix / "bin" / "initdb"])
        self._data_directory.chmod(0o700)  # copying may have widened the mode, which Postgres rejects
        # After a reboot the pid in this file may be an unrelated process, which Postgres would take for a postmaster.
        (self._data_directory / "postmaster.pid").unlink(missing_ok=True)
        setting_options = [f"--{name}={value}" for name, value in _POSTGRES_SETTINGS.items()]
        arguments: list[str | Path] = ["-D", self._data_directory, f"--port={port}", *setting_options]
        return LaunchSpec([[*command_prefix, prefix / "bin" / "postgres", *arguments]])

    def is_ready(self, port: int) -> bool:
        """Return whether Postgres accepts a connection on `port`."""
        try:
            psycopg2.connect(self._build_dsn(port, "postgres"), connect_timeout=5).close()
        except psycopg2.OperationalError:
            return False
        return True

    def is_unmarked_child(self, process: psutil.Process, is_in_orphaned_session: bool) -> bool:
        """Return whether `process` is a Postgres process that runs in this cluster's data directory."""
        return process.name() == "postgres" and Path(process.cwd()) == self._data_directory

    @property
    def _data_directory(self) -> Path:
        return self.working_directory / "data"

    @property
    def _password_file(self) -> Path:
        return self.state_directory / "postgres.password"

    def _build_dsn(self, port: int, database_name: str) -> str:
        password = load_or_create_secret(self._password_file)
        return (
            f"postgresql://{_DATABASE_USER}:{password}@{LOOPBACK_HOST}:{port}/{quote(database_name, safe='')}"
        )

    def _create_cluster(self, initdb_command: list[str | Path]) -> None:
        """Run `initdb_command` in a staging directory and rename it, so that a killed run leaves no partial cluster."""
        staging_directory = self.working_directory / "draft"
        shutil.rmtree(staging_directory, ignore_errors=True)
        load_or_create_secret(self._password_file)
        options = [
            f"--username={_DATABASE_USER}",
            f"--pwfile={self._password_file}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        ]
        self.run_setup_command([*initdb_command, "-D", staging_directory, *options], {})
        staging_directory.rename(self._data_directory)


def _has_database(cursor: psycopg2.extensions.cursor, database_name: str) -> bool:
    cursor.execute("SELECT FROM pg_database WHERE datname = %s", [database_name])
    return cursor.rowcount > 0
