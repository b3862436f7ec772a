"""Forked children that cannot outlive their parent or run its clean-up."""

import ctypes
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def fork(work: Callable[[], object]) -> int:
    """Run `work` in a child, which exits with status 1 and a traceback if it raises."""
    parent = os.getpid()
    with warnings.catch_warnings():
        # The other threads are ZeroMQ's, and a child never touches its parent's sockets.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child:
        return child
    status = 1
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # On a crash cppyy would start a debugger, then carry on with a broken simulator.
        for name in ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV"):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
        if os.getppid() == parent:
            work()
            status = 0
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(status)


def wait(child: int, block: bool = True) -> int | None:
    """Reap a child and return its exit code, negative for a signal, or None if it still runs."""
    reaped, status = os.waitpid(child, 0 if block else os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if reaped else None


def describe_exit(code: int) -> str:
    if code == -signal.SIGABRT:
        return "aborted"
    if code < 0:
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with status {code}"
