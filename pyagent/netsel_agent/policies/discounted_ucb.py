"""Discounted UCB is UCB1 in which each outcome multiplies the weight of all earlier ones by γ.

Garivier and Moulines, "On upper-confidence bound policies for switching bandit problems", 2011.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("discounted-ucb,gamma=0.5", n_networks=2), Flow(0, "voice-call")
>>> for mos in 5.0, 2.0:
...     policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos))
>>> policy.state()["estimate/0"]  # (0.5·5 + 2) / (0.5 + 1)
3.0
"""

from math import sqrt
from typing import Annotated

from msgspec import Meta

from netsel_agent.parameters import NonNegative, PolicyParameters
from netsel_agent.policies.epochs import alphas_and_memories, expected_changes
from netsel_agent.policies.ucb1 import Ucb, UcbPolicy
from netsel_agent.problem import Problem
from netsel_agent.shipped import Candidates


class DiscountedUcb(UcbPolicy):
    summary = "UCB1 that discounts old outcomes"

    class Parameters(PolicyParameters, frozen=True):
        alpha: NonNegative = 1.0
        gamma: Annotated[float, Meta(ge=0.01, le=1)] | None = None

    @classmethod
    def tuning_candidates(cls, problem: Problem) -> Candidates:
        pairs = alphas_and_memories(problem)
        return [{"alpha": alpha, "gamma": round(1 - 2 / flows, 6)} for alpha, flows in pairs]

    def build_kernel(self, parameters: Parameters) -> Ucb:
        derived = 1 - min(sqrt(expected_changes(self.problem) / self.problem.horizon), 1) / 4
        return self.new_ucb(parameters.alpha, parameters.gamma or derived)
