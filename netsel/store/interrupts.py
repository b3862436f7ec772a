"""Lets SIGTERM and SIGHUP, which batch systems and dropped connections send, act as Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(SystemExit):
    """A signal asked the program to end. Uncaught, it does so with status 128 + the signal."""

    def __init__(self, number: int, account: str = "") -> None:
        super().__init__(f"{signal.Signals(number).name}: {account or 'interrupted'}")
        self.code = 128 + number


@dataclass
class _State(threading.local):
    received: int | None = None
    holding: bool = False


_state = _State()


def _interrupt(number: int, _frame: object) -> None:
    # A hang-up often comes twice, and the second must not break the saving that the first began.
    if _state.received is None:
        _state.received = number
        if not _state.holding:
            raise KeyboardInterrupt


@contextmanager
def ending_signals_interrupt() -> Iterator[None]:
    """In the block, SIGTERM and SIGHUP raise KeyboardInterrupt. It leaves as `Terminated`.

    A signal that is ignored, as under nohup, or has a handler is left alone. So an inner block
    does nothing, and neither does one outside the main thread, which can have no handlers.
    """
    ours = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    if not ours or threading.current_thread() is not threading.main_thread():
        yield
        return
    account = ""
    try:
        for number in ours:
            signal.signal(number, _interrupt)
        yield
    except BaseException as error:
        account = str(error)
        raise
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
        received, _state.received = _state.received, None
        if received is not None:
            raise Terminated(received, account)


@contextmanager
def ending_signals_wait() -> Iterator[None]:
    """Let the block, which saves work, finish before such a signal interrupts."""
    was_holding, _state.holding = _state.holding, True
    try:
        yield
    finally:
        _state.holding = was_holding
    if _state.received is not None and not was_holding:
        raise KeyboardInterrupt
