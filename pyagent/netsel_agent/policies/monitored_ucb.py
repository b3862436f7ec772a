"""Monitored UCB (Cao, Wen, Kveton and Xie, arXiv:1802.03692), around any index policy.

A share γ of the flows visits the networks in turn. When the two halves of a network's last w
rewards, scaled to 0..1, differ in sum by more than b, the index policy restarts.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("m-ucb,w=4,b=1.5", n_networks=2), Flow(0, "voice-call")
>>> for mos in 5.0, 5.0, 1.0, 1.0:
...     policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos))
>>> policy.state()["changes/0"]
1.0
"""

from math import ceil, log, sqrt
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.parameters import NonNegative, PolicyParameters, Share
from netsel_agent.policies.epochs import epoch_flows, expected_changes
from netsel_agent.problem import Problem
from netsel_agent.reward import REWARD_SPAN, WORST_REWARD
from netsel_agent.shipped import Candidates
from netsel_bridge.errors import InputError

_MAX_WINDOW_ENTRIES = 10**8
# The policies whose kernels have `restart(network)`.
IndexName = Literal[
    "ucb1",
    "sm-linear",
    "sm-quadratic",
    "sm-cubic",
    "qrd-linear",
    "qrd-quadratic",
    "qrd-adaptive-linear",
    "qrd-adaptive-quadratic",
    "discounted-ucb",
]


@kernel
class Monitored(NamedTuple):
    index_policy: Any
    b: float
    period: int  # flows from one round of forced visits to the next; 0 is never
    per_arm_restart: bool
    rewards: np.ndarray  # [network, w], a ring
    seen: np.ndarray  # [network]: rewards since its restart
    difference: np.ndarray  # [network]: the newer half's sum minus the older half's
    detected: np.ndarray  # [network]
    since_restart: np.ndarray
    forced: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        turn = self.since_restart[0] % self.period if self.period else len(available)
        self.since_restart[0] += 1
        if turn < len(available) and available[turn]:
            # Through the index policy, which counts its choices.
            self.forced[turn] = True
            self.index_policy.choose(traffic_type, self.forced)
            self.forced[turn] = False
            return turn
        return self.index_policy.choose(traffic_type, available)

    def update(self, sample: Sample) -> None:
        self.index_policy.update(sample)
        if self.shows_change(sample.network, (sample.reward - WORST_REWARD) / REWARD_SPAN):
            self.detected[sample.network] += 1
            for network in range(len(self.seen)):
                if network == sample.network or not self.per_arm_restart:
                    self.index_policy.restart(network)
                    self.seen[network] = 0
                    self.difference[network] = 0.0
            if not self.per_arm_restart:
                self.since_restart[0] = 0

    def shows_change(self, network: int, reward: float) -> bool:
        rewards, seen, w = self.rewards[network], self.seen[network], self.rewards.shape[1]
        self.difference[network] += reward
        if seen >= w // 2:
            self.difference[network] -= 2.0 * rewards[(seen - w // 2) % w]
        if seen >= w:
            self.difference[network] += rewards[seen % w]
        rewards[seen % w] = reward
        self.seen[network] += 1
        return seen + 1 >= w and abs(self.difference[network]) > self.b


class MonitoredUcb(KernelPolicy):
    summary = "Monitored UCB: restarts an index policy when it detects a change"
    context_free = True
    wraps = ("index",)

    class Parameters(PolicyParameters, frozen=True):
        index: IndexName = "ucb1"
        alpha: NonNegative = 1.0
        w: Annotated[int, Meta(ge=2, le=10**7)] | None = None
        b: NonNegative | None = None
        gamma: Share | None = None
        gamma_scale: NonNegative = 1.0
        delta: Annotated[float, Meta(ge=1e-3, le=1)] = 0.1
        horizon: Annotated[int, Meta(ge=1, le=10**12)] | None = None
        changes: Annotated[int, Meta(ge=1, le=10**6)] | None = None
        per_arm_restart: bool = False

    @classmethod
    def tuning_candidates(cls, problem: Problem) -> Candidates:
        """The derived w, b and γ need long epochs, so these windows fit the problem's."""
        half = ceil(sqrt(epoch_flows(problem)))
        # A scaled reward's deviation is at most 0.5, so b = √w is two or more of the statistic's.
        return [
            {"alpha": alpha, "w": w, "b": round(threshold * sqrt(w), 2), "gamma": gamma}
            for alpha in (0.1, 1.0)
            for w, threshold in ((2 * half, 0.75), (8 * half, 1.0))
            for gamma in (0.005, 0.05)
        ]

    def __init__(
        self, problem: Problem, seed: int, index_class: type[KernelPolicy], **params: Any
    ) -> None:
        self._index_class = index_class
        super().__init__(problem, seed, **params)

    def build_kernel(self, parameters: Parameters) -> Monitored:
        problem = replace(
            self.problem,
            horizon=parameters.horizon or self.problem.horizon,
            changes=parameters.changes or self.problem.changes,
        )
        n_networks = len(problem.networks)
        w, b, gamma = _derive_settings(problem, parameters)
        if w % 2 or w * n_networks > _MAX_WINDOW_ENTRIES:
            raise InputError(f"w must be even and at most {_MAX_WINDOW_ENTRIES // n_networks}")
        gamma = min(gamma * parameters.gamma_scale, 1.0)
        self._settings = {"w": float(w), "b": b, "gamma": gamma}
        seed = int(self.rng.integers(2**63))
        self._index_policy = self._index_class(problem, seed, alpha=parameters.alpha)
        return Monitored(
            self._index_policy.kernel,
            b,
            ceil(min(n_networks / gamma, 2**62)) if gamma else 0,
            parameters.per_arm_restart,
            rewards=np.zeros((n_networks, w)),
            seen=np.zeros(n_networks, dtype=np.int64),
            difference=np.zeros(n_networks),
            detected=np.zeros(n_networks, dtype=np.int64),
            since_restart=np.zeros(1, dtype=np.int64),
            forced=np.zeros(n_networks, dtype=np.bool_),
        )

    def state(self) -> dict[str, float]:
        detected = self.per_network("changes", self.kernel.detected)
        return self._settings | detected | self._index_policy.state()


def _derive_settings(
    problem: Problem, parameters: MonitoredUcb.Parameters
) -> tuple[int, float, float]:
    """Fill in w, b and γ from the horizon, the number of changes and the smallest change δ."""
    w, b, gamma, delta = parameters.w, parameters.b, parameters.gamma, parameters.delta
    n_networks, horizon, changes = len(problem.networks), problem.horizon, expected_changes(problem)
    confidence = log(2 * n_networks * horizon**2)
    if w is None:
        w = ceil(4 / delta**2 * (sqrt(confidence) + sqrt(log(2 * horizon))) ** 2)
        w = w + w % 2 if w < horizon / (1 + changes) else 50 * n_networks * changes
    if b is None:
        b = sqrt(w / 2 * confidence)
    if gamma is None:
        gamma = sqrt(changes * n_networks * (2 * b + 3 * sqrt(w)) / (2 * horizon))
    return w, b, gamma
