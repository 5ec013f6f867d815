"""The embedded Airflow: an API server, a scheduler with its executor, and a DAG processor."""

import json
import os
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from pressgauge.atomic_files import write_private_file
from pressgauge.servers import airflow_users
from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.passwords import load_or_create_secret
from pressgauge.servers.ports import LOOPBACK_HOST, build_local_url, fetch_local_body
from pressgauge.servers.postgres import PostgresServer
from pressgauge.shipped import shipped

ADMIN_USERNAME = "admin"
HEALTH_PATH = "/api/v2/monitor/health"

_AIRFLOW_COMMAND = [sys.executable, "-P", "-m", "airflow"]

_AIRFLOW_SETTINGS = {
    "core.executor": "LocalExecutor",
    "core.parallelism": min(max(os.process_cpu_count() or 1, 3), 8),
    # The default method reimports Airflow in every worker, and its socket path is too long in a deep workspace.
    "core.mp_start_method": "fork",
    "core.load_examples": False,
    "core.dags_are_paused_at_creation": False,
    "core.auth_manager": "pressgauge.servers.airflow_auth.AuthManager",
    "core.simple_auth_manager_users": f"{ADMIN_USERNAME}:admin",
    "api.host": LOOPBACK_HOST,
    "api.workers": 1,
    "scheduler.scheduler_idle_sleep_time": 0.5,
    "dag_processor.parsing_processes": 1,
    "dag_processor.min_file_process_interval": 300,
    "workers.min_heartbeat_interval": 1,  # otherwise one short task in six idles for five seconds
    "workers.execution_api_retries": 9,  # on a busy machine the first tasks start before the API server listens
    "logging.colored_console_log": False,
    "logging.namespace_levels": "http.access=WARNING",
}


def list_unhealthy_components(health: Mapping[str, Any]) -> list[str]:
    """Return the required components that are not healthy in `health`, Airflow's response at `HEALTH_PATH`."""
    components = ("metadatabase", "scheduler", "dag_processor")
    return [component for component in components if health.get(component, {}).get("status") != "healthy"]


class AirflowServer(Daemon):
    """Airflow with its metadata database on `postgres`. `env` is added to the environment of its processes."""

    name = "airflow"
    display_name = "Airflow"

    def __init__(self, postgres: PostgresServer, fixed_port: int | None, env: Mapping[str, str]) -> None:
        super().__init__(postgres.state_directory, fixed_port)
        self.password_file = self.state_directory / "airflow.password"
        self.users_file = airflow_users.find_configured_users_file() or self.state_directory / "people.json"
        self._postgres = postgres
        self._env = env

    def ensure_running(self) -> int:
        """Start Postgres and Airflow if needed, and return Airflow's port. Restart it if the Postgres port changed."""
        dsn_fragment = f"@{LOOPBACK_HOST}:{self._postgres.ensure_running()}/"
        config_path = self.working_directory / "airflow.cfg"
        if self.find_active_port() and dsn_fragment not in config_path.read_text():
            self.ensure_stopped()
        return super().ensure_running()

    def prepare_launch(self, port: int) -> LaunchSpec:
        """Write the configuration for `port`, migrate once per Airflow version, and return the three commands."""
        self._write_config(port)
        (self.working_directory / "tmp").mkdir(exist_ok=True)
        inherited_no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
        env = {
            "AIRFLOW_HOME": str(self.working_directory),
            "AIRFLOW_CONFIG": str(self.working_directory / "airflow.cfg"),
            "TMPDIR": str(self.working_directory / "tmp"),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
            "SPT_NOENV": "1",  # otherwise setproctitle overwrites the marker variable that identifies a process
            "no_proxy": f"{LOOPBACK_HOST},{inherited_no_proxy}".rstrip(","),
            airflow_users.USERS_FILE_VARIABLE: str(self.users_file),
            **self._env,
        }
        airflow_version = version("apache-airflow-core")
        migration_marker = self._postgres.working_directory / f"airflow-{airflow_version}.migrated"
        if not migration_marker.exists():
            self.run_setup_command([*_AIRFLOW_COMMAND, "db", "migrate"], env)
            migration_marker.touch()
        subcommands = [["api-server"], ["scheduler", "--skip-serve-logs"], ["dag-processor"]]
        return LaunchSpec([[*_AIRFLOW_COMMAND, *subcommand] for subcommand in subcommands], env)

    def should_inherit_variable(self, variable: str) -> bool:
        """Exclude `AIRFLOW*`: settings for another Airflow would override this one's, including its database."""
        return not variable.startswith("AIRFLOW")

    def is_unmarked_child(self, process: psutil.Process, is_in_orphaned_session: bool) -> bool:
        """Match executor workers by session and name, because only root can read their environment."""
        return is_in_orphaned_session and process.name().startswith("airflow")

    def is_ready(self, port: int) -> bool:
        """Return whether the API server on `port` reports all required components as healthy."""
        return not list_unhealthy_components(json.loads(fetch_local_body(port, HEALTH_PATH) or "{}"))

    def _write_config(self, port: int) -> None:
        """Write `airflow.cfg`. Secrets go into private files, because every task inherits the environment."""
        passwords_path = self.working_directory / "passwords.json"
        admin_password = load_or_create_secret(self.password_file)
        write_private_file(passwords_path, json.dumps({ADMIN_USERNAME: admin_password}))
        dsn = self._postgres.ensure_database("airflow")
        fernet_secret = load_or_create_secret(self.working_directory / "fernet.key")
        settings = _AIRFLOW_SETTINGS | {
            "core.dags_folder": shipped("dags"),
            "core.plugins_folder": shipped("plugins"),
            "core.execution_api_server_url": f"{build_local_url(port)}/execution/",
            "core.simple_auth_manager_passwords_file": passwords_path,
            "core.fernet_key": fernet_secret[:43] + "=",  # 32 bytes in base64
            "database.sql_alchemy_conn": dsn.replace("postgresql:", "postgresql+psycopg2:", 1),
            "api.port": port,
            "api.base_url": build_local_url(port),
            "api.secret_key": load_or_create_secret(self.working_directory / "api.key"),
            "api_auth.jwt_secret": load_or_create_secret(self.working_directory / "jwt.key"),
            "logging.base_log_folder": self.state_directory / "logs" / "airflow",
        }
        section_texts: dict[str, str] = {}
        for name, value in settings.items():
            section, key = name.split(".")
            line = f"{key} = {str(value).replace('%', '%%')}\n"
            section_texts[section] = section_texts.get(section, f"[{section}]\n") + line
        write_private_file(self.working_directory / "airflow.cfg", "\n".join(section_texts.values()))
