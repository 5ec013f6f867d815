"""Checks each documented limit through the real command, with capped memory and CPU time.

    python -m benchmarks.limits [NAME_SUBSTRING...]

Input just within a limit must succeed. Input far over it must be rejected in one line, or skipped with a reason.
The caps apply to each process except the servers. The exit code is 1 if any check fails.
"""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.stated_limits import LIMIT_CASES, LimitCase, LimitFixture
from pressgauge.config.servers import ServerSettings
from pressgauge.servers.embedded import EmbeddedServers
from tests.crawler.mock_site import MockSite

MAX_MEMORY_BYTES = 2 * 2**30
# CPU time, unlike elapsed time, does not grow on a loaded machine.
MAX_CPU_SECONDS_WITHIN_LIMIT = 60
MAX_CPU_SECONDS_OVER_LIMIT = 30
TIMEOUT_SECONDS = 240
MAX_LINE_LENGTH = 1000  # an error message must not repeat its input
# A child's peak memory starts at its parent's, and this process holds the large inputs. So a small intermediate
# process runs the command, and prints the command's CPU seconds and peak kilobytes as the last line of stderr.
RESOURCE_USAGE_SCRIPT = """
import resource, subprocess, sys
exit_code = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("\\n", usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(exit_code)
"""


@dataclass(frozen=True)
class CommandResult:
    """A command's exit code, stdout and stderr, CPU time, and the peak memory of its largest process."""

    exit_code: int
    output: str
    cpu_seconds: float
    megabytes: int

    def format_usage(self) -> str:
        """Return the CPU seconds and megabytes as two table columns."""
        return f"{self.cpu_seconds:6.1f}{self.megabytes:6}"

    def format_failure(self) -> str:
        """Return the exit code and the end of the output, on one line."""
        return f"exit {self.exit_code}: {' '.join(self.output.split())[-300:]}"


def run_capped_command(arguments, workspace_directory, environment, max_cpu_seconds) -> CommandResult:
    """Run `pressgauge` with `arguments`, limited to `max_cpu_seconds`, `MAX_MEMORY_BYTES` and `TIMEOUT_SECONDS`."""
    command = [
        *(sys.executable, "-c", RESOURCE_USAGE_SCRIPT),
        *("prlimit", f"--data={MAX_MEMORY_BYTES}", f"--cpu={max_cpu_seconds}"),
        *("timeout", "--signal=KILL", "--foreground", str(TIMEOUT_SECONDS)),
        *(sys.executable, "-m", "pressgauge", *map(str, arguments)),
    ]
    process = subprocess.run(
        command, cwd=workspace_directory, env=environment, capture_output=True, text=True, errors="replace"
    )
    *stderr_lines, usage_line = process.stderr.splitlines()
    cpu_seconds, kilobytes = usage_line.split()
    output = "\n".join([process.stdout, *stderr_lines])
    return CommandResult(process.returncode, output, float(cpu_seconds), int(kilobytes) // 1024)


def run_case(
    case: LimitCase, size: int, max_cpu_seconds: int, servers: EmbeddedServers, search_url: str
) -> CommandResult:
    """Run `case` on input of `size` in a new workspace, and return the result of its last command."""
    name = f"limits_{secrets.token_hex(4)}"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PRESSGAUGE_")} | {
        "PRESSGAUGE_DATABASE_URL": servers.ensure_database(name),
        "PRESSGAUGE_SEARCH_URL": search_url,
        "PRESSGAUGE_INDEX_PREFIX": name,
    }
    with tempfile.TemporaryDirectory() as workspace_directory, MockSite() as site:
        fixture = LimitFixture(Path(workspace_directory), site)
        *setup_commands, checked_command = case.prepare_commands(fixture, size)
        for arguments in setup_commands:
            run_capped_command(arguments, workspace_directory, environment, MAX_CPU_SECONDS_WITHIN_LIMIT)
        return run_capped_command(checked_command, workspace_directory, environment, max_cpu_seconds)


def is_accepted(case: LimitCase, result: CommandResult) -> bool:
    """Return whether `result` is a success with the output that `case` expects."""
    return (
        result.exit_code == 0
        and not re.search(case.error_pattern, result.output)
        and bool(re.search(case.success_pattern, result.output))
    )


def is_cleanly_rejected(case: LimitCase, result: CommandResult) -> bool:
    """Return whether `result` has the error that `case` expects, with no crash, traceback or overlong line."""
    return (
        result.exit_code in (0, 1, 2)
        and bool(re.search(case.error_pattern, result.output))
        and "Traceback" not in result.output
        and max(map(len, result.output.splitlines())) < MAX_LINE_LENGTH
    )


def check_limit(case: LimitCase, servers: EmbeddedServers, search_url: str) -> int:
    """Run `case` within and over its limit, print a table row and any failures, and return the failure count."""
    within_result = run_case(case, case.accepted_size, MAX_CPU_SECONDS_WITHIN_LIMIT, servers, search_url)
    over_result = run_case(case, case.rejected_size, MAX_CPU_SECONDS_OVER_LIMIT, servers, search_url)
    print(
        f"{case.name:44}{case.accepted_size:16,}{within_result.format_usage()}"
        f"{case.rejected_size:18,}{over_result.format_usage()}",
        flush=True,
    )
    failures = []
    if not is_accepted(case, within_result):
        failures.append(f"within the limit, {within_result.format_failure()}")
    if not is_cleanly_rejected(case, over_result):
        failures.append(f"over the limit, {over_result.format_failure()}")
    for failure in failures:
        print(f"  FAILED {failure}")
    return len(failures)


def main(name_filters: list[str]) -> int:
    """Check the limits whose name contains one of `name_filters` (by default, all). Return the exit code."""
    cases = [case for case in LIMIT_CASES if any(text in case.name for text in name_filters or [""])]
    print(f"{'limit':44}{'within':>16}{'CPU s':>6}{'MB':>6}{'over':>18}{'CPU s':>6}{'MB':>6}")
    with tempfile.TemporaryDirectory() as temporary_directory:
        servers = EmbeddedServers(Path(temporary_directory) / "state", ServerSettings())
        try:
            search_url = os.environ.get("PRESSGAUGE_TEST_SEARCH_URL") or servers.start_search_server()
            failure_count = sum(check_limit(case, servers, search_url) for case in cases)
        finally:
            servers.stop_servers()
    print(f"{failure_count} checks failed")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
