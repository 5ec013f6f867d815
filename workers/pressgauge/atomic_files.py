"""Atomic file writes: a killed process or a full disk leaves the previous file intact."""

import errno
import glob
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def open_atomic(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a temporary file; on success, fsync it and rename it to `path`. `private` sets mode 0600.

    A pipe or a device at `path` is written directly. An OSError names `path`, not the temporary file.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    temporary_path = target.with_name(f"{_get_temporary_prefix(target)}{secrets.token_hex(4)}.partial")
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if target.exists() and not private:
                temporary_path.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        if error.filename == str(temporary_path) or (not error.filename and error.errno in DISK_FULL_ERRNOS):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        if temporary_path.exists():
            temporary_path.unlink()


def write_private_file(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8 and with mode 0600."""
    with open_atomic(path, private=True) as file:
        file.write(text.encode())


def delete_stale_temporary_files(path: Path) -> None:
    """Delete the temporary files that killed writers of `path` left. The caller must exclude concurrent writers."""
    target = path.resolve()
    pattern = f"{glob.escape(_get_temporary_prefix(target))}{'?' * 8}.partial"
    for temporary_path in target.parent.glob(pattern):
        temporary_path.unlink()


def _get_temporary_prefix(target: Path) -> str:
    return f".{target.name[:50]}."  # truncated, or the temporary name could exceed the file name limit
