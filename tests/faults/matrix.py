"""The fault matrix: the pipeline stages, the faults, and the trial of one fault in one stage.

A trial pauses a real command during the stage's write, injects the fault, repairs it, and reruns the command.
"""

import re
import signal
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial

from pressgauge.store.database import Database
from tests import news
from tests.faults.disks import can_mount_tmpfs
from tests.faults.harness import CONCURRENT_ROLE, CommandProcess, FaultHarness
from tests.faults.servers import RequestBreakpoint, RowBreakpoint, wait_until


def _write_new_articles(harness, article_count):
    """Write an import file with `article_count` new articles, reprints of stored ones, and one corrected date."""
    stored_rows = news.make_articles(9)
    reprint_rows = [
        row | {"url": f"https://echo.example/{row['id']}", "source": "echo.example"}
        for row in stored_rows[1:]
    ]
    corrected_row = stored_rows[0] | {"published_at": "2024-03-05T08:00:00+00:00"}
    new_rows = news.make_articles(article_count, start=harness.article_count)
    return harness.user.write_jsonl([*new_rows, *reprint_rows, corrected_row])


def _prepare_import(harness):
    return ["import", _write_new_articles(harness, harness.article_count - 40)]


def _prepare_nightly_run(harness):
    harness.user.run_command(*_prepare_import(harness))
    return ["run"]


def _prepare_crawl(harness):
    rows = news.make_articles(110, start=harness.article_count)  # more than one batch
    for index, row in enumerate(rows):
        harness.site.publish_article(f"/news/{index}", row["title"], row["published_at"], row["text"] * 2)
    harness.user.run_command("source", "add", harness.site.url, "--name", "The Daily")
    return ["run"]


def _prepare_refit(harness):
    """Double the corpus, so that `run` builds a new topic model, scoring version and index."""
    harness.user.run_command("import", _write_new_articles(harness, harness.article_count))
    return ["run"]


@dataclass(frozen=True)
class PipelineStage:
    """A point at which a command can be paused. `setup` prepares the workspace and returns the command's arguments.

    The command pauses at the SQL `trigger_event` if that is set, else at a search request to `request_path`.
    `get_item_number` maps the harness's article count to the number of the row or document at which it pauses.
    """

    setup: Callable
    trigger_event: str = ""
    get_item_number: Callable[[int], int] = lambda article_count: 1
    trigger_condition: str = "true"
    request_path: str = ""

    def install_breakpoint(self, harness):
        item_number = self.get_item_number(harness.article_count)
        if self.trigger_event:
            return RowBreakpoint(
                harness.postgres.url, self.trigger_event, item_number, self.trigger_condition
            )
        harness.proxy.request_breakpoint = RequestBreakpoint(self.request_path, item_number)
        return harness.proxy.request_breakpoint


def _get_late_new_article_number(article_count):
    """Return a number near the last new article, so that any earlier batches are already saved."""
    return article_count - 50


def _get_late_corpus_article_number(article_count):
    """Return a number near the last article of the doubled corpus."""
    return 2 * article_count - 10


STAGES = {
    "crawl": PipelineStage(_prepare_crawl, "INSERT ON articles", lambda _: 108),
    "import": PipelineStage(_prepare_import, "INSERT ON articles", _get_late_new_article_number),
    "terms": PipelineStage(_prepare_nightly_run, "INSERT ON terms", _get_late_new_article_number),
    "stories": PipelineStage(_prepare_nightly_run, "INSERT ON stories"),
    "scoring": PipelineStage(_prepare_nightly_run, "INSERT ON scores", _get_late_new_article_number),
    "tagging": PipelineStage(_prepare_nightly_run, "INSERT ON tags", _get_late_new_article_number),
    "tally": PipelineStage(_prepare_nightly_run, "INSERT ON outlet_days"),
    "index-update": PipelineStage(
        _prepare_nightly_run, get_item_number=_get_late_new_article_number, request_path="/_bulk"
    ),
    "fit": PipelineStage(_prepare_refit, "INSERT ON topics"),
    "rescoring": PipelineStage(_prepare_refit, "INSERT ON scores", _get_late_corpus_article_number),
    "version-switch": PipelineStage(
        _prepare_refit, "UPDATE ON live", trigger_condition="old.version_id <> new.version_id"
    ),
    "index-build": PipelineStage(
        _prepare_refit, get_item_number=_get_late_corpus_article_number, request_path="/_bulk"
    ),
    "alias-switch": PipelineStage(_prepare_refit, request_path="/_aliases"),
}


@dataclass(frozen=True)
class PausedCommand:
    """A command that waits at the breakpoint of `stage` until `resume_command` is called."""

    harness: FaultHarness
    stage: PipelineStage
    arguments: list
    command: CommandProcess
    resume_command: Callable

    def expect_error(self, cause_pattern):
        """Resume the command, assert that its error line matches `cause_pattern`, and return that line."""
        self.resume_command()
        error_line = self.command.expect_error()
        assert re.search(cause_pattern, error_line), f"the cause is not named: {error_line}"
        return error_line


@contextmanager
def _kill_command(paused_command):
    paused_command.command.process.kill()
    paused_command.resume_command()
    assert paused_command.command.wait_for_exit()[0] == -signal.SIGKILL, "the command survived SIGKILL"
    yield


@contextmanager
def _stop_postgres(stop_signal, paused_command):
    paused_command.harness.postgres.stop_with_signal(stop_signal)
    try:
        paused_command.expect_error("Cannot use Postgres")
        yield
    finally:
        paused_command.harness.postgres.start_server()


