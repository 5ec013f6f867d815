"""The embedded Postgres, and through it the lifecycle that all embedded servers share."""

import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import psycopg2
import pytest

from pressgauge.errors import ServerError, UserError

pytestmark = pytest.mark.servers

# Prints the imported submodules of filelock. The package itself is always in `sys.modules`, as a lazy module.
_CONNECT_SCRIPT = """
import sys
from pathlib import Path
from pressgauge.config.servers import ServerSettings
from pressgauge.servers.embedded import EmbeddedServers
EmbeddedServers(Path(sys.argv[1]), ServerSettings()).ensure_database()
print([name for name in sys.modules if name.startswith("filelock.")])
"""


def execute_sql(dsn, statement):
    with closing(psycopg2.connect(dsn)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def find_postmaster(state_directory):
    return psutil.Process(int((state_directory / "postgres/data/postmaster.pid").read_text().split()[0]))


def filter_running_processes(processes):
    return [
        process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    ]


def test_status_and_stop_create_no_files(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    assert servers.get_server_addresses() == dict.fromkeys(["postgres", "search", "airflow", "sample_sites"])
    servers.stop_servers()
    assert not state_directory.exists()


def test_concurrent_callers_share_one_private_server(servers_factory, state_directory):
    with ThreadPoolExecutor() as pool:
        [dsn] = set(pool.map(lambda _: servers_factory(state_directory).ensure_database(), range(4)))
    assert execute_sql(dsn, "SELECT lower('НОВОСТИ')") == "новости"
    assert execute_sql(dsn, "SHOW listen_addresses") == "127.0.0.1"
    assert state_directory.stat().st_mode & 0o777 == 0o700
    with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
        psycopg2.connect(dsn, password="wrong")


def test_connecting_to_an_existing_database_does_not_import_filelock(servers_factory, state_directory):
    servers_factory(state_directory).ensure_database()
    command = [sys.executable, "-c", _CONNECT_SCRIPT, state_directory]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_stop_leaves_no_process_and_restart_reuses_the_port(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    dsn = servers.ensure_database()
    processes = [find_postmaster(state_directory), *find_postmaster(state_directory).children()]
    with closing(psycopg2.connect(dsn)):
        servers.stop_servers()
    assert filter_running_processes(processes) == []
    assert servers.get_server_addresses()["postgres"] is None
    assert servers.ensure_database() == dsn


def test_rows_survive_a_kill_that_leaves_an_orphan(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    execute_sql(servers.ensure_database(), "CREATE TABLE numbers AS SELECT 7")
    postmaster = find_postmaster(state_directory)
    children = postmaster.children()
    children[0].suspend()
    postmaster.kill()
    postmaster.wait()
    assert execute_sql(servers.ensure_database(), "TABLE numbers") == 7
    assert filter_running_processes(children) == []


def test_unrelated_process_with_the_recorded_pid_is_not_signaled(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    servers.ensure_database()
    state = json.loads((state_directory / "postgres.json").read_text())
    servers.stop_servers()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as unrelated_process:
        [start_time] = state["births"].values()
        state["births"] = {unrelated_process.pid: start_time}
        (state_directory / "postgres.json").write_text(json.dumps(state))
        assert servers.get_server_addresses()["postgres"] is None
        servers.stop_servers()
        assert unrelated_process.poll() is None


def test_moved_workspace_keeps_its_rows_and_a_copy_gets_its_own_server(
    servers_factory, state_directory, tmp_path
):
    execute_sql(servers_factory(state_directory).ensure_database(), "CREATE TABLE numbers AS SELECT 7")
    moved_directory = state_directory.rename(tmp_path / "moved")
    original_dsn = servers_factory(moved_directory).ensure_database()
    copy_dsn = servers_factory(shutil.copytree(moved_directory, tmp_path / "copy")).ensure_database()
    execute_sql(copy_dsn, "DELETE FROM numbers")
    assert execute_sql(original_dsn, "TABLE numbers") == 7


def test_port_in_use_is_replaced_unless_it_is_fixed(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    port = urlsplit(servers.ensure_database()).port
    servers.stop_servers()
    with socket.create_server(("127.0.0.1", port)):
        with pytest.raises(UserError, match=f"Port {port} is in use.*postgres_port"):
            servers_factory(state_directory, postgres_port=port).ensure_database()
        assert urlsplit(servers.ensure_database()).port != port


def test_startup_failure_names_the_log_file(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    servers.ensure_database()
    servers.stop_servers()
    (state_directory / "postgres/data/postgresql.conf").write_text("no such setting")
    with pytest.raises(ServerError, match=r"stopped while starting.*postgres\.log"):
        servers.ensure_database()
    assert "syntax error" in (state_directory / "logs/postgres.log").read_text()
