"""Costs that are the same for every job, scaled to the speed of this machine."""

import time
import timeit
from functools import cache

# CPU seconds on a machine on which `_yardstick` takes `_YARDSTICK_S`.
_YARDSTICK_S = 0.0022
_COSTS_S = {
    "start Python": 0.8,
    "load ns-3": 3.0,
    "load numba": 0.4,
    "load a policy": 0.05,
    "store a run": 0.03,
    "ask about a flow": 0.0002,
    "write a study's report": 4.5,
    "describe an outcome": 0.00001,
    "draw the paper's figures": 1.7,
}


def fixed_cpu_s(task: str) -> float:
    return _COSTS_S[task] * _slowness()


@cache
def _slowness() -> float:
    times_s = timeit.repeat(_yardstick, timer=time.thread_time, number=2, repeat=5)
    # Some systems count CPU time in steps that are longer than one repeat.
    return (sum(times_s) / 10 or _YARDSTICK_S) / _YARDSTICK_S


def _yardstick() -> None:
    sorted({str(number): number for number in range(20_000)})
