"""Times a policy on made-up outcomes."""

import logging
import pickle
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from netsel.store.results import Result, new_manifest
from netsel.workers.pool import WorkerPool, pack
from netsel.workers.task import Attempt, task_key
from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, build_policy, is_external
from netsel_agent.runner import play
from netsel_bridge.messages import describe

_log = logging.getLogger("netsel")
_ENOUGH_S = 0.1
_PATIENCE_S = 60  # A policy may wait for something that only the real job provides.
_MOST_FLOWS = 8192
_LEAST_STRETCHES = 3
# A policy that goes through its whole history takes twice as long a flow in each stretch.
_GROWTH = 1.35
_LEAST_GROWING_FLOWS = 128

Case = tuple[PolicySpec, Problem, OutcomeTable]


class Timing(msgspec.Struct, frozen=True):
    """A policy that fails, or that runs elsewhere, costs nothing and has no `choices`."""

    choices: list[int] = []  # For the table's first flows.
    build_s: float = 0
    flow_s: float = 0  # At the flow `at_flow`.
    at_flow: float = 0
    growth_s: float = 0  # From one flow to the next.
    failure: str = ""

    def cpu_s(self, flows: float) -> float:
        """To build the policy, and have it decide this many flows."""
        return self.build_s + flows * (self.flow_s + self.growth_s * (flows / 2 - self.at_flow))


def time_policies(cases: Sequence[Case], flow_by_flow: bool = False) -> list[Timing]:
    """`flow_by_flow` is how a run calls a shipped policy, which otherwise plays whole tables.

    A user's policy plays in another process, so that its modules keep nothing of the trial.
    """
    own = [case for case in cases if case[0].source is not None]
    apart = iter(_in_a_worker(own) if own else ())
    timings = [_time(x, flow_by_flow) if x[0].source is None else next(apart) for x in cases]
    for name, failure in {
        x[0].name: y.failure for x, y in zip(cases, timings, strict=True) if y.failure
    }.items():
        _log.warning(
            "The estimate leaves out the time of %s, as its trial failed: %s", name, failure
        )
    return timings


class _TimingTask(msgspec.Struct, frozen=True):
    cases: bytes

    def execute(self) -> Result:
        cases = pickle.loads(self.cases)
        timings = [_time(case, flow_by_flow=False) for case in cases]
        return Result(new_manifest("timings", timings=timings), {})

    def command(self) -> str:
        return ""

    def key_fields(self) -> object:
        return None


def _in_a_worker(cases: Sequence[Case]) -> list[Timing]:
    task = _TimingTask(pickle.dumps(cases))
    deadline_s = time.monotonic() + _PATIENCE_S * (1 + len(cases) / 10)
    ended = Attempt("it took too long")
    with closing(WorkerPool()) as pool, suppress(CancelledError):
        ended = pool.run(pack(task_key(task), task), lambda: time.monotonic() > deadline_s)
    if (result := ended.result()) is None:
        return [Timing(failure=str(ended.error).splitlines()[0])] * len(cases)
    return msgspec.convert(result.manifest["timings"], list[Timing])


def _time(case: Case, flow_by_flow: bool) -> Timing:
    if is_external(case[0]):
        return Timing()
    try:
        return _play_stretches(*case, flow_by_flow)
    except Exception as error:  # A user's policy can raise anything.
        return Timing(failure=describe(error))


def _play_stretches(
    spec: PolicySpec, problem: Problem, table: OutcomeTable, flow_by_flow: bool
) -> Timing:
    """Each stretch is as long as all before it. A first flow loads code, which is start-up."""
    play(build_policy(spec, problem, 0), table.take(np.arange(1)))
    before_s = time.process_time()
    policy: Any = build_policy(spec, problem, 0)
    build_s = time.process_time() - before_s
    if flow_by_flow:
        policy = SimpleNamespace(problem=problem, choose=policy.choose, update=policy.update)
    choices: list[int] = []
    flows, times_s, waited_s = [], [], 0.0
    while len(choices) < min(len(table), _MOST_FLOWS):
        stretch = table.take(np.arange(len(choices), min(2 * len(choices) or 1, len(table))))
        before_s, wall_s = time.process_time(), time.monotonic()
        choices += play(policy, stretch).tolist()
        times_s.append(time.process_time() - before_s)
        flows.append(len(stretch))
        waited_s += (time.monotonic() - wall_s) * (len(flows) > 1)
        if waited_s > _ENOUGH_S and len(flows) >= _LEAST_STRETCHES:
            break
    flow_s, middles = np.divide(times_s, flows), np.cumsum(flows) - np.divide(flows, 2)
    grows = len(choices) >= _LEAST_GROWING_FLOWS and all(flow_s[-2:] > _GROWTH * flow_s[-3:-1])
    if grows:
        growth_s = (flow_s[-1] - flow_s[-2]) / (middles[-1] - middles[-2])
        growth_s = min(growth_s, flow_s[-1] / middles[-1])
        return Timing(choices, build_s, float(flow_s[-1]), float(middles[-1]), float(growth_s))
    last = slice(max(len(flows) - 3, len(flows) > 1), None)
    return Timing(choices, build_s, sum(times_s[last]) / sum(flows[last]))
