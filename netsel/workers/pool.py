"""Long-lived worker processes, so that each loads ns-3 and the compiled policies once.

They are plain subprocesses. Unlike those of `multiprocessing` they never import the user's main
script, which therefore needs no `__main__` guard, and a daemonic Dask worker may start them.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from multiprocessing import Pipe

import msgspec

from netsel.workers.task import Attempt, Task
from netsel.workers.worker import GRACE_S
from netsel_bridge.errors import InputError

_POLL_S = 0.1
_STANDARD_ERROR = 2
# The path comes first: a file such as random.py in the working directory must shadow nothing.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from netsel.workers.worker import main; main()"


def usable_cores() -> int:
    """The cores that this process may use, which a batch system limits."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def pack(key: str, task: Task) -> bytes:
    """Make the request that a worker runs."""
    if type(task).__module__ == "__main__":
        raise InputError(
            f"workers cannot import {type(task).__name__}, as the main script defines it; "
            "move it to a module or run with jobs=1"
        )
    return pickle.dumps((key, type(task), msgspec.msgpack.encode(task)))


class _Worker:
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=far_end.fileno(),
                stdout=_STANDARD_ERROR,
                start_new_session=True,  # Ctrl-C reaches only the parent, which ends the workers.
            )

    def ask(self, request: bytes, cancelled: Callable[[], bool]) -> bytes | None:
        """Return the reply, or None if the process died."""
        with contextlib.suppress(EOFError, OSError):
            self.connection.send_bytes(request)
            while self.process.poll() is None:
                if self.connection.poll(_POLL_S):
                    return self.connection.recv_bytes()
                if cancelled():
                    raise CancelledError
        return None

    def stop(self) -> None:
        self.connection.close()
        try:
            self.process.wait(GRACE_S + 0.5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class WorkerPool:
    """Starts a worker whenever none is idle. Any thread may call `run`."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def run(self, request: bytes, cancelled: Callable[[], bool]) -> Attempt:
        worker = self._take()
        reply = None
        try:
            reply = worker.ask(request, cancelled)
        finally:
            if reply is None:
                worker.stop()
        if reply is None:
            status = worker.process.returncode
            cause = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            return Attempt(f"the worker process {cause}")
        self._idle.put(worker)
        return msgspec.msgpack.decode(reply, type=Attempt)

    def run_all(
        self, tasks: Mapping[str, Task], jobs: int
    ) -> Generator[tuple[str, Attempt], None, None]:
        """Yield each key and its attempt as it ends. Closing the generator stops the rest."""
        requests = {key: pack(key, task) for key, task in tasks.items()}
        cancel = threading.Event()
        threads = ThreadPoolExecutor(jobs)
        try:
            keys = {
                threads.submit(self.run, request, cancel.is_set): key
                for key, request in requests.items()
            }
            for future in as_completed(keys):
                yield keys.pop(future), future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            cancel.set()
            threads.shutdown()

    def close(self) -> None:
        workers = [self._idle.get() for _ in range(self._idle.qsize())]
        for worker in workers:
            worker.connection.close()
        for worker in workers:
            worker.stop()

    def _take(self) -> _Worker:
        with contextlib.suppress(queue.Empty):
            while (worker := self._idle.get_nowait()).process.poll() is not None:
                worker.stop()
            return worker
        return _Worker()
