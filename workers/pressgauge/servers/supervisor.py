"""The lock file and the systemd unit of the supervisor, the process that `pressgauge up --watch` runs."""

import os
import pwd
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import lazy_loader

from pressgauge.errors import UserError

filelock = lazy_loader.load("filelock")  # `status` and `doctor` import this module but take no lock

_LOCK_FILE_NAME = "watcher.lock"  # contains the pid of the supervisor
_CACHE_VARIABLES = ["XDG_CACHE_HOME", "HF_HOME"]  # without these the service would download everything again

# The colon before the program keeps systemd from reading a $ in a path as a variable.
_UNIT_TEMPLATE = """\
# Save as /etc/systemd/system/pressgauge.service, then: systemctl enable --now pressgauge
[Unit]
Description=Pressgauge media monitoring
Wants=network-online.target
After=network-online.target
RequiresMountsFor={workspace_directory}

[Service]
User={user}
{environment}ExecStart={program} -P -m pressgauge --workspace {workspace_directory} up --watch
Restart=on-failure
RestartSec=30
# Only the watcher is told to stop. It stops Airflow first and Postgres last.
KillMode=mixed
TimeoutStopSec=420
# A task that runs out of memory must not take the servers with it.
OOMPolicy=continue
UMask=0077

[Install]
WantedBy=multi-user.target
"""


def render_systemd_unit(workspace_directory: Path) -> str:
    """Return a unit that supervises `workspace_directory`. Raise UserError if a path contains a control character.

    The service runs as the directory's owner, so `sudo pressgauge service` prints the same unit.
    """
    owner_uid = workspace_directory.stat().st_uid
    try:
        user = pwd.getpwuid(owner_uid).pw_name
    except KeyError:
        user = str(owner_uid)
    assignments = [
        _quote_unit_value(f"{name}={os.environ[name]}") for name in _CACHE_VARIABLES if os.environ.get(name)
    ]
    return _UNIT_TEMPLATE.format(
        user=user,
        workspace_directory=_quote_unit_value(str(workspace_directory)),
        program=_quote_unit_value(f":{sys.executable}"),
        environment="".join(f"Environment={assignment}\n" for assignment in assignments),
    )


def list_omitted_variables() -> list[str]:
    """Return the set `PRESSGAUGE_*` variables that the unit omits: they may be secret, and it is world-readable."""
    return sorted({name for name in os.environ if name.startswith("PRESSGAUGE_")} - {"PRESSGAUGE_WORKSPACE"})


@contextmanager
def acquire_supervisor_lock(state_directory: Path) -> Iterator[None]:
    """Hold the supervisor lock in `state_directory`, with this pid in its file. Raise UserError if it is held."""
    state_directory.mkdir(mode=0o700, exist_ok=True)
    with (state_directory / _LOCK_FILE_NAME).open("a") as lock_file:  # closing it releases the lock
        if not filelock.lock_descriptor(lock_file.fileno(), blocking=False):
            raise UserError("Another process watches this workspace's servers; `pressgauge down` stops it.")
        lock_file.truncate(0)
        print(os.getpid(), file=lock_file, flush=True)
        yield


def stop_supervisor(state_directory: Path) -> None:
    """Send SIGTERM to the supervisor of `state_directory`, if there is one, and wait until it releases its lock.

    The recorded pid is used only while the lock is held, so a reused pid is never signaled.
    """
    lock_path = state_directory / _LOCK_FILE_NAME
    with suppress(FileNotFoundError, ProcessLookupError), lock_path.open() as lock_file:
        if not filelock.lock_descriptor(lock_file.fileno(), blocking=False):
            os.kill(int(lock_file.read()), signal.SIGTERM)
            filelock.lock_descriptor(lock_file.fileno())


def _quote_unit_value(text: str) -> str:
    if not text.isprintable():
        raise UserError(f"A systemd unit cannot name {text!r}; move it to a path without control characters.")
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))
