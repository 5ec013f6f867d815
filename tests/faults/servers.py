"""Servers for fault injection, and breakpoints that pause a command in the middle of a write to them."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import psutil

from pressgauge.servers.embedded import EmbeddedServers
from pressgauge.store.database import Database
from tests.faults.disks import mount_small_disk
from tests.search.proxy import run_secured_proxy

TIMEOUT_SECONDS = 300  # only a failing test waits this long

# Prints the result of the `EmbeddedServers` method `sys.argv[2]` for the state directory `sys.argv[1]`.
_CALL_METHOD_SCRIPT = """
import sys
from pathlib import Path
from pressgauge.config.servers import ServerSettings
from pressgauge.servers.embedded import EmbeddedServers
print(getattr(EmbeddedServers(Path(sys.argv[1]), ServerSettings()), sys.argv[2])())
"""
_START_METHODS = {"postgres": EmbeddedServers.ensure_database, "search": EmbeddedServers.start_search_server}


def wait_until(condition, timeout_message, timeout_seconds=TIMEOUT_SECONDS):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, timeout_message
        time.sleep(0.1)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


class FaultableServer:
    """The embedded server `name`, "postgres" or "search", with its state on the small `disk`."""

    def __init__(self, name, disk):
        self.name = name
        self.disk = disk

    def start_server(self):
        self.url = self.call_method(_START_METHODS[self.name])

    def stop_with_signal(self, stop_signal):
        """Send `stop_signal` to the server's main process, and wait until it exits."""
        (pid,) = json.loads((self.disk.host_path / "state" / f"{self.name}.json").read_text())["births"]
        process = psutil.Process(int(pid))
        process.send_signal(stop_signal)
        wait_until(lambda: not is_running(process), f"{self.name} did not stop")

    def call_method(self, method):
        """Call the `EmbeddedServers` `method` inside the disk's mount namespace, and return its result as text."""
        state_directory = self.disk.mount_point / "state"
        command = [sys.executable, "-c", _CALL_METHOD_SCRIPT, state_directory, method.__name__]
        return subprocess.check_output([*self.disk.command_prefix, *command], text=True).strip()


@contextmanager
def run_embedded_server(name, directory, disk_megabytes):
    """Yield a running `FaultableServer` on a new disk of `disk_megabytes` under `directory`."""
    with mount_small_disk(directory / name, disk_megabytes) as disk:
        server = FaultableServer(name, disk)
        try:
            server.start_server()
            yield server
        finally:
            disk.free_space()
            server.call_method(EmbeddedServers.stop_servers)


class RowBreakpoint:
    """A trigger on `trigger_event` that blocks writers inside their transaction, from row `row_number` on."""

    def __init__(self, database_url, trigger_event, row_number, trigger_condition):
        self._database = Database(database_url)
        self._database.execute(f"""
            CREATE SCHEMA faults; CREATE SEQUENCE faults.rows; CREATE TABLE faults.filler (value bigint);
            CREATE FUNCTION faults.pause_writer() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF nextval('faults.rows') >= {row_number} THEN
                    PERFORM pg_advisory_xact_lock_shared(1);
                    -- Without this, a few rows might fit in existing pages, and only a later stage hit a full disk.
                    IF NOT EXISTS (SELECT FROM faults.filler) THEN
                        INSERT INTO faults.filler SELECT generate_series(1, 20000);
                    END IF;
                END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER pause_writer AFTER {trigger_event} FOR EACH ROW WHEN ({trigger_condition})
                EXECUTE FUNCTION faults.pause_writer();
            SELECT pg_advisory_lock(1)
        """)

    def is_reached(self):
        return self._database.fetch_value(
            "SELECT EXISTS (SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid)))"
        )

    def resume_command(self):
        self._database.close()


class RequestBreakpoint:
    """Blocks search requests whose path contains `path_fragment`, from the one with document `document_number` on."""

    def __init__(self, path_fragment, document_number):
        self._path_fragment = path_fragment
        self._document_number = document_number
        self._document_counts = []
        self._reached_event = threading.Event()
        self._resume_event = threading.Event()

    def is_reached(self):
        return self._reached_event.is_set()

    def resume_command(self):
        self._resume_event.set()

    def intercept_request(self, path, body):
        if self._path_fragment in path:
            # A bulk body has two lines per document.
            self._document_counts.append(body.count(b"\n") // 2 or 1)
            if sum(self._document_counts) >= self._document_number:
                self._reached_event.set()
                self._resume_event.wait()


@contextmanager
def run_fault_proxy(search_url, ca_file):
    """Yield a TLS proxy that forwards every request to `search_url`.

    Set its `request_breakpoint` to pause requests, and its `is_disconnected` to reset connections.
    """
    with run_secured_proxy(search_url, ca_file) as server:

        class ForwardingHandler(server.RequestHandlerClass):
            def _build_response(self, body):
                if server.request_breakpoint:
                    server.request_breakpoint.intercept_request(self.path, body)
                if server.is_disconnected:
                    raise ConnectionResetError
                try:
                    response = server.upstream.request(
                        self.command, self.path, content=body, headers={"Content-Type": "application/json"}
                    )
                except httpx.TransportError as error:
                    raise ConnectionResetError from error
                return response.status_code, response.content

        server.RequestHandlerClass = ForwardingHandler
        server.request_breakpoint = None
        server.is_disconnected = False
        yield server
