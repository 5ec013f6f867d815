"""The queues between stages. They make a run's cost proportional to new work, and let any job be killed."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import partial

from pressgauge.store import parallel
from pressgauge.store.database import Database


class Stage(StrEnum):
    """A queue, named for the work that its keys wait for. The values are stored."""

    # Queues of article ids
    PREPROCESS = "prepare"
    SCORE = "score"
    ENCODE = "encode"
    TAG = "tag"
    INDEX = "index"
    # Queues of ISO dates
    LINK_REPRINTS = "link"
    AGGREGATE = "tally"
    INDEX_DAYS = "index days"


def enqueue_keys(database: Database, stage: Stage, keys: Iterable[str]) -> None:
    """Add `keys` to the queue of `stage` when the current transaction commits."""
    database.execute_before_commit(_build_enqueue_sql(stage), keys)


def remove_keys(database: Database, stage: Stage, keys: Sequence[str]) -> None:
    """Remove `keys` from the queue of `stage`, after waiting for the workers that hold them.

    No other transaction can queue them again until this one ends.
    """
    database.execute(_build_enqueue_sql(stage), [sorted(keys)])
    database.execute("DELETE FROM pending WHERE stage = %s AND key = ANY(%s)", [stage, list(keys)])


def _build_enqueue_sql(stage: Stage) -> str:
    # The update locks a key that is queued already, so no worker takes it until this transaction commits.
    return (
        f"INSERT INTO pending SELECT '{stage}', unnest(%s::text[]) "
        "ON CONFLICT (stage, key) DO UPDATE SET key = excluded.key"
    )


def copy_queue(database: Database, source_stage: Stage, target_stage: Stage) -> None:
    """Add every key in the queue of `source_stage` to the queue of `target_stage`."""
    database.execute(
        "INSERT INTO pending SELECT %s, key FROM pending WHERE stage = %s ON CONFLICT DO NOTHING",
        [target_stage, source_stage],
    )


def drain_queue(
    database: Database, stage: Stage, batch_size: int, process_keys: Callable[[list[str]], None]
) -> int:
    """Call `process_keys` on batches of at most `batch_size` keys of `stage`, and return the key count.

    Each batch is processed and dequeued in one transaction. Concurrent workers take different batches. Each waits
    for the others' last batches and takes over any that were rolled back, so the queue is empty on return.
    """
    total_count = 0
    while key_count := _process_batch(database, stage, batch_size, process_keys):
        total_count += key_count
    return total_count


def drain_queue_in_parallel(
    database: Database, stage: Stage, batch_size: int, process_keys: Callable[[Database, list[str]], None]
) -> int:
    """Run `drain_queue` on several threads. `process_keys` gets the connection whose transaction holds the batch."""
    key_counts = []

    def process_next_batch(thread_database: Database) -> bool:
        key_count = _process_batch(thread_database, stage, batch_size, partial(process_keys, thread_database))
        key_counts.append(key_count)
        return key_count > 0

    parallel.repeat_step_in_parallel(database, process_next_batch)
    return sum(key_counts)


def _process_batch(
    database: Database, stage: Stage, batch_size: int, process_keys: Callable[[list[str]], None]
) -> int:
    """Process one batch and return its key count. If every key is locked, wait for one to be released."""
    with database.open_transaction():
        keys = _dequeue_keys(database, stage, batch_size, "SKIP LOCKED")
        if not keys:
            keys = _dequeue_keys(database, stage, limit=1, lock_option="")
        if keys:
            process_keys(keys)
    return len(keys)


def _dequeue_keys(database: Database, stage: Stage, limit: int, lock_option: str) -> list[str]:
    return database.fetch_column(
        "DELETE FROM pending WHERE ctid = ANY(ARRAY("
        f"SELECT ctid FROM pending WHERE stage = %s ORDER BY key LIMIT %s FOR UPDATE {lock_option}"
        ")) RETURNING key",
        [stage, limit],
    )


def clear_queue(database: Database, stage: Stage) -> None:
    """Delete the keys in the queue of `stage`, except those that a worker holds."""
    database.execute(
        "DELETE FROM pending WHERE ctid = ANY(ARRAY("
        "SELECT ctid FROM pending WHERE stage = %s FOR UPDATE SKIP LOCKED))",
        [stage],
    )


def count_queued_keys(database: Database, stage: Stage) -> int:
    """Return the length of the queue of `stage`."""
    return int(database.fetch_value("SELECT count(*) FROM pending WHERE stage = %s", [stage]))
