"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002) and its discounted and sliding-window forms
(Garivier and Moulines 2011). All use the index mean + √(α·ln t / n) on the MOS scale."""

from math import ceil, inf, log, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import MIDDLE_MOS, KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream
from netsel_agent.problem import Problem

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
            mean = self.total[network] / weight if weight > 0.0 else MIDDLE_MOS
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
        self.total[sample.network] += sample.mos

    def restart(self, network: int) -> None:
        self.weight[network] = self.total[network] = 0.0


@kernel
class SlidingWindow(NamedTuple):
    ucb: Ucb
    networks: np.ndarray  # a ring of the last w outcomes; -1 is an empty slot
    mos: np.ndarray
    slot: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        return self.ucb.choose(traffic_type, available)

    def update(self, sample: Sample) -> None:
        slot = self.slot[0]
        if self.networks[slot] >= 0:
            self.ucb.weight[self.networks[slot]] -= 1.0
            self.ucb.total[self.networks[slot]] -= self.mos[slot]
        self.networks[slot], self.mos[slot] = sample.network, sample.mos
        self.slot[0] = (slot + 1) % len(self.mos)
        self.ucb.update(sample)


def expected_changes(problem: Problem) -> int:
    """The formulas for piecewise-stationary bandits need at least one change."""
    return max(problem.changes or 1, 1)


class Ucb1(KernelPolicy):
    def build_kernel(self, alpha: float, gamma: float = 1.0) -> Ucb:
        weight, total, pending, scores = np.zeros((4, len(self.problem.networks)))
        self._ucb = Ucb(alpha, gamma, weight, total, pending, scores, new_stream(self.rng))
        return self._ucb

    def state(self) -> dict[str, float]:
        weight, total = self._ucb.weight, self._ucb.total
        means = np.divide(total, weight, out=np.full_like(total, MIDDLE_MOS), where=weight > 0)
        return self.per_network("estimate", means) | self.per_network("outcomes", weight)


class DiscountedUcb(Ucb1):
    def build_kernel(self, alpha: float, gamma: float | None = None) -> Ucb:
        if gamma is None:
            gamma = 1 - min(sqrt(expected_changes(self.problem) / self.problem.horizon), 1) / 4
        return super().build_kernel(alpha, gamma)


class SlidingWindowUcb(Ucb1):
    def build_kernel(self, alpha: float, w: int | None) -> SlidingWindow:  # type: ignore[override]
        if w is None:
            horizon = self.problem.horizon
            w = max(ceil(2 * sqrt(horizon * log(horizon) / expected_changes(self.problem))), 1)
        ring = np.full(w, -1, dtype=np.int64), np.zeros(w), np.zeros(1, dtype=np.int64)
        return SlidingWindow(super().build_kernel(alpha), *ring)
