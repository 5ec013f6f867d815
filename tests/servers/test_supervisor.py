"""`pressgauge up --watch`, and the systemd unit that `pressgauge service` prints."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from pressgauge.jobs.workspace import Workspace, create_workspace
from tests.conftest import CliUser

# The command line, with a small HTTP server in place of Airflow, which takes a minute to start.
CLI_WITH_FAKE_AIRFLOW_SCRIPT = """
import sys
from pressgauge import cli, jobs
from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.embedded import EmbeddedServers
from pressgauge.servers.ports import LOOPBACK_HOST, fetch_local_body

class FakeAirflowServer(Daemon):
    name = "airflow"
    display_name = "Airflow"
    def prepare_launch(self, port):
        return LaunchSpec([[sys.executable, "-m", "http.server", "--bind", LOOPBACK_HOST, str(port)]])
    def is_ready(self, port):
        return fetch_local_body(port, "/") is not None

EmbeddedServers._create_airflow_server = lambda self, env: FakeAirflowServer(self._postgres.state_directory, None)
jobs.operations.servers.POLL_INTERVAL_SECONDS = 0.05
cli.main()
"""

# Holds the supervisor's lock file `sys.argv[1]` with a plain `flock`, until its stdin is closed.
HOLD_LOCK_SCRIPT = """
import fcntl, os, sys
with open(sys.argv[1], "a") as lock_file:
    fcntl.flock(lock_file, fcntl.LOCK_EX)
    print(os.getpid(), file=lock_file, flush=True)
    print("locked", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def operator(tmp_path):
    """A user whose workspace path has characters that are special in a systemd unit."""
    directory = tmp_path / 'my 100% "news" $HOME'
    create_workspace(directory)
    yield CliUser(directory)
    CliUser(directory).run_command("down")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_unit_is_valid_and_contains_no_secret(operator, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSGAUGE_HEARTBEAT_URL", "http://127.0.0.1:1/hunter2")
    result = operator.invoke_command("service")
    assert "hunter2" not in result.output
    assert "will not see PRESSGAUGE_HEARTBEAT_URL" in result.stderr
    (tmp_path / "pressgauge.service").write_text(result.stdout)
    verification = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "pressgauge.service"], capture_output=True, text=True
    )
    assert verification.returncode == 0
    assert "pressgauge" not in verification.stderr


def test_plain_flock_holder_excludes_a_supervisor_and_is_stopped_by_down(operator):
    lock_path = operator.directory / ".pressgauge" / "watcher.lock"
    lock_path.parent.mkdir()
    command = [sys.executable, "-c", HOLD_LOCK_SCRIPT, lock_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as lock_holder:
        assert lock_holder.stdout.readline()
        assert "Another process watches" in operator.expect_error("up", "--watch")
        operator.run_command("down")
        assert lock_holder.wait(10) == -signal.SIGTERM


def test_unit_command_restarts_killed_postgres_and_exits_on_down(operator, search_url):
    Workspace(operator.directory).edit_servers(search_url=search_url)
    unit_lines = operator.run_command("service").splitlines()
    (exec_line,) = [line for line in unit_lines if line.startswith("ExecStart=")]
    arguments = shlex.split(exec_line.partition("=")[2].replace("%%", "%"))
    assert arguments[:4] == [f":{sys.executable}", "-P", "-m", "pressgauge"]
    command = [sys.executable, "-c", CLI_WITH_FAKE_AIRFLOW_SCRIPT, *arguments[4:]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as supervisor:
        try:
            assert any("Airflow is at" in line for line in supervisor.stderr)
            assert "Another process watches" in operator.expect_error("up", "--watch")
            pid = (operator.directory / ".pressgauge/postgres/data/postmaster.pid").read_text().split()[0]
            os.kill(int(pid), signal.SIGKILL)
            assert any("Found stopped: postgres" in line for line in supervisor.stderr)
            assert any("Airflow is at" in line for line in supervisor.stderr)
            assert operator.run_json("status")["database"]
            operator.run_command("down")
            assert "Stopping Postgres" in supervisor.stderr.read()
            assert supervisor.wait() == 0
        finally:
            supervisor.kill()
    assert operator.run_json("status")["database"] is None
