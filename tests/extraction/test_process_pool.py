"""Tests of the pool of extraction worker processes."""

import multiprocessing
import os
import subprocess
import sys
import time

import psutil
import pytest

from pressgauge.extraction.process_pool import ProcessPool, WorkerLostError

pytestmark = pytest.mark.slow


def test_results_and_exceptions_are_returned_and_workers_exit():
    with ProcessPool(2) as pool:
        assert list(pool.map(abs, range(0, -50, -1))) == list(range(50))
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "x").result()
        worker_pid = pool.submit(os.getpid).result()
    assert not psutil.pid_exists(worker_pid)


def test_sequential_calls_reuse_one_process():
    with ProcessPool(4) as pool:
        assert len({pool.submit(os.getpid).result() for _ in range(5)}) == 1


@pytest.mark.parametrize(("call", "cause"), [((os._exit, 1), "crashed"), ((time.sleep, 60), "too long")])
def test_crash_or_timeout_fails_only_its_own_call(call, cause):
    with ProcessPool(1, timeout_seconds=0.5) as pool:
        failing_future = pool.submit(*call)
        next_future = pool.submit(abs, -1)
        with pytest.raises(WorkerLostError, match=cause):
            failing_future.result()
        assert next_future.result() == 1


def test_pool_works_in_a_forked_daemon_process():
    def exit_with_pool_result():
        with ProcessPool() as pool:
            sys.exit(pool.submit(abs, -7).result())

    daemon = multiprocessing.get_context("fork").Process(target=exit_with_pool_result, daemon=True)
    daemon.start()
    daemon.join()
    assert daemon.exitcode == 7


@pytest.mark.parametrize("extra_code", ["", "pool.submit(time.sleep, 60); time.sleep(0.2); "])
def test_no_worker_outlives_a_killed_caller(extra_code):
    script = (
        "import os, time; from pressgauge.extraction.process_pool import ProcessPool; "
        "pool = ProcessPool(1, timeout_seconds=1); "
        f"pool.submit(abs, 0).result(); {extra_code}os.kill(os.getpid(), 9)"
    )
    # The worker shares the caller's standard error, so this returns only once both have exited.
    assert subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, timeout=40).returncode == -9
