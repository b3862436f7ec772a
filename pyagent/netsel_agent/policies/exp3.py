"""Exp3 draws an available network by its weight, or with probability γ uniformly.

A reward r, scaled to 0..1, multiplies the weight by exp(γ·r / (p·K)), where p was the chance of
that choice among K networks. Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic
multiarmed bandit problem", SIAM Journal on Computing 32, 2002.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("exp3,gamma=0.25", n_networks=2), Flow(0, "voice-call")
>>> policy.update(flow, policy.choose(flow), Outcome(0.1, 0.05, 0.0, mos=5.0))
>>> sorted(policy.state().values())  # the logarithms of the weights
[0.0, 0.25]
"""

from math import e, exp, inf, log, sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import new_stream, uniform
from netsel_agent.parameters import PolicyParameters
from netsel_agent.policy import checked_choice
from netsel_agent.problem import Flow, Outcome
from netsel_agent.reward import REWARD_SPAN, WORST_REWARD


@kernel
class ExponentialWeights(NamedTuple):
    gamma: float
    log_weight: np.ndarray
    probability: np.ndarray  # [network], at the last choice
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        highest, n_available, total = -inf, 0, 0.0
        for network in range(len(available)):
            if available[network]:
                highest = max(highest, self.log_weight[network])
                n_available += 1
        for network in range(len(available)):
            weight = exp(self.log_weight[network] - highest) if available[network] else 0.0
            self.probability[network] = weight
            total += weight
        left, chosen = uniform(self.stream), -1
        for network in range(len(available)):
            if available[network]:
                share = self.probability[network] / total
                self.probability[network] = (1 - self.gamma) * share + self.gamma / n_available
                if left >= 0.0:
                    chosen = network
                left -= self.probability[network]
        return chosen

    def update(self, sample: Sample) -> None:
        n_networks = len(self.log_weight)
        probability = max(self.probability[sample.network], self.gamma / n_networks)
        reward = (sample.reward - WORST_REWARD) / REWARD_SPAN
        self.log_weight[sample.network] += self.gamma * reward / (probability * n_networks)


class Exp3(KernelPolicy):
    summary = "exponential weights, for rewards that follow no distribution"
    context_free = True
    tuned = "gamma", (0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5)

    class Parameters(PolicyParameters, frozen=True):
        gamma: Annotated[float, Meta(ge=1e-6, le=1)] | None = None

    def build_kernel(self, parameters: Parameters) -> ExponentialWeights:
        n_networks, gamma = len(self.problem.networks), parameters.gamma
        if gamma is None:
            gamma = sqrt(n_networks * log(max(n_networks, 2)) / ((e - 1) * self.problem.horizon))
        self._probability_of_flow: dict[tuple[int, int], float] = {}
        weights = np.zeros(n_networks), np.full(n_networks, 1 / n_networks)
        return ExponentialWeights(min(gamma, 1.0), *weights, new_stream(self.rng))

    def choose(self, flow: Flow) -> int:
        network = super().choose(flow)
        self._probability_of_flow[flow.user, flow.id] = self.kernel.probability[network]
        return network

    def update(self, flow: Flow, network: int, outcome: Outcome) -> None:
        # A late reward is weighted by the probability that its own choice had.
        network = checked_choice(self.problem, flow, network)
        probability = self.kernel.probability
        probability[network] = self._probability_of_flow.pop(
            (flow.user, flow.id), probability[network]
        )
        super().update(flow, network, outcome)

    def state(self) -> dict[str, float]:
        return self.per_network("log_weight", self.kernel.log_weight)
