"""Exclusive file locks from the `filelock` library, which is imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import lazy_loader

filelock = lazy_loader.load("filelock")  # most commands take no file lock, and need not wait for the import


@contextmanager
def acquire_file_lock(path: Path) -> Iterator[None]:
    """Wait for the `flock` on `path` and hold it, excluding other threads and processes. It is not reentrant.

    The file and its parent directories are created if missing.
    """
    with filelock.FileLock(path, fallback_to_soft=False):
        yield
