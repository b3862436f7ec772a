"""The worker program: its standard input is a connection that takes tasks and gives attempts."""

import os
import pickle
import queue
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from netsel.workers.task import Attempt, attempt, task_key

# How long a task may clean up once nobody waits for it.
GRACE_S = 1.5


def _listen(parent: Connection, requests: "queue.SimpleQueue[bytes]") -> None:
    # The connection closes however the parent ends, even by kill -9.
    with suppress(EOFError, OSError):
        while True:
            requests.put(parent.recv_bytes())
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(GRACE_S)
    os._exit(1)


def _answer(request: bytes) -> bytes:
    try:
        key, task_type, fields = pickle.loads(request)
        task = msgspec.msgpack.decode(fields, type=task_type)
        if task_key(task) != key:
            raise ValueError("its netsel or ns-3 differs from the one that sent it")
    except Exception as error:
        outcome = Attempt(
            f"the worker cannot load the task ({error}); install the same code on both sides, "
            "and start again whatever ran before that"
        )
    else:
        outcome = attempt(task)
    return msgspec.msgpack.encode(outcome)


def main() -> None:
    parent = Connection(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A task and its children must not read from it.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        threading.Thread(target=_listen, args=(parent, requests), daemon=True).start()
        while True:
            parent.send_bytes(_answer(requests.get()))
    except (KeyboardInterrupt, ConnectionError):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
