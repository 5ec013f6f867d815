"""Identifies processes by pid and start time, and terminates them."""

import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil


def get_start_time(process: psutil.Process) -> float:
    """Return the start time of `process` in seconds. On Linux it is relative to boot, to survive clock changes."""
    return round(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)


def list_running_processes(start_times: Mapping[str, float]) -> list[psutil.Process]:
    """Return the running processes that match `start_times`, which maps a pid to its `get_start_time`."""
    running_processes = []
    for pid, start_time in start_times.items():
        with suppress(psutil.Error):
            process = psutil.Process(int(pid))
            if get_start_time(process) == start_time and _is_alive(process):
                running_processes.append(process)
    return running_processes


def is_pid_in_use(pid: int) -> bool:
    """Return whether a running process has `pid`."""
    try:
        return _is_alive(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A process appears as a zombie once its main thread has exited, while other threads still hold its port.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def terminate_processes(
    processes: Sequence[psutil.Process], stop_signal: signal.Signals, timeout_seconds: float
) -> None:
    """Send `stop_signal` to `processes`, and return once all have exited or `timeout_seconds` have passed."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(stop_signal)
    deadline = time.monotonic() + timeout_seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    psutil.wait_procs(processes, timeout=0)  # reaps the children of this process
