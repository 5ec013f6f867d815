import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pressgauge.store import work_queue
from pressgauge.store.work_queue import Stage


def test_a_batch_that_fails_stays_queued(workspace):
    work_queue.enqueue_keys(workspace.database, Stage.SCORE, "abc")

    def fail_on_b(keys):
        if "b" in keys:
            raise RuntimeError

    with pytest.raises(RuntimeError):
        work_queue.drain_queue(workspace.database, Stage.SCORE, 1, fail_on_b)
    remaining_keys = []
    work_queue.drain_queue(workspace.database, Stage.SCORE, 10, remaining_keys.extend)
    assert sorted(remaining_keys) == ["b", "c"]


def test_a_worker_takes_over_the_batch_of_a_failed_worker(user, workspace):
    work_queue.enqueue_keys(workspace.database, Stage.SCORE, "abcd")
    batch_locked = threading.Event()
    other_batch_processed = threading.Event()
    processed_keys = []

    def fail_batch(keys):
        batch_locked.set()
        other_batch_processed.wait(30)
        raise RuntimeError

    def process_batch(keys):
        processed_keys.extend(keys)
        other_batch_processed.set()

    with user.open_workspace() as second_workspace, ThreadPoolExecutor() as pool:
        pool.submit(work_queue.drain_queue, second_workspace.database, Stage.SCORE, 2, fail_batch)
        batch_locked.wait(30)
        work_queue.drain_queue(workspace.database, Stage.SCORE, 2, process_batch)
    assert (sorted(processed_keys[:2]), sorted(processed_keys[2:])) == (["c", "d"], ["a", "b"])


def test_two_transactions_that_queue_keys_in_opposite_orders_do_not_deadlock(workspace):
    barrier = threading.Barrier(2)

    def enqueue_pair(first_key, second_key):
        with closing(workspace.database.open_new_connection()) as database, database.open_transaction():
            work_queue.enqueue_keys(database, Stage.INDEX, [first_key])
            barrier.wait(30)
            work_queue.enqueue_keys(database, Stage.INDEX, [second_key])

    with ThreadPoolExecutor() as pool:
        list(pool.map(enqueue_pair, "ab", "ba"))
    assert work_queue.count_queued_keys(workspace.database, Stage.INDEX) == 2
