"""Measures the duration and peak memory of a `pressgauge` command in a subprocess."""

import os
import subprocess
import sys
import tempfile
import threading
import time

SECONDS_PER_DAY = 86_400


def build_command(workspace_directory, *arguments):
    """Return the argument list that runs `pressgauge` with `arguments` in `workspace_directory`."""
    return [sys.executable, "-m", "pressgauge", "--workspace", workspace_directory, *arguments]


def measure_command(workspace_directory, *arguments, timeout_seconds=SECONDS_PER_DAY):
    """Run `pressgauge` with `arguments`, and kill it after `timeout_seconds`.

    Return the elapsed seconds, the peak megabytes, and an error message that is empty on success.
    """
    with tempfile.TemporaryFile("w+") as stderr_file:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            build_command(workspace_directory, *arguments), stdout=subprocess.DEVNULL, stderr=stderr_file
        )
        timer = threading.Timer(timeout_seconds, process.kill)
        timer.start()
        try:
            _, wait_status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
        seconds = time.perf_counter() - start_time
        stderr_file.seek(0)
        if seconds >= timeout_seconds:
            error_message = f"timed out after {timeout_seconds:g} s"
        else:
            error_message = ["failed", *stderr_file][-1].strip()
    return seconds, usage.ru_maxrss / 1024, error_message if wait_status else ""


def measure_successful_command(workspace_directory, *arguments):
    """Return the elapsed seconds and peak megabytes of a command. Raise AssertionError if it fails."""
    seconds, megabytes, error_message = measure_command(workspace_directory, *arguments)
    assert not error_message, error_message
    return seconds, megabytes
