"""The user accounts of Airflow and the workbench, stored in a private JSON file with hashed passwords."""

import hashlib
import hmac
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pressgauge.atomic_files import write_private_file
from pressgauge.file_locks import acquire_file_lock
from pressgauge.serialization import from_record, to_record

USERS_FILE_VARIABLE = "PRESSGAUGE_PEOPLE_FILE"
AIRFLOW_ROLES = {"viewer": "viewer", "rater": "user", "editor": "op"}  # by workbench role


@dataclass(frozen=True)
class UserAccount:
    """A user's role and credentials. Session tokens carry `session_nonce`, so changing it ends the user's sessions."""

    role: str
    password_hash: str
    session_nonce: str = field(metadata={"alias": "stamp"})

    def verify_password(self, password: str) -> bool:
        """Return whether `password` is this account's password."""
        return hmac.compare_digest(self.password_hash, _hash_password(password))


def find_configured_users_file() -> Path | None:
    """Return the absolute path in the environment variable `USERS_FILE_VARIABLE`, or None if it is unset."""
    return Path(raw_path).absolute() if (raw_path := os.environ.get(USERS_FILE_VARIABLE)) else None


def generate_account(role: str) -> tuple[UserAccount, str]:
    """Return a new account with `role`, and its random password."""
    password = secrets.token_hex(12)
    return UserAccount(role, _hash_password(password), secrets.token_hex(8)), password


def load_accounts(path: Path) -> dict[str, UserAccount]:
    """Return the accounts in the file at `path` by username. A missing file has none."""
    try:
        records = json.loads(path.read_text("utf-8"))
    except FileNotFoundError:
        return {}
    return {username: from_record(UserAccount, record) for username, record in records.items()}


@contextmanager
def edit_accounts(path: Path) -> Iterator[dict[str, UserAccount]]:
    """Lock the file at `path`, yield its accounts by username, and save them unless the block raises."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with acquire_file_lock(path.with_suffix(".lock")):
        accounts = load_accounts(path)
        yield accounts
        records = {username: to_record(account) for username, account in accounts.items()}
        write_private_file(path, json.dumps(records))


def _hash_password(password: str) -> str:
    """Hash with plain SHA-256, which suffices because every password is 96 random bits."""
    return hashlib.sha256(password.encode(errors="replace")).hexdigest()