@contextmanager
def _disconnect_search(paused_command):
    paused_command.harness.proxy.is_disconnected = True
    try:
        if paused_command.stage.setup is _prepare_import:  # `import` does not use the index
            paused_command.resume_command()
            _assert_success(paused_command.command)
        else:
            paused_command.expect_error("Cannot use the search server")
        yield
    finally:
        paused_command.harness.proxy.is_disconnected = False


@contextmanager
def _kill_search(paused_command):
    paused_command.harness.search.stop_with_signal(signal.SIGKILL)
    try:
        paused_command.expect_error("Cannot use the search server")
        yield
    finally:
        paused_command.harness.search.start_server()


@contextmanager
def _fill_disk(paused_command):
    """Fill the disk of the server that the stage writes to."""
    harness = paused_command.harness
    server = harness.postgres if paused_command.stage.trigger_event else harness.search
    server.disk.exhaust_space()
    try:
        error_line = paused_command.expect_error("disk|No space left")
        assert "_url" not in error_line, f"the error blames the URL: {error_line}"
        yield
    finally:
        server.disk.free_space()
        server.start_server()  # as the next command would, if the full disk crashed an embedded server


@contextmanager
def _run_concurrent_command(paused_command):
    harness = paused_command.harness
    lock_wait_sql = "SELECT count(*) FROM pg_stat_activity WHERE usename = %s AND wait_event_type = 'Lock'"
    with (
        closing(Database(harness.postgres.url)) as database,
        harness.start_command(paused_command.arguments, CONCURRENT_ROLE) as second_command,
    ):
        wait_until(
            lambda: second_command.has_exited() or database.fetch_value(lock_wait_sql, [CONCURRENT_ROLE]),
            "the second command neither exited nor waited for a lock",
        )
        paused_command.resume_command()
        _assert_success(paused_command.command)
        _assert_success(second_command)
    yield


def _assert_success(command):
    exit_code, output = command.wait_for_exit()
    assert not exit_code, f"the command failed: {output.splitlines()[-1:]}"
    assert "Traceback" not in output, f"a traceback: {output}"


# Context managers that inject a fault and check how the command exits. On exit they repair the fault.
FAULTS = {
    "kill": _kill_command,
    "postgres-stop": partial(_stop_postgres, signal.SIGINT),
    "postgres-crash": partial(_stop_postgres, signal.SIGQUIT),
    "search-cut": _disconnect_search,
    "search-kill": _kill_search,
    "full-disk": _fill_disk,
    "twice": _run_concurrent_command,
}


def find_skip_reason(stage_name, fault_name):
    """Return why the trial of `fault_name` in `stage_name` is skipped, or None if it is not."""
    # The two faults look the same to a stage that does not write to the index, and a restart is slow.
    if fault_name == "search-kill" and STAGES[stage_name].trigger_event:
        return "as search-cut"
    return "cannot mount" if fault_name == "full-disk" and not can_mount_tmpfs() else None


def run_fault_trial(harness, stage_name, fault_name):
    """Inject `fault_name` in `stage_name`, repair it, and rerun the command.

    Raise AssertionError if a reader saw an inconsistent state, or the result differs from that of a fault-free run.
    """
    stage = STAGES[stage_name]
    inspector = harness.inspector
    expected_state, final_snapshots = _run_baseline(harness, stage.setup)
    harness.reset_workspace()
    arguments = stage.setup(harness)
    initial_snapshots = inspector.load_snapshots()
    stage_breakpoint = stage.install_breakpoint(harness)
    with (
        inspector.poll_snapshots() as (snapshots, record_snapshots),
        harness.start_command(arguments) as command,
    ):
        try:
            wait_until(
                lambda: command.has_exited() or stage_breakpoint.is_reached(), "the stage was never reached"
            )
            assert not command.has_exited(), f"the command ended before the stage: {command.wait_for_exit()}"
            record_snapshots()
            paused_command = PausedCommand(
                harness, stage, arguments, command, stage_breakpoint.resume_command
            )
            with FAULTS[fault_name](paused_command):
                record_snapshots()
        finally:
            stage_breakpoint.resume_command()
        if fault_name != "twice":
            harness.user.run_command(*arguments)
        record_snapshots()
    server_names = {snapshot.server_name for snapshot in snapshots}
    assert server_names == initial_snapshots.keys() == final_snapshots.keys(), "a server never responded"
    inconsistencies = {
        snapshot.find_inconsistency(
            initial_snapshots[snapshot.server_name], final_snapshots[snapshot.server_name]
        )
        for snapshot in snapshots
    } - {None}
    assert not inconsistencies, "; ".join(sorted(inconsistencies))
    actual_state = inspector.dump_state()
    differing_keys = [
        key for key in expected_state | actual_state if actual_state.get(key) != expected_state.get(key)
    ]
    assert not differing_keys, f"differs from a fault-free run: {', '.join(differing_keys)}"


@cache
def _run_baseline(harness, setup):
    """Run the command of `setup` without a fault, and return the resulting state and snapshots."""
    harness.reset_workspace()
    arguments = setup(harness)
    initial_state = harness.inspector.dump_state()
    harness.user.run_command(*arguments)
    final_state = harness.inspector.dump_state()
    assert final_state != initial_state, "the command has nothing to do"
    return final_state, harness.inspector.load_snapshots()
