"""Context-free policies that draw their choice: Gaussian Thompson sampling and Exp3."""

from math import e, exp, inf, log, sqrt
from typing import Any, NamedTuple

import numpy as np

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import MIDDLE_MOS, MOS_SPAN, KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream, normal, uniform
from netsel_agent.policy import checked_choice
from netsel_agent.problem import WORST_MOS, Flow, Outcome

_PRIOR_VARIANCE = (MOS_SPAN / 2) ** 2


@kernel
class GaussianPosterior(NamedTuple):
    noise_variance: float
    mean: np.ndarray
    variance: np.ndarray
    scores: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        for network in range(len(available)):
            spread = sqrt(self.variance[network])
            self.scores[network] = self.mean[network] + spread * normal(self.stream)
        return best_available(self.scores, available, self.stream)

    def update(self, sample: Sample) -> None:
        network = sample.network
        gain = self.variance[network] / (self.variance[network] + self.noise_variance)
        self.mean[network] += gain * (sample.mos - self.mean[network])
        self.variance[network] = gain * self.noise_variance


class Thompson(KernelPolicy):
    """Draws each network's mean MOS from its posterior, given noise of deviation σ."""

    def build_kernel(self, sigma: float) -> GaussianPosterior:
        n_networks = len(self.problem.networks)
        prior = np.full(n_networks, MIDDLE_MOS), np.full(n_networks, _PRIOR_VARIANCE)
        return GaussianPosterior(sigma**2, *prior, np.zeros(n_networks), new_stream(self.rng))

    def state(self) -> dict[str, float]:
        deviations = self.per_network("deviation", np.sqrt(self.kernel.variance))
        return self.per_network("estimate", self.kernel.mean) | deviations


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
        reward = (sample.mos - WORST_MOS) / MOS_SPAN
        self.log_weight[sample.network] += self.gamma * reward / (probability * n_networks)


class Exp3(KernelPolicy):
    """Exp3 of Auer, Cesa-Bianchi, Freund and Schapire (2002), over the available networks."""

    def build_kernel(self, gamma: float | None) -> Any:
        n_networks = len(self.problem.networks)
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
