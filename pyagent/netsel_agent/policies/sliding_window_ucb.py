"""Sliding-window UCB is UCB1 on the last w outcomes of all networks together.

Garivier and Moulines, "On upper-confidence bound policies for switching bandit problems", 2011.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("sliding-window-ucb,w=2", n_networks=2), Flow(0, "voice-call")
>>> for mos in 1.0, 4.0, 5.0:
...     policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos))
>>> policy.state()["estimate/0"]  # the 1 has left the window
4.5
"""

from math import ceil, log, sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import Sample
from netsel_agent.parameters import NonNegative, PolicyParameters
from netsel_agent.policies.epochs import alphas_and_memories, expected_changes
from netsel_agent.policies.ucb1 import Ucb, UcbPolicy
from netsel_agent.problem import Problem
from netsel_agent.shipped import Candidates


@kernel
class SlidingWindow(NamedTuple):
    ucb: Ucb
    networks: np.ndarray  # a ring of the last w outcomes; -1 is an empty slot
    rewards: np.ndarray
    slot: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        return self.ucb.choose(traffic_type, available)

    def update(self, sample: Sample) -> None:
        slot = self.slot[0]
        if self.networks[slot] >= 0:
            self.ucb.weight[self.networks[slot]] -= 1.0
            self.ucb.total[self.networks[slot]] -= self.rewards[slot]
        self.networks[slot], self.rewards[slot] = sample.network, sample.reward
        self.slot[0] = (slot + 1) % len(self.rewards)
        self.ucb.update(sample)


class SlidingWindowUcb(UcbPolicy):
    summary = "UCB1 on the last w outcomes"

    class Parameters(PolicyParameters, frozen=True):
        alpha: NonNegative = 1.0
        w: Annotated[int, Meta(ge=1, le=10**7)] | None = None

    @classmethod
    def tuning_candidates(cls, problem: Problem) -> Candidates:
        return [{"alpha": alpha, "w": ceil(flows)} for alpha, flows in alphas_and_memories(problem)]

    def build_kernel(self, parameters: Parameters) -> SlidingWindow:
        horizon, changes = self.problem.horizon, expected_changes(self.problem)
        w = parameters.w or max(ceil(2 * sqrt(horizon * log(horizon) / changes)), 1)
        ring = np.full(w, -1, dtype=np.int64), np.zeros(w), np.zeros(1, dtype=np.int64)
        return SlidingWindow(self.new_ucb(parameters.alpha), *ring)
