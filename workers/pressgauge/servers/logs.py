"""Rotation and expiry of the embedded servers' logs and Airflow's task logs."""

import gzip
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pressgauge.file_locks import acquire_file_lock

ROTATION_THRESHOLD_BYTES = 1 << 20


def rotate_and_expire_logs(log_directory: Path, retention_days: int) -> None:
    """Gzip and truncate each server log in `log_directory` that has reached `ROTATION_THRESHOLD_BYTES`.

    Delete the other files and the empty directories under it that were last modified over `retention_days` ago.
    """
    if not log_directory.is_dir():
        return
    now = datetime.now(UTC)
    with acquire_file_lock(log_directory.with_suffix(".lock")):
        # The servers keep these files open, so they are truncated and never moved or deleted.
        active_logs = set(log_directory.glob("*.log"))
        for path in active_logs:
            if path.stat().st_size >= ROTATION_THRESHOLD_BYTES:
                with path.open("r+b") as log_file, gzip.open(f"{path}.{now.date()}.gz", "ab", 1) as archive:
                    shutil.copyfileobj(log_file, archive)
                    log_file.truncate(0)
        cutoff_timestamp = (now - timedelta(days=retention_days)).timestamp()
        inactive_paths = set(log_directory.rglob("*")) - active_logs
        expired_paths = [path for path in inactive_paths if _is_modified_before(path, cutoff_timestamp)]
        for path in sorted(expired_paths, reverse=True):  # a directory's contents come before it
            with suppress(OSError):  # a directory may still contain newer files
                path.rmdir() if path.is_dir() else path.unlink()


def _is_modified_before(path: Path, timestamp: float) -> bool:
    try:
        return path.lstat().st_mtime < timestamp
    except FileNotFoundError:
        return False
