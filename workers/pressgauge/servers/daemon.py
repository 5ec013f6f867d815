"""The base class of the embedded servers: starts one detached, finds it later, and stops all its processes."""

import json
import logging
import os
import secrets
import shutil
import signal
import subprocess
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from pressgauge.atomic_files import write_private_file
from pressgauge.errors import ServerError
from pressgauge.file_locks import acquire_file_lock
from pressgauge.serialization import from_record, to_record
from pressgauge.servers import processes
from pressgauge.servers.ports import choose_port

log = logging.getLogger(__name__)

_MARKER_VARIABLE = "PRESSGAUGE_SERVER_MARK"
_START_TIMEOUT_SECONDS = 300
_STOP_TIMEOUT_SECONDS = 30
_MIN_FREE_BYTES = 50 * 10**6

# A server is meant to outlive the command that starts it.
warnings.filterwarnings("ignore", r"subprocess \d+ is still running", ResourceWarning)


@dataclass(frozen=True)
class LaunchSpec:
    """A server's commands, one per process, and their additional environment. They run in its working directory."""

    commands: Sequence[Sequence[str | Path]]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass
class DaemonState:
    """The contents of a server's state file, which describes its last start."""

    port: int | None = None
    # The state directory's path and inode. A moved workspace keeps the inode. A copy has neither, and does not
    # own the original's processes.
    directory_path: str = field(default="", metadata={"alias": "path"})
    directory_inode: int = field(default=0, metadata={"alias": "inode"})
    # A random token in the environment of every process of the server, by which orphans are found.
    marker: str = field(default="", metadata={"alias": "mark"})
    # Start times by pid, because a pid alone may have been reused.
    start_times: dict[str, float] = field(default_factory=dict, metadata={"alias": "births"})
    is_ready: bool = field(default=False, metadata={"alias": "ready"})


