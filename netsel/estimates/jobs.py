"""The CPU time of a whole job: its start-up, its runs, and the rest."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from netsel.estimates.machine import fixed_cpu_s
from netsel.estimates.pilot import Pilot
from netsel.estimates.runs import RunCosts
from netsel.simulate.spec import RunSpec
from netsel.simulate.work import Work
from netsel_agent.policies import POLICIES
from netsel_bridge.errors import InputError

_MOST_PILOTS = 16
_SMALL_SHARE = 0.15
_LONG_JOB_CPU_S = 30


class _Estimated(Exception):
    """Stops a job at its announcement."""


def estimate_cpu_s(job: Callable[..., object], /, *args: Any, **kwargs: Any) -> float:
    """The CPU seconds, over all cores, that `job(*args, **kwargs)` would take. It writes nothing.

    `job` is `run`, `record`, `run_study`, `sweep` or `run_paper`.
    """
    if "announce" not in getattr(job, "__annotations__", ()):
        raise InputError(f"give run, record, run_study, sweep or run_paper, not {job!r}")

    def stop(work: Work) -> None:
        raise _Estimated(work)

    try:
        job(*args, **kwargs, announce=stop)
    except _Estimated as stopped:
        (work,) = stopped.args
    return Estimate(work).cpu_s()


class Estimate:
    def __init__(self, work: Work) -> None:
        self._work = work
        by_scenario: dict[bytes, list[RunSpec]] = defaultdict(list)
        encoded = {id(run.scenario): run.scenario for run in work.runs}
        keys = {key: msgspec.msgpack.encode(scenario) for key, scenario in encoded.items()}
        for run in work.runs:
            by_scenario[keys[id(run.scenario)]].append(run)
        groups = list(by_scenario.values())
        picked = np.random.default_rng(0).permutation(len(groups))[:_MOST_PILOTS]
        self._pilots = [(Pilot(groups[index]), groups[index]) for index in picked]

    def is_worth_making(self) -> bool:
        """Not for a job so small that its pilots would add much, unless its load is heavy."""
        if self._work.other_cpu_s or not self._pilots:
            return True
        piloted = sum(pilot.share * _size(runs) for pilot, runs in self._pilots)
        share = piloted / _size(self._work.runs)
        if not _SMALL_SHARE < share < 1:
            return share < 1
        return sum(pilot.glance_cpu_s() for pilot, _ in self._pilots) > _LONG_JOB_CPU_S

    def cpu_s(self) -> float:
        """Of the whole command, with the time that this call takes."""
        work = self._work
        other_s = work.other_cpu_s() if work.other_cpu_s else 0.0
        return self._start_up_s() + self._runs_s() + other_s

    def _start_up_s(self) -> float:
        work = self._work
        workers = min(work.workers, len(work.runs))
        names = {run.policy.name for run in work.runs if run.policy}
        compiled = len(names & POLICIES.keys() - {"random"})
        loading_s = fixed_cpu_s("load ns-3") * bool(work.runs)
        loading_s += fixed_cpu_s("load numba") * bool(compiled)
        loading_s += fixed_cpu_s("load a policy") * compiled
        return (1 + workers) * (fixed_cpu_s("start Python") + loading_s)

    def _runs_s(self) -> float:
        """Scenarios with no pilot are taken to be like the others."""
        runs_s = pilots_s = size = 0.0
        for pilot, runs in self._pilots:
            costs = RunCosts(pilot)
            runs_s += costs.total_cpu_s(runs)
            pilots_s += costs.pilot_cpu_s
            size += _size(runs)
        return pilots_s + runs_s * _size(self._work.runs) / (size or 1)


def _size(runs: Sequence[RunSpec]) -> float:
    return sum(run.scenario.end_s * len(run.scenario.networks) for run in runs)
