"""Random secrets that are generated once and stored in private files."""

import secrets
from pathlib import Path

from pressgauge.atomic_files import write_private_file
from pressgauge.file_locks import acquire_file_lock


def load_or_create_secret(path: Path) -> str:
    """Return the secret in the file at `path`, generating it if missing. Concurrent callers get the same secret."""
    if not path.exists():  # the write is atomic, so reading needs no lock
        with acquire_file_lock(path.parent / "secrets.lock"):
            if not path.exists():
                write_private_file(path, secrets.token_hex(32) + "\n")
    return path.read_text().strip()
