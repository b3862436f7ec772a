import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from netsel.store.interrupts import ending_signals_interrupt, ending_signals_wait


@pytest.fixture(autouse=True)
def default_handlers():
    before = {each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGTERM, signal.SIGHUP)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_saving_outlasts_any_signal_and_the_handlers_are_restored():
    steps = []
    with pytest.raises(SystemExit) as ending, ending_signals_interrupt():
        with ending_signals_interrupt(), ending_signals_wait():
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
            steps.append("saved")
        steps.append("went on")
    assert steps == ["saved"] and ending.value.code == 129
    assert signal.getsignal(signal.SIGTERM) is signal.getsignal(signal.SIGHUP) is signal.SIG_DFL


def test_nohup_and_a_users_handler_are_respected():
    heard = []
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, frame: heard.append(number))
    with ending_signals_interrupt():
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGTERM)
    assert heard == [signal.SIGTERM] and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


def test_another_thread_sets_no_handler():
    handler_inside = ending_signals_interrupt()(lambda: signal.getsignal(signal.SIGTERM))
    assert ThreadPoolExecutor().submit(handler_inside).result() is signal.SIG_DFL
