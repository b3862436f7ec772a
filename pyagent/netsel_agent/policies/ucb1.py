"""UCB1 takes the network with the highest index, mean reward + √(α·ln t / n).

t counts all flows, and n those on that network. Auer, Cesa-Bianchi and Fischer, "Finite-time
analysis of the multiarmed bandit problem", Machine Learning 47, 2002.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("ucb1", n_networks=2), Flow(0, "voice-call")
>>> policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos=4.0))
>>> policy.choose(flow)  # a network that was never tried comes first
1
"""

from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream
from netsel_agent.parameters import NonNegative, PolicyParameters
from netsel_agent.reward import MIDDLE_REWARD

_FORGOTTEN = 1e-9  # less weight than this counts as never tried


@kernel
class Ucb(NamedTuple):
    alpha: float
    gamma: float  # the discount per outcome; 1 is UCB1
    weight: np.ndarray  # [network]: the discounted number of outcomes
    total: np.ndarray  # [network]: their discounted sum
    pending: np.ndarray  # [network]: choices still without an outcome
    scores: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        t = 1.0
        for network in range(len(available)):
            t += self.weight[network] + self.pending[network]
        exploration = self.alpha * log(t)
        for network in range(len(available)):
            weight = self.weight[network]
            pulls = weight + self.pending[network]
            mean = self.total[network] / weight if weight > 0.0 else MIDDLE_REWARD
            self.scores[network] = mean + sqrt(exploration / pulls) if pulls > 0.0 else inf
        network = best_available(self.scores, available, self.stream)
        self.pending[network] += 1
        return network

    def update(self, sample: Sample) -> None:
        if self.gamma < 1.0:
            for network in range(len(self.weight)):
                self.weight[network] *= self.gamma
                self.total[network] *= self.gamma
                if self.weight[network] < _FORGOTTEN:
                    self.restart(network)
        self.pending[sample.network] = max(self.pending[sample.network] - 1, 0)
        self.weight[sample.network] += 1.0
        self.total[sample.network] += sample.reward

    def restart(self, network: int) -> None:
        self.weight[network] = self.total[network] = 0.0


class UcbPolicy(KernelPolicy):
    """What UCB1 shares with its discounted and sliding-window forms."""

    context_free = True

    def new_ucb(self, alpha: float, gamma: float = 1.0) -> Ucb:
        weight, total, pending, scores = np.zeros((4, len(self.problem.networks)))
        self._ucb = Ucb(alpha, gamma, weight, total, pending, scores, new_stream(self.rng))
        return self._ucb

    def state(self) -> dict[str, float]:
        weight, total = self._ucb.weight, self._ucb.total
        means = np.divide(total, weight, out=np.full_like(total, MIDDLE_REWARD), where=weight > 0)
        return self.estimates(means) | self.per_network("outcomes", weight)


class Ucb1(UcbPolicy):
    summary = "UCB1, blind to the traffic type"
    tuned = "alpha", (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)

    class Parameters(PolicyParameters, frozen=True):
        alpha: NonNegative = 1.0

    def build_kernel(self, parameters: Parameters) -> Ucb:
        return self.new_ucb(parameters.alpha)
