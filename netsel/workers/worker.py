"""The worker program: tasks arrive on standard input and attempts leave on standard output."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from typing import IO

import msgspec

from netsel.workers.task import Attempt, attempt, task_key

_LENGTH_BYTES = 8
# How long a task may clean up once nobody waits for it.
GRACE_S = 1.5


def write_frame(pipe: IO[bytes], payload: bytes) -> None:
    pipe.write(len(payload).to_bytes(_LENGTH_BYTES, "big"))
    pipe.write(payload)
    pipe.flush()


def read_frames(pipe: IO[bytes], frames: "queue.SimpleQueue[bytes]") -> None:
    """Put each whole frame in `frames` until the other end closes."""
    with pipe:
        while len(header := pipe.read(_LENGTH_BYTES)) == _LENGTH_BYTES:
            length = int.from_bytes(header, "big")
            payload = pipe.read(length)
            if len(payload) < length:
                return
            frames.put(payload)


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[bytes]") -> None:
    # The pipe closes however the parent ends, even by kill -9.
    read_frames(pipe, requests)
    if sys.platform != "win32":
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
    inbound, outbound = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a task or its children read or print must not mix with the frames.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        threading.Thread(target=_listen, args=(inbound, requests), daemon=True).start()
        while True:
            write_frame(outbound, _answer(requests.get()))
    except (KeyboardInterrupt, BrokenPipeError):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
