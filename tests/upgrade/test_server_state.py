"""The current code finds and stops the embedded servers that a release started."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.upgrade.client import run_command

pytestmark = pytest.mark.servers

STATUS_KEYS = {"postgres.json": "database", "search.json": "search_url"}


@pytest.fixture
def start_process():
    """A factory of idle processes that substitute for a server's."""
    with ExitStack() as stack:

        def start_idle_process(marker):
            command = [sys.executable, "-c", "import time; time.sleep(600)"]
            environment = os.environ | {"PRESSGAUGE_SERVER_MARK": marker}
            process = stack.enter_context(subprocess.Popen(command, env=environment, start_new_session=True))
            stack.callback(process.kill)
            return process

        yield start_idle_process


def get_start_time(process):
    """Return the start time as state files store it: on Linux, in seconds since boot."""
    return round(psutil.Process(process.pid).create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)


@pytest.mark.parametrize("file_name", STATUS_KEYS)
def test_a_running_server_is_found_and_stopped(release, file_name, start_process, tmp_path):
    run_command(tmp_path, "init")
    state_path, marker = tmp_path.resolve() / ".pressgauge" / file_name, secrets.token_hex(16)
    state_path.parent.mkdir(exist_ok=True)
    leader, orphan = start_process(marker), start_process(marker)
    state = release.read_json("server_states")[file_name] | {
        "path": str(state_path.parent),
        "inode": state_path.parent.stat().st_ino,
        "mark": marker,
        "births": {leader.pid: get_start_time(leader)},
    }
    state_path.write_text(json.dumps(state))

    status = json.loads(run_command(tmp_path, "status", "--json"))
    assert status[STATUS_KEYS[file_name]].endswith(f":{state['port']}")

    run_command(tmp_path, "down")
    assert leader.poll() is not None
    assert orphan.poll() is not None
    assert state.keys() <= json.loads(state_path.read_text()).keys()
