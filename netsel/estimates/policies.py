"""Times a policy on made-up outcomes."""

import time
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, build_policy, is_external
from netsel_agent.runner import play

_ENOUGH_S = 0.1
_MOST_FLOWS = 8192
_LEAST_STRETCHES = 3
# A policy that goes through its whole history takes twice as long a flow in each stretch.
_GROWTH = 1.35
_LEAST_GROWING_FLOWS = 128


class Timing(msgspec.Struct, frozen=True):
    """A policy that fails, or that runs elsewhere, costs nothing and has no `choices`."""

    choices: list[int] = []  # For the table's first flows.
    build_s: float = 0
    flow_s: float = 0  # At the flow `at_flow`.
    at_flow: float = 0
    growth_s: float = 0  # From one flow to the next.

    def cpu_s(self, flows: float) -> float:
        """To build the policy, and have it decide this many flows."""
        return self.build_s + flows * (self.flow_s + self.growth_s * (flows / 2 - self.at_flow))


def time_policy(
    spec: PolicySpec, problem: Problem, table: OutcomeTable, flow_by_flow: bool = False
) -> Timing:
    """`flow_by_flow` is how a run calls a shipped policy, which otherwise plays whole tables."""
    if is_external(spec):
        return Timing()
    try:
        return _play_stretches(spec, problem, table, flow_by_flow)
    except Exception:  # A user's policy can raise anything, and the job itself will report it.
        return Timing()


def _play_stretches(
    spec: PolicySpec, problem: Problem, table: OutcomeTable, flow_by_flow: bool
) -> Timing:
    """Each stretch is as long as all before it. The first loads code, which is start-up."""
    build_policy(spec, problem, 0)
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
