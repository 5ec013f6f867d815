"""A production Airflow on loopback: CeleryExecutor, Redis, and workers with no shared directory or workspace."""

import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import psutil

from pressgauge.downloads import ensure_cached_directory
from pressgauge.servers.airflow import ADMIN_USERNAME, AirflowServer
from pressgauge.servers.airflow_api import AirflowClient
from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.installation import install_conda_package
from pressgauge.servers.ports import LOOPBACK_HOST, build_local_url
from pressgauge.servers.postgres import PostgresServer


def wait_until(condition, timeout_seconds=600):
    """Poll `condition` until its result is truthy, and return that. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition was not met within {timeout_seconds} seconds"
        time.sleep(0.5)
    return result


class WebhookServer(ThreadingHTTPServer):
    """A mock heartbeat service and notification webhook, which records requests in `received_messages`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.server.received_messages.append(json.loads(body) if body else "heartbeat")
            self.send_response_only(200)
            self.end_headers()

        def do_POST(self):
            self.do_GET()

    def __init__(self):
        super().__init__((LOOPBACK_HOST, 0), self.Handler)
        self.received_messages = []
        self.env = {
            "PRESSGAUGE_HEARTBEAT_URL": build_local_url(self.server_port),
            "PRESSGAUGE_NOTIFY_URLS": f"json://{LOOPBACK_HOST}:{self.server_port}/",
        }
        Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class RedisServer(Daemon):
    """Celery's broker and result backend."""

    name = display_name = "redis"

    def prepare_launch(self, port):
        executable = (
            ensure_cached_directory("redis-server", partial(install_conda_package, "redis-server"))
            / "bin"
            / "redis-server"
        )
        return LaunchSpec([[executable, "--bind", LOOPBACK_HOST, "--port", str(port), "--save", ""]])

    def is_ready(self, port):
        with socket.socket() as client_socket:
            return client_socket.connect_ex((LOOPBACK_HOST, port)) == 0


class CeleryWorker(Daemon):
    """An Airflow worker with its own home and task logs under `state_directory`."""

    name = display_name = "worker"
    should_inherit_variable = AirflowServer.should_inherit_variable

    def __init__(self, state_directory, env):
        super().__init__(state_directory, None)
        self.task_log_directory = self.working_directory / "logs"
        self._env = env | {
            "AIRFLOW_HOME": str(self.working_directory),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(self.task_log_directory),
            "SPT_NOENV": "1",
            "no_proxy": LOOPBACK_HOST,
        }

    def prepare_launch(self, port):
        self.log_file.write_text("")
        options = ["--skip-serve-logs", "--without-mingle", "--without-gossip", "--concurrency", "2"]
        command = [
            sys.executable,
            "-P",
            "-m",
            "airflow",
            "celery",
            "worker",
            "-H",
            self.state_directory.name,
            *options,
        ]
        return LaunchSpec([command], self._env)

    def is_ready(self, port):
        return " ready." in self.log_file.read_text()

    def list_task_logs(self, pattern):
        """Return this worker's log paths that match the glob `pattern`, relative to any DAG's log directory."""
        return list(self.task_log_directory.glob(f"dag_id=*/{pattern}"))

    def kill_processes(self):
        """Simulate a power failure: suspend all processes before killing any, so that none reports the failure."""
        processes = self._list_owned_processes(self._load_state())
        for send_signal in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    send_signal(process)
        self.ensure_stopped()


class ClusterApi(AirflowClient):
    """An `AirflowClient` with the additional endpoints that the tests need."""

    def call_endpoint(self, method, path, body=None):
        return self._send_request(method, path, json=body).raise_for_status().json()

    def wait_for_finished_runs(self, dag_id, **filters):
        """Return the runs of `dag_id` that match `filters`, once there is at least one and all have finished."""
        return wait_until(lambda: self._wait_for_runs(dag_id, filters))

    def list_backfills(self, dag_id):
        return self._fetch_all_pages("backfills", "backfills", dag_id=dag_id)

    def unpause_dag(self, dag_id):
        wait_until(
            lambda: self._send_request("PATCH", f"dags/{dag_id}", json={"is_paused": False}).is_success
        )

    def create_connections(self, servers):
        """Create the Postgres and search Connections for the server settings `servers`."""
        self._create_connection("pressgauge_postgres", servers.database_url, {})
        self._create_connection(
            "pressgauge_search", servers.search_url, {"index_prefix": servers.index_prefix}
        )

    def _create_connection(self, connection_id, url, extra):
        url_parts = urlsplit(url)
        connection = {
            "connection_id": connection_id,
            "conn_type": "generic",
            "host": url_parts.hostname,
            "port": url_parts.port,
            "login": url_parts.username,
            "password": url_parts.password and unquote(url_parts.password),
            "schema": url_parts.path.strip("/") or url_parts.scheme,
            "extra": json.dumps(extra),
        }
        self.call_endpoint("POST", "connections", connection)


class AirflowCluster:
    """An Airflow with its own Postgres and Redis, and two Celery workers."""

    def __init__(self, state_directory):
        self._state_directory = state_directory
        self._postgres = PostgresServer(state_directory, None)
        self._redis = RedisServer(state_directory, None)
        self._airflow = None
        self.workers = []

    def start_servers(self, servers, worker_env):
        """Start the cluster. The workers find the workspace's `servers` only through Airflow's Connections."""
        broker_url = f"redis://{LOOPBACK_HOST}:{self._redis.ensure_running()}"
        env = {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true",
            "AIRFLOW__CELERY__BROKER_URL": f"{broker_url}/0",
            "AIRFLOW__CELERY__RESULT_BACKEND": f"{broker_url}/1",
            "AIRFLOW__CELERY__SYNC_PARALLELISM": "1",
            "AIRFLOW__CELERY__OPERATION_TIMEOUT": "30",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "20",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "2",
        }
        self._airflow = AirflowServer(self._postgres, None, env)
        self.url = build_local_url(self._airflow.ensure_running())
        self.password = self._airflow.password_file.read_text().strip()
        timeout_seconds = 1800
        self.api = ClusterApi(self.url, ADMIN_USERNAME, self._airflow.password_file, timeout_seconds)
        env |= worker_env | {"AIRFLOW_CONFIG": str(self._airflow.working_directory / "airflow.cfg")}
        self.workers = [CeleryWorker(self._state_directory / name, env) for name in ("worker1", "worker2")]
        with ThreadPoolExecutor() as pool:
            list(pool.map(CeleryWorker.ensure_running, self.workers))
        self.api.create_connections(servers)

    def stop_servers(self):
        for worker in self.workers:
            worker.kill_processes()
        for server in filter(None, [self._airflow, self._redis, self._postgres]):
            server.ensure_stopped()
