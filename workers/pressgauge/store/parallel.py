"""Runs a long job on several threads, each with its own connection, so that Python and Postgres overlap."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from pressgauge.store.database import Database

# One more than the cores, since each also waits for disks and locks. Beyond four they wait for the GIL.
THREAD_COUNT = min(4, (os.process_cpu_count() or 1) + 1)


def repeat_step_in_parallel(database: Database, run_step: Callable[[Database], bool]) -> None:
    """Call `run_step` on each thread, with that thread's connection, until it returns False there.

    An error in any thread stops the others and propagates. Do not call this inside a transaction.
    """

    def repeat_step(thread_database: Database) -> None:
        while run_step(thread_database):
            pass

    # A short job needs no threads, and after two steps a long one has loaded what the threads share.
    if not (run_step(database) and run_step(database)):
        return
    # If this thread fails or is interrupted, closing the other threads' connections stops them.
    with ThreadPoolExecutor(THREAD_COUNT) as pool, ExitStack() as connections:
        futures = [
            pool.submit(repeat_step, connections.enter_context(closing(database.open_new_connection())))
            for _ in range(THREAD_COUNT - 1)
        ]
        while not any(future.done() and future.exception() for future in futures) and run_step(database):
            pass
        for future in futures:
            future.result()


def process_batches_in_parallel[Batch](
    database: Database, batches: Iterable[Batch], process_batch: Callable[[Database, Batch], None]
) -> None:
    """Call `process_batch` once for each of `batches`, with its thread's connection, in no fixed order."""
    batch_iterator = iter(batches)
    iterator_lock = threading.Lock()

    def process_next_batch(thread_database: Database) -> bool:
        with iterator_lock:
            batch = next(batch_iterator, None)
        if batch is not None:
            process_batch(thread_database, batch)
        return batch is not None

    repeat_step_in_parallel(database, process_next_batch)
