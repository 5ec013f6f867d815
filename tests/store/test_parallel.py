import itertools
import threading

import pytest

from pressgauge.store import parallel, work_queue
from pressgauge.store.work_queue import Stage


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setattr(parallel, "THREAD_COUNT", 3)


def test_each_batch_is_processed_once_and_each_thread_has_a_connection(workspace):
    keys = [f"{number:02}" for number in range(20)]
    processed_keys = []
    barrier = threading.Barrier(3)

    def process_batch(database, batch):
        if "02" <= batch[0] <= "04":
            barrier.wait(30)
        processed_keys.append((*batch, database.fetch_value("SELECT pg_backend_pid()")))

    work_queue.enqueue_keys(workspace.database, Stage.SCORE, keys)
    assert work_queue.drain_queue_in_parallel(workspace.database, Stage.SCORE, 1, process_batch) == 20
    assert sorted(key for key, _ in processed_keys) == keys
    assert len({backend_pid for _, backend_pid in processed_keys}) == 3


@pytest.mark.parametrize("is_caller_thread", [True, False])
def test_an_error_in_any_thread_stops_the_others(workspace, is_caller_thread):
    def process_batch(database, batch):
        database.execute("SELECT pg_sleep(0.001)")
        if batch > 5 and (database is workspace.database) == is_caller_thread:
            raise LookupError

    with pytest.raises(LookupError):
        parallel.process_batches_in_parallel(workspace.database, itertools.count(), process_batch)
