"""The contextual policies of Martínez, Vidal and Cabrera-Bean (GLOBECOM 2023), Algorithm 1.

A network's index is φᵀθ + √(α·ln t·φᵀBφ), with θ fitted to its rewards by least squares.
"""

from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from netsel_agent.jit.compiler import compiled, kernel
from netsel_agent.jit.kernel_policy import MIDDLE_MOS, KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream
from netsel_agent.policies.features import projected_features
from netsel_agent.policies.least_squares import Qrd, ShermanMorrison
from netsel_bridge.errors import InputError

# One record in place of several arrays: each array adds to the cost of a call from Python.
_PROGRESS = np.dtype(
    [("t", "i8"), ("lambda_", "f8"), ("sign", "i8"), ("equal", "i8"), ("alternating", "i8")]
)


@kernel
class LinUcb(NamedTuple):
    alpha: float
    delta: float
    forget_idle: bool
    lambda_min: float
    lambda_max: float
    lambda_step: float  # 0 keeps λ fixed
    m0: int
    m1: int
    features: np.ndarray  # [network, traffic type, feature]
    solver: Any
    ridge: np.ndarray  # [network]: what forgetting has left of δ
    pending: np.ndarray  # [network, traffic type]: choices still without an outcome
    progress: np.ndarray
    scores: np.ndarray
    ridge_row: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        self.progress[0].t += 1
        exploration = self.alpha * log(self.progress[0].t)
        for network in range(len(available)):
            if available[network]:
                features = self.features[network, traffic_type]
                estimate, variance = self.solver.predict(network, features)
                # The variance as it will be once the outcomes under way have come.
                variance /= 1.0 + self.pending[network, traffic_type] * variance
                self.scores[network] = estimate + sqrt(exploration * variance)
        network = best_available(self.scores, available, self.stream)
        self.pending[network, traffic_type] += 1
        return network

    def update(self, sample: Sample) -> None:
        network, traffic_type = sample.network, sample.traffic_type
        self.pending[network, traffic_type] = max(self.pending[network, traffic_type] - 1, 0)
        features = self.features[network, traffic_type]
        reward = sample.mos - MIDDLE_MOS  # so that the ridge pulls to mid-scale, not to 0
        if self.lambda_step > 0.0:
            self.adapt_lambda(reward - self.solver.predict(network, features)[0])
        if self.progress[0].lambda_ < 1.0:
            for other in range(len(self.ridge)):
                if other == network or self.forget_idle:
                    self.discount(other)
        self.solver.add_row(network, features, reward)

    def adapt_lambda(self, error: float) -> None:
        progress = self.progress[0]
        sign = 1 if error > 0.0 else -1
        progress.equal = progress.equal + 1 if sign == progress.sign else 1
        progress.alternating = progress.alternating + 1 if sign == -progress.sign else 1
        progress.sign = sign
        if progress.equal >= self.m1:
            progress.lambda_ = max(progress.lambda_ - self.lambda_step, self.lambda_min)
        if progress.alternating >= self.m0:
            progress.lambda_ = min(progress.lambda_ + self.lambda_step, self.lambda_max)

    def discount(self, network: int) -> None:
        lambda_ = self.progress[0].lambda_
        self.solver.forget(network, lambda_)
        self.ridge[network] *= lambda_ * lambda_
        # Without the ridge, a traffic type that stops coming would make the fit singular.
        if self.ridge[network] < self.delta / 2:
            for i in range(len(self.ridge_row)):
                self.ridge_row[i] = sqrt(self.delta - self.ridge[network])
                self.solver.add_row(network, self.ridge_row, 0.0)
                self.ridge_row[i] = 0.0
            self.ridge[network] = self.delta

    def restart(self, network: int) -> None:
        self.solver.clear(network, self.delta)
        self.ridge[network] = self.delta


def _estimate(kernel: LinUcb, estimates: np.ndarray) -> None:
    for network in range(estimates.shape[0]):
        for traffic_type in range(estimates.shape[1]):
            features = kernel.features[network, traffic_type]
            estimates[network, traffic_type] = kernel.solver.predict(network, features)[0]


class ContextualUcb(KernelPolicy):
    def build_kernel(
        self,
        solver: str,
        degree: int,
        alpha: float,
        lambda_: float,
        delta: float,
        forget_idle: bool,
        lambda_min: float = 0.0,
        lambda_max: float = 1.0,
        lambda_step: float = 0.0,
        m0: int = 0,
        m1: int = 0,
    ) -> LinUcb:
        if not lambda_min <= lambda_ <= lambda_max:
            raise InputError(
                f"lambda ({lambda_}) must lie between lambda_min ({lambda_min}) "
                f"and lambda_max ({lambda_max})"
            )
        features = projected_features(self.problem, degree)
        n_networks, n_types, size = features.shape
        solver_class = {"sm": ShermanMorrison, "qrd": Qrd}[solver]
        progress = np.zeros(1, _PROGRESS)
        progress["lambda_"] = lambda_
        state = LinUcb(
            *(alpha, delta, forget_idle, lambda_min, lambda_max, lambda_step, m0, m1),
            features=features,
            solver=solver_class(np.zeros((n_networks, size, size + 1)), np.zeros(size + 1)),
            ridge=np.zeros(n_networks),
            pending=np.zeros((n_networks, n_types), dtype=np.int64),
            progress=progress,
            scores=np.zeros(n_networks),
            ridge_row=np.zeros(size),
            stream=new_stream(self.rng),
        )
        for network in range(n_networks):
            state.restart(network)
        return state

    def state(self) -> dict[str, float]:
        estimates = np.empty(self.kernel.pending.shape)
        compiled(_estimate, self.kernel, estimates)(self.kernel, estimates)
        return {
            "lambda": float(self.kernel.progress["lambda_"][0]),
            **self.per_network("estimate", estimates + MIDDLE_MOS),
        }
