"""A pool of worker processes for extraction, which isolates the caller from a worker that crashes or hangs.

The workers are plain subprocesses: `multiprocessing` cannot start children inside Airflow's daemonic tasks, and
forking a process that has threads is unsafe.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

type WorkerProcess = subprocess.Popen[bytes]

CALL_TIMEOUT_SECONDS = 20


class WorkerLostError(Exception):
    """A call crashed its worker process or timed out. The pool remains usable.

    The message becomes the `detail` of an EXTRACTION_FAILED outcome, so it is stored.
    """


class ProcessPool(ThreadPoolExecutor):
    """An executor with up to `worker_count` processes (default: one per core) and `timeout_seconds` per call.

    Each thread waits on one process, which starts only when a call finds none idle. Calls and their results must be
    picklable.
    """

    def __init__(
        self, worker_count: int | None = None, timeout_seconds: float = CALL_TIMEOUT_SECONDS
    ) -> None:
        self.worker_count = worker_count or os.process_cpu_count() or 1
        super().__init__(self.worker_count, thread_name_prefix="extraction")
        self._timeout_seconds = timeout_seconds
        self._idle_workers: SimpleQueue[WorkerProcess] = SimpleQueue()

    def submit[Result](self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        """Schedule `function(*args, **kwargs)` in a worker. The future raises WorkerLostError if the worker dies."""
        return super().submit(self._call_in_worker, partial(function, *args, **kwargs))

    def prefetch_items[Item](self, items: Iterable[Item], calls_per_worker: int) -> Iterator[Item]:
        """Yield `items` in order, reading `calls_per_worker` items ahead for each worker.

        This keeps the workers busy when `items` is a generator that submits a call for each item.
        """
        buffer: deque[Item] = deque()
        for item in items:
            buffer.append(item)
            if len(buffer) > calls_per_worker * self.worker_count:
                yield buffer.popleft()
        yield from buffer

    def __exit__(self, *_: object) -> None:
        """Cancel the calls that have not started, wait for the others, and kill the workers."""
        self.shutdown(cancel_futures=True)
        while not self._idle_workers.empty():
            _kill_worker(self._idle_workers.get())

    def _call_in_worker[Result](self, call: Callable[[], Result]) -> Result:
        request = pickle.dumps(call)
        try:
            worker = self._idle_workers.get_nowait()
        except Empty:
            worker = _start_worker(self._timeout_seconds)
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump(request, worker.stdin)
            worker.stdin.flush()
            response = pickle.load(worker.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            has_timed_out = _kill_worker(worker) == -signal.SIGALRM
            raise WorkerLostError("it took too long" if has_timed_out else "it crashed") from None
        self._idle_workers.put(worker)
        result, error = pickle.loads(response)
        if error:
            raise error
        return result


def _start_worker(timeout_seconds: float) -> WorkerProcess:
    # -P keeps the current directory, which holds a user's files, out of `sys.path`.
    command = [sys.executable, "-P", "-m", __name__, str(timeout_seconds)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)


def _kill_worker(worker: WorkerProcess) -> int:
    """Kill `worker`, close its pipes, and return its exit code."""
    worker.kill()
    with suppress(BrokenPipeError), worker:
        pass
    return worker.wait()


def _serve_calls(timeout_seconds: float) -> None:
    """Run the calls from standard input until the caller's pipe closes, however the caller exited.

    The timeout uses the default action of SIGALRM, which also terminates a loop in C code.
    """
    response_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's output cannot corrupt a response
    for signal_number in (signal.SIGALRM, signal.SIGPIPE):
        signal.signal(signal_number, signal.SIG_DFL)
    with suppress(EOFError, pickle.UnpicklingError):
        while request := pickle.load(sys.stdin.buffer):
            try:
                call = pickle.loads(request)
                signal.setitimer(signal.ITIMER_REAL, timeout_seconds)
                response = pickle.dumps((call(), None))
            except Exception as error:
                response = pickle.dumps((None, error))
            signal.setitimer(signal.ITIMER_REAL, 0)
            pickle.dump(response, response_pipe)
            response_pipe.flush()


if __name__ == "__main__":
    _serve_calls(float(sys.argv[1]))
