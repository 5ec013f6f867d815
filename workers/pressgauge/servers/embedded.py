"""A workspace's embedded servers, each started on demand."""

from collections.abc import Mapping
from pathlib import Path

import psutil

from pressgauge.config.servers import ServerSettings
from pressgauge.servers.airflow import ADMIN_USERNAME, AirflowServer
from pressgauge.servers.opensearch import OpenSearchServer
from pressgauge.servers.ports import LOOPBACK_HOST, build_local_url
from pressgauge.servers.postgres import PostgresServer
from pressgauge.servers.sample_sites import SampleSitesServer


class EmbeddedServers:
    """Postgres, the search server, Airflow and the sample sites, on the ports in `settings` or else on free ones.

    Everything but downloads is written under `state_directory`, which has mode 0700.
    """

    def __init__(self, state_directory: Path, settings: ServerSettings) -> None:
        state_directory = state_directory.resolve()
        self._airflow_port = settings.airflow_port
        self._postgres = PostgresServer(state_directory, settings.postgres_port)
        self._search = OpenSearchServer(state_directory, settings.search_port)
        self._sample_sites = SampleSitesServer(state_directory, settings.sample_sites_port)

    def ensure_database(self, database_name: str = "pressgauge") -> str:
        """Start Postgres and create `database_name` if needed. Return its DSN, which includes the password."""
        return self._postgres.ensure_database(database_name)

    def start_search_server(self) -> str:
        """Start the search server if needed, and return its URL once its shards have recovered."""
        return build_local_url(self._search.ensure_running())

    def start_airflow(self, env: Mapping[str, str]) -> str:
        """Start Airflow if needed, and return the URL of its UI and API.

        `env` is added to the tasks' environment, unless Airflow is running already.
        """
        return build_local_url(self._create_airflow_server(env).ensure_running())

    def get_airflow_credentials(self) -> tuple[str, Path]:
        """Return the admin's username and password file. The file is private, and exists once Airflow has started."""
        return ADMIN_USERNAME, self._create_airflow_server({}).password_file

    def get_users_file(self) -> Path:
        """Return the path of the user accounts file, which may not exist."""
        return self._create_airflow_server({}).users_file

    def start_sample_sites(self) -> None:
        """Start the demo's news sites if needed."""
        self._sample_sites.ensure_running()

    def get_server_addresses(self) -> dict[str, str | None]:
        """Return each server's URL (`host:port` for Postgres) by name, or None for one that is stopped."""
        port = self._postgres.find_active_port()
        addresses = {"postgres": f"{LOOPBACK_HOST}:{port}" if port else None}
        for server in (self._search, self._create_airflow_server({}), self._sample_sites):
            port = server.find_active_port()
            addresses[server.name] = build_local_url(port) if port else None
        return addresses

    def stop_servers(self) -> None:
        """Stop all servers. Airflow stops first, because its tasks would restart the others."""
        servers = (self._create_airflow_server({}), self._sample_sites, self._search, self._postgres)
        terminated_processes = [process for server in servers for process in server.ensure_stopped()]
        psutil.wait_procs(terminated_processes, timeout=3)  # until init has reaped them

    def _create_airflow_server(self, env: Mapping[str, str]) -> AirflowServer:
        return AirflowServer(self._postgres, self._airflow_port, env)
