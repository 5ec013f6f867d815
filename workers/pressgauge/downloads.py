"""Downloads into the OS user's cache directory, which all of that user's workspaces share."""

import hashlib
import logging
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import platformdirs

from pressgauge.errors import ServerError, UserError
from pressgauge.file_locks import acquire_file_lock

log = logging.getLogger(__name__)


def ensure_cached_directory(name: str, populate: Callable[[Path], None]) -> Path:
    """Return the cache directory `name`. Unless an earlier call completed it, empty it and pass it to `populate`.

    The directory is populated in place, because a conda prefix cannot be moved.
    """
    directory = platformdirs.user_cache_path("pressgauge") / name
    completion_marker = directory / ".complete"
    if not completion_marker.exists():
        with acquire_file_lock(directory.with_name(f"{name}.lock")):
            if not completion_marker.exists():
                log.info("Downloading %s (first use only)", name)
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                populate(directory)
                completion_marker.touch()
    return directory


def run_download_module(directory: Path, module: str, *arguments: str) -> None:
    """Run `python -m module arguments`, which downloads into `directory`. Raise ServerError if it fails.

    Its output goes to `directory` + ".log".
    """
    log_path = directory.with_name(f"{directory.name}.log")
    log_path.touch(0o600)  # a package client may print an index URL with its credentials
    with log_path.open("w") as log_file:
        command = [sys.executable, "-P", "-m", module, *arguments]
        exit_code = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log_file, stderr=log_file)
    if exit_code:
        raise ServerError(
            f"Could not download {directory.name}; check the network and try again (details in {log_path})."
        )


@contextmanager
def download_wheel(directory: Path, requirement: str, sha256: str, *pip_options: str) -> Iterator[ZipFile]:
    """Download the wheel of `requirement` into `directory`, yield it as an archive, then delete it.

    It comes from pip's configured index and is not installed. Raise UserError unless its hash is `sha256`.
    """
    pip_command = ["pip", "download", "--no-deps", "--only-binary=:all:", f"--dest={directory}"]
    run_download_module(directory, *pip_command, *pip_options, requirement)
    [wheel_path] = directory.glob("*.whl")
    if hashlib.sha256(wheel_path.read_bytes()).hexdigest() != sha256:
        raise UserError(f"The download of {requirement} has the wrong checksum; check pip's package index.")
    with ZipFile(wheel_path) as archive:
        yield archive
    wheel_path.unlink()