class Daemon(ABC):
    """A server that outlives the command that starts it, and keeps its files under `state_directory`.

    It listens on `port_count` consecutive ports from `fixed_port`. If that is None, it reuses its previous ports if
    they are free, and otherwise picks others.
    """

    name: str  # in file names, and in the setting `{name}_port`
    display_name: str  # in messages
    port_count = 1
    stop_signal = signal.SIGTERM

    def __init__(self, state_directory: Path, fixed_port: int | None) -> None:
        self.state_directory = state_directory
        self.fixed_port = fixed_port
        self.working_directory = state_directory / self.name
        self.log_file = state_directory / "logs" / f"{self.name}.log"
        self._state_file = state_directory / f"{self.name}.json"
        self._lock_file = state_directory / f"{self.name}.lock"

    @abstractmethod
    def prepare_launch(self, port: int) -> LaunchSpec:
        """Install the server, configure it for `port` and return its commands. None of its processes is running."""

    @abstractmethod
    def is_ready(self, port: int) -> bool:
        """Return whether the server accepts requests on `port`."""

    def is_unmarked_child(self, process: psutil.Process, is_in_orphaned_session: bool) -> bool:
        """Return whether `process` belongs to this server although the marker cannot be read from its environment.

        `is_in_orphaned_session` is true if its session leader is a process of this server that has exited.
        """
        return False

    def should_inherit_variable(self, variable: str) -> bool:
        """Return whether the caller's environment variable `variable` is passed to the server."""
        return True

    def find_active_port(self) -> int | None:
        """Return the server's port, or None unless it has started from this directory and all its commands run."""
        state = self._load_state()
        if not state.is_ready or state.directory_path != str(self.state_directory):
            return None
        running_processes = processes.list_running_processes(state.start_times)
        return state.port if len(running_processes) == len(state.start_times) else None

    def ensure_running(self) -> int:
        """Start the server unless it is running on an acceptable port, and return the port once it is ready.

        Raise UserError if `fixed_port` is in use, and ServerError if the server fails to start.
        """
        if (port := self.find_active_port()) and self.fixed_port in (None, port):
            return port
        self.state_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.state_directory.chmod(0o700)
        with acquire_file_lock(self._lock_file):
            if (port := self.find_active_port()) and self.fixed_port in (None, port):
                return port
            self._stop_processes()
            port = choose_port(f"{self.name}_port", self.fixed_port, self._load_state().port, self.port_count)
            try:
                self._start_processes(port)
            except BaseException:
                self._stop_processes()
                raise
            return port

    def ensure_stopped(self) -> list[psutil.Process]:
        """Terminate the server's processes, if any, and return them."""
        if not self._state_file.exists():
            return []
        with acquire_file_lock(self._lock_file):
            return self._stop_processes()

    def spawn_process(self, command: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        """Start `command` in a new session, with `env` and the marker in its environment and its output in the log."""
        inherited_env = {
            name: value for name, value in os.environ.items() if self.should_inherit_variable(name)
        }
        with self.log_file.open("a") as log_output:
            return subprocess.Popen(
                command,
                cwd=self.working_directory,
                env={**inherited_env, **env, _MARKER_VARIABLE: self._load_state().marker},
                stdin=subprocess.DEVNULL,
                stdout=log_output,
                stderr=log_output,
                start_new_session=True,
            )

    def run_setup_command(self, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
        """Run `command` with `env` to completion, as part of `prepare_launch`. Raise ServerError if it fails."""
        if self.spawn_process(command, env).wait():
            raise self._build_error("could not be set up")

    def _start_processes(self, port: int) -> None:
        log.info("Starting %s", self.display_name)
        self.working_directory.mkdir(exist_ok=True)
        self.log_file.parent.mkdir(exist_ok=True)
        state = DaemonState(
            port, str(self.state_directory), self.state_directory.stat().st_ino, secrets.token_hex(16)
        )
        self._save_state(state)
        launch_spec = self.prepare_launch(port)
        children = [self.spawn_process(command, launch_spec.env) for command in launch_spec.commands]
        state.start_times = {
            str(child.pid): processes.get_start_time(psutil.Process(child.pid)) for child in children
        }
        self._save_state(state)
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while not self.is_ready(port):
            if any(child.poll() is not None for child in children):
                raise self._build_error("stopped while starting")
            if time.monotonic() > deadline:
                raise self._build_error(f"did not respond within {_START_TIMEOUT_SECONDS} seconds")
            time.sleep(0.1)
        state.is_ready = True
        self._save_state(state)

    def _stop_processes(self) -> list[psutil.Process]:
        state = self._load_state()
        if not state.marker:
            return []
        session_leaders = processes.list_running_processes(state.start_times)
        owned_processes = self._list_owned_processes(state)
        if owned_processes:
            log.info("Stopping %s", self.display_name)
        # The session leaders shut their children down cleanly. Whatever remains gets SIGTERM, then SIGKILL.
        processes.terminate_processes(session_leaders, self.stop_signal, _STOP_TIMEOUT_SECONDS)
        for stop_signal, timeout_seconds in [(signal.SIGTERM, 3), (signal.SIGKILL, _STOP_TIMEOUT_SECONDS)]:
            processes.terminate_processes(
                [*owned_processes, *self._list_owned_processes(state)], stop_signal, timeout_seconds
            )
        # A full disk must not prevent stopping the next server. The old state lists no running process.
        with suppress(OSError):
            self._save_state(DaemonState(state.port))
        return owned_processes

    def _list_owned_processes(self, state: DaemonState) -> list[psutil.Process]:
        """Return the processes that `state` lists, their orphans, and the descendants of both, except this process."""
        owned_processes = set(processes.list_running_processes(state.start_times))
        exited_pids = {pid for pid in map(int, state.start_times) if not processes.is_pid_in_use(pid)}
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                is_unmarked_child = self.is_unmarked_child(process, os.getsid(pid) in exited_pids)
                if is_unmarked_child or process.environ().get(_MARKER_VARIABLE) == state.marker:
                    owned_processes.add(process)
        for process in list(owned_processes):
            with suppress(psutil.Error):
                owned_processes.update(process.children(recursive=True))
        return [process for process in owned_processes if process.pid != os.getpid()]

    def _load_state(self) -> DaemonState:
        """Return the saved state. Of a state file that was copied from another workspace, only the port is kept."""
        try:
            state = from_record(DaemonState, json.loads(self._state_file.read_text()))
        except FileNotFoundError:
            return DaemonState()
        is_same_directory = (
            state.directory_path == str(self.state_directory)
            or state.directory_inode == self.state_directory.stat().st_ino
        )
        return state if is_same_directory else DaemonState(state.port)

    def _save_state(self, state: DaemonState) -> None:
        write_private_file(self._state_file, json.dumps(to_record(state)))

    def _build_error(self, symptom: str) -> ServerError:
        # On a full disk the log may be truncated before the cause.
        if shutil.disk_usage(self.state_directory).free < _MIN_FREE_BYTES:
            return ServerError(
                f"{self.display_name} {symptom}: the disk of {self.state_directory} is full; "
                "free disk space, then try again."
            )
        return ServerError(f"{self.display_name} {symptom}; the cause is at the end of {self.log_file}.")
