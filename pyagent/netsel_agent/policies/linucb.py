"""Discounted LinUCB fits each network's reward to the traffic type, its signal and its load.

A network's index is φᵀθ + α·√(φᵀV⁻¹φ), where θ is the ridge regression with matrix V. Each outcome
multiplies the weight of all earlier ones, on every network, by γ. Li, Chu, Langford and Schapire,
WWW 2010; the discount is as in Russac, Vernade and Cappé, NeurIPS 2019.

>>> from netsel import Flow, Outcome, make_policy
>>> policy = make_policy("linucb", n_networks=2)
>>> for network in (0, 1) * 20:
...     for load, mos in (0.1, 4.0), (0.9, 2.0):
...         flow = Flow(0, "live-video", load=(load, load))
...         policy.update(flow, network, Outcome(3.0, 0.05, 0.0, mos))
>>> [policy.choose(Flow(1, "live-video", load=load)) for load in ((0.2, 0.7), (0.7, 0.2))]
[0, 1]
"""

from math import isnan, sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from netsel_agent.jit.compiler import jitable, kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream
from netsel_agent.jit.sensed import LOAD, SIGNAL_DB, SINR_DB, of_network
from netsel_agent.parameters import NonNegative, PolicyParameters
from netsel_agent.policies.epochs import epoch_flows, memories
from netsel_agent.policies.least_squares import Qrd, discount
from netsel_agent.problem import Problem
from netsel_agent.reward import MIDDLE_REWARD
from netsel_agent.shipped import Candidates

# The features are one for each traffic type, and then these.
_SHARED = ("constant", "signal_db", "sinr_db", "load")
_N_SHARED = len(_SHARED)
_TYPE_FEATURE = 0.5  # Under the constant's 1, so that a type not yet seen starts from the others.
_AMPLE_DB = 40.0  # Beyond it, a radio has no faster rate.
_FORGOTTEN = 1e-9


@jitable
def _centred(share: float) -> float:
    """From 0..1 to -1..1. What is unknown lies in the middle, where it adds nothing."""
    return 0.0 if isnan(share) else 2.0 * min(max(share, 0.0), 1.0) - 1.0


@kernel
class DiscountedRidge(NamedTuple):
    alpha: float
    gamma: float
    delta: float
    solver: Qrd
    sensed: np.ndarray
    ridge: np.ndarray  # [network]: what discounting has left of δ
    weight: np.ndarray  # [network]: the discounted number of outcomes
    pending: np.ndarray  # [network, traffic type]: choices still without an outcome
    features: np.ndarray
    ridge_row: np.ndarray
    scores: np.ndarray
    stream: np.ndarray

    def fill_features(self, traffic_type: int, network: int) -> None:
        features, first = self.features, len(self.features) - _N_SHARED
        for other in range(first):
            features[other] = _TYPE_FEATURE if other == traffic_type else 0.0
        features[first] = 1.0
        features[first + 1] = _centred(of_network(self.sensed, SIGNAL_DB, network) / _AMPLE_DB)
        features[first + 2] = _centred(of_network(self.sensed, SINR_DB, network) / _AMPLE_DB)
        features[first + 3] = _centred(of_network(self.sensed, LOAD, network))

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        for network in range(len(available)):
            if available[network]:
                self.fill_features(traffic_type, network)
                estimate, variance = self.solver.predict(network, self.features)
                # About the variance that is left once the outcomes under way have come.
                variance /= 1.0 + self.pending[network, traffic_type] * variance
                self.scores[network] = estimate + self.alpha * sqrt(variance)
        network = best_available(self.scores, available, self.stream)
        self.pending[network, traffic_type] += 1
        return network

    def update(self, sample: Sample) -> None:
        for network in range(len(self.weight)):
            if self.weight[network] > 0.0:
                discount(self, network, sqrt(self.gamma))
                self.weight[network] *= self.gamma
                if self.weight[network] < _FORGOTTEN:  # before its numbers underflow, which is slow
                    self.restart(network)
        at = sample.network, sample.traffic_type
        self.pending[at] = max(self.pending[at] - 1, 0)
        self.weight[sample.network] += 1.0
        self.fill_features(sample.traffic_type, sample.network)
        self.solver.add_row(sample.network, self.features, sample.reward - MIDDLE_REWARD)

    def restart(self, network: int) -> None:
        self.solver.clear(network, self.delta)
        self.ridge[network], self.weight[network] = self.delta, 0.0


class LinUcb(KernelPolicy):
    summary = "discounted LinUCB on traffic type, signal and load"

    class Parameters(PolicyParameters, frozen=True):
        alpha: NonNegative = 0.5
        gamma: Annotated[float, Meta(ge=0.01, le=1)] | None = None
        delta: Annotated[float, Meta(ge=1e-6, le=1e6)] = 0.1

    @classmethod
    def tuning_candidates(cls, problem: Problem) -> Candidates:
        return [
            {"alpha": alpha, "gamma": round(1 - 1 / flows, 6)}
            for alpha in (0.25, 0.5, 1.0, 2.0)
            for flows in memories(problem)
        ]

    def needs_context(self) -> bool:
        return True

    def build_kernel(self, parameters: Parameters) -> DiscountedRidge:
        n_networks, n_types = len(self.problem.networks), len(self.problem.traffic_types)
        size = n_types + _N_SHARED
        ridge, weight, scores = np.zeros((3, n_networks))
        state = DiscountedRidge(
            parameters.alpha,
            parameters.gamma or 1 - 1 / epoch_flows(self.problem),
            parameters.delta,
            Qrd(np.zeros((n_networks, size, size + 1)), np.zeros(size + 1)),
            *(self.sensed, ridge, weight),
            pending=np.zeros((n_networks, n_types), dtype=np.int64),
            features=np.zeros(size),
            ridge_row=np.zeros(size),
            scores=scores,
            stream=new_stream(self.rng),
        )
        for network in range(n_networks):
            state.restart(network)
        return state

    def state(self) -> dict[str, float]:
        """An estimate is for a middling context, and a slope is the change from there to an end."""
        matrix = self.kernel.solver.matrix
        theta = np.linalg.solve(matrix[..., :-1], matrix[..., -1:])[..., 0]
        by_type, (constant, *slopes) = theta[:, :-_N_SHARED], theta[:, -_N_SHARED:].T
        state = self.estimates(MIDDLE_REWARD + constant[:, None] + _TYPE_FEATURE * by_type)
        for name, slope in zip(_SHARED[1:], slopes, strict=True):
            state |= self.per_network(f"{name}_slope", slope / self._scale)
        return state | self.per_network("outcomes", self.kernel.weight)
