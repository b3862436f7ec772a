"""One copy of a context-free policy for each traffic type.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("per-type:ucb1", n_networks=2), Flow(0, "voice-call")
>>> policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos=5.0))
>>> policy.state()["outcomes/0/voice-call"], policy.state()["outcomes/0/live-video"]
(1.0, 0.0)
"""

from collections.abc import Callable
from math import ceil

from msgspec.structs import replace

from netsel_agent.policy import Policy
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_bridge.errors import unknown_name


def problem_of_type(problem: Problem, traffic_type: str) -> Problem:
    """The part of `problem` that one copy meets."""
    horizon = ceil(problem.horizon / len(problem.traffic_types))
    return replace(problem, traffic_types=(traffic_type,), horizon=horizon)


class PerType(Policy):
    def __init__(
        self, problem: Problem, seed: int, build: Callable[[Problem, int], Policy]
    ) -> None:
        super().__init__(problem, seed)
        self.copies = {
            name: build(problem_of_type(problem, name), int(self.rng.integers(2**63)))
            for name in problem.traffic_types
        }

    def choose(self, flow: Flow) -> int:
        return self._copy_for(flow).choose(flow)

    def update(self, flow: Flow, network: int, outcome: Outcome) -> None:
        self._copy_for(flow).update(flow, network, outcome)

    def state(self) -> dict[str, float]:
        return {
            f"{key}/{name}": value
            for name, copy in self.copies.items()
            for key, value in copy.state().items()
        }

    def _copy_for(self, flow: Flow) -> Policy:
        if flow.traffic_type not in self.copies:
            raise unknown_name("traffic type", flow.traffic_type, self.copies)
        return self.copies[flow.traffic_type]
