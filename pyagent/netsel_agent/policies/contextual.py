"""The contextual policies of Martínez, Vidal and Cabrera-Bean (GLOBECOM 2023), Algorithm 1.

A network's index is φᵀθ + √(α·ln t·φᵀBφ), with θ fitted to its rewards by least squares.
φ is the flow's context. The seven policies differ in its degree, in the recursion that fits θ, and
in how they forget. doi:10.1109/GLOBECOM54140.2023.10437363

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("sm-quadratic", n_networks=2), Flow(0, "voice-call")
>>> policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos=4.0))
>>> [round(policy.state()[f"estimate/{network}/voice-call"], 2) for network in (0, 1)]
[4.0, 3.0]
"""

from math import log, sqrt
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta
from msgspec.structs import asdict

from netsel_agent.context import projected_features
from netsel_agent.jit.compiler import compiled, kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream
from netsel_agent.parameters import NonNegative, PolicyParameters, Share
from netsel_agent.policies.least_squares import Qrd, ShermanMorrison, discount
from netsel_agent.reward import MIDDLE_REWARD
from netsel_bridge.errors import InputError

Lambda = Annotated[float, Meta(ge=0.1, le=1)]
Streak = Annotated[int, Meta(ge=2, le=10**6)]  # of errors' signs

_FIXED_LAMBDA = {"lambda_min": 0.0, "lambda_max": 1.0, "lambda_step": 0.0, "m0": 0, "m1": 0}
# One record in place of several arrays: each array adds to the cost of a call from Python.
_PROGRESS = np.dtype(
    [("t", "i8"), ("lambda_", "f8"), ("sign", "i8"), ("equal", "i8"), ("alternating", "i8")]
)


@kernel
class LinearIndex(NamedTuple):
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
        reward = sample.reward - MIDDLE_REWARD  # so that the ridge pulls to mid-scale, not to 0
        if self.lambda_step > 0.0:
            self.adapt_lambda(reward - self.solver.predict(network, features)[0])
        if self.progress[0].lambda_ < 1.0:
            for other in range(len(self.ridge)):
                if other == network or self.forget_idle:
                    discount(self, other, self.progress[0].lambda_)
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

    def restart(self, network: int) -> None:
        self.solver.clear(network, self.delta)
        self.ridge[network] = self.delta


def _estimate(kernel: LinearIndex, estimates: np.ndarray) -> None:
    for network in range(estimates.shape[0]):
        for traffic_type in range(estimates.shape[1]):
            features = kernel.features[network, traffic_type]
            estimates[network, traffic_type] = kernel.solver.predict(network, features)[0]


class ContextualUcb(KernelPolicy):
    solver: ClassVar[type] = ShermanMorrison
    degree: ClassVar[int] = 1
    tuned = "alpha", (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)

    class Parameters(PolicyParameters, frozen=True):
        alpha: NonNegative = 1.0
        lambda_: Lambda = 1.0
        delta: Annotated[float, Meta(ge=1e-6, le=1e6)] = 0.01
        forget_idle: bool = False

    def build_kernel(self, parameters: Parameters) -> LinearIndex:
        settings: dict[str, Any] = _FIXED_LAMBDA | asdict(parameters)
        lambda_ = settings.pop("lambda_")
        if not settings["lambda_min"] <= lambda_ <= settings["lambda_max"]:
            raise InputError(
                f"lambda ({lambda_}) must lie between lambda_min ({settings['lambda_min']}) "
                f"and lambda_max ({settings['lambda_max']})"
            )
        features = projected_features(self.problem, self.degree)
        n_networks, n_types, size = features.shape
        progress = np.zeros(1, _PROGRESS)
        progress["lambda_"] = lambda_
        state = LinearIndex(
            **settings,
            features=features,
            solver=self.solver(np.zeros((n_networks, size, size + 1)), np.zeros(size + 1)),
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
            **self.estimates(estimates + MIDDLE_REWARD),
        }


class SmLinear(ContextualUcb):
    summary = "contextual UCB, linear model, no forgetting"


class SmQuadratic(SmLinear):
    summary = "contextual UCB, quadratic model, no forgetting"
    degree = 2


class SmCubic(SmLinear):
    summary = "contextual UCB, cubic model, no forgetting"
    degree = 3


class QrdLinear(ContextualUcb):
    summary = "contextual UCB, linear model, fixed forgetting"
    solver = Qrd
    # Forgetting keeps the bonus from shrinking, so the useful α are smaller.
    tuned = "alpha", (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)

    class Parameters(ContextualUcb.Parameters, frozen=True):
        alpha: NonNegative = 0.1
        lambda_: Lambda = 0.995


class QrdQuadratic(QrdLinear):
    summary = "contextual UCB, quadratic model, fixed forgetting"
    degree = 2


class QrdAdaptiveLinear(QrdLinear):
    summary = "contextual UCB, linear model, adaptive forgetting"

    class Parameters(QrdLinear.Parameters, frozen=True):
        lambda_min: Lambda = 0.99
        lambda_max: Lambda = 1.0
        lambda_step: Share = 0.0001
        m0: Streak = 15
        m1: Streak = 25


class QrdAdaptiveQuadratic(QrdAdaptiveLinear):
    summary = "contextual UCB, quadratic model, adaptive forgetting"
    degree = 2

    class Parameters(QrdAdaptiveLinear.Parameters, frozen=True):
        m0: Streak = 10
        m1: Streak = 15
