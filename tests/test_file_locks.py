"""File locks, checked against a plain `flock` on the same file."""

import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

from pressgauge.file_locks import acquire_file_lock

_TRY_FLOCK_SCRIPT = "import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)"


def acquire_and_release_lock(path):
    with acquire_file_lock(path):
        pass


def can_subprocess_lock(path):
    return (
        subprocess.run([sys.executable, "-c", _TRY_FLOCK_SCRIPT, path], capture_output=True).returncode == 0
    )


def test_lock_excludes_other_threads_and_processes(tmp_path):
    path = tmp_path / "new directory" / "test.lock"
    with ThreadPoolExecutor() as pool:
        with acquire_file_lock(path):
            future = pool.submit(acquire_and_release_lock, path)
            assert not can_subprocess_lock(path)
            assert not wait([future], timeout=0.2).done
        future.result()
    assert can_subprocess_lock(path)


def test_lock_waits_for_plain_flock(tmp_path):
    path = tmp_path / "test.lock"
    with ThreadPoolExecutor() as pool:
        with path.open("a") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            future = pool.submit(acquire_and_release_lock, path)
            assert not wait([future], timeout=0.2).done
        future.result()
