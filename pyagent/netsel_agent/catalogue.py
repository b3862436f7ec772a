"""Every shipped policy: where it lives, its parameters, and the candidates that tuning tries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import ceil, sqrt

from netsel_agent.parameters import Parameter, Value
from netsel_agent.problem import Problem

TUNING_BUDGET = 8
Candidates = list[dict[str, Value]]


@dataclass(frozen=True)
class Entry:
    """`factory` is "module:name", imported only when the policy is built."""

    summary: str
    factory: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    constants: Mapping[str, Value] = field(default_factory=dict)
    candidates: Callable[[Problem], Candidates] = lambda problem: []
    context_free: bool = False


def _each(name: str, *values: float) -> Callable[[Problem], Candidates]:
    return lambda problem: [{name: value} for value in values]


_ALPHAS = _each("alpha", 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
# Forgetting keeps the bonus from shrinking, so the useful α are smaller.
_FORGETTING_ALPHAS = _each("alpha", 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def _epoch_flows(problem: Problem) -> float:
    return max(problem.horizon / (1 + (problem.changes or 0)), 16)


def _memories(name: str, value_of: Callable[[float], Value]) -> Callable[[Problem], Candidates]:
    """α against a memory of a quarter of an epoch, or a whole one."""
    return lambda problem: [
        {"alpha": alpha, name: value_of(min(_epoch_flows(problem) * share, 1e6))}
        for alpha in (0.01, 0.1, 0.5, 2.0)
        for share in (0.25, 1.0)
    ]


def _detectors(problem: Problem) -> Candidates:
    """The derived w, b and γ need long epochs, so tuning tries windows that fit this problem's."""
    half = ceil(sqrt(_epoch_flows(problem)))
    # A reward's deviation is at most 0.5, so b = √w is at least two deviations of the statistic.
    return [
        {"alpha": alpha, "w": w, "b": round(threshold * sqrt(w), 2), "gamma": gamma}
        for alpha in (0.1, 1.0)
        for w, threshold in ((2 * half, 0.75), (8 * half, 1.0))
        for gamma in (0.005, 0.05)
    ]


def _contextual(solver: str, degree: int, m0: int = 0, m1: int = 0) -> Entry:
    forgets = solver == "qrd"
    parameters = {
        "alpha": Parameter(float, 0.1 if forgets else 1.0),
        "lambda": Parameter(float, 0.995 if forgets else 1.0, 0.1, 1),
        "delta": Parameter(float, 0.01, 1e-6),
        "forget_idle": Parameter(bool, False),
    }
    memory = "fixed forgetting" if forgets else "no forgetting"
    if m0:
        memory = "adaptive forgetting"
        parameters |= {
            "lambda_min": Parameter(float, 0.99, 0.1, 1),
            "lambda_max": Parameter(float, 1.0, 0.1, 1),
            "lambda_step": Parameter(float, 0.0001, 0, 1),
            "m0": Parameter(int, m0, 2),
            "m1": Parameter(int, m1, 2),
        }
    return Entry(
        f"contextual UCB, {('linear', 'quadratic', 'cubic')[degree - 1]} model, {memory}",
        "policies.contextual:ContextualUcb",
        parameters,
        {"solver": solver, "degree": degree},
        _FORGETTING_ALPHAS if forgets else _ALPHAS,
    )


_ALPHA = {"alpha": Parameter(float, 1.0)}

PAPER_POLICIES = {
    "ucb1": Entry(
        "UCB1, blind to the traffic type",
        "policies.ucb:Ucb1",
        _ALPHA,
        candidates=_ALPHAS,
        context_free=True,
    ),
    "sm-linear": _contextual("sm", 1),
    "sm-quadratic": _contextual("sm", 2),
    "sm-cubic": _contextual("sm", 3),
    "qrd-linear": _contextual("qrd", 1),
    "qrd-quadratic": _contextual("qrd", 2),
    "qrd-adaptive-linear": _contextual("qrd", 1, m0=15, m1=25),
    "qrd-adaptive-quadratic": _contextual("qrd", 2, m0=10, m1=15),
}

POLICIES = PAPER_POLICIES | {
    "m-ucb": Entry(
        "Monitored UCB: restarts an index policy when it detects a change",
        "policies.monitored:MonitoredUcb",
        {
            "index": Parameter(str, "ucb1", choices=(*PAPER_POLICIES, "discounted-ucb")),
            **_ALPHA,
            "w": Parameter(int, None, 2, 1e7),
            "b": Parameter(float, None),
            "gamma": Parameter(float, None, 0, 1),
            "gamma_scale": Parameter(float, 1.0),
            "delta": Parameter(float, 0.1, 1e-3, 1),
            "horizon": Parameter(int, None, 1, 1e12),
            "changes": Parameter(int, None, 1),
            "per_arm_restart": Parameter(bool, False),
        },
        candidates=_detectors,
        context_free=True,
    ),
    "kpi-thompson": Entry(
        "learns each network from every flow's KPIs and detects its changes",
        "policies.kpi_thompson.policy:KpiThompson",
        {
            "spread": Parameter(float, 0.3),
            "optimism": Parameter(float, 0.6),
            "hazard": Parameter(float, 0.1, 1e-6, 1),
            "mismatch": Parameter(float, 0.3, 1e-3),
        },
    ),
    "random": Entry("any available network", "policies.baselines:Random"),
    "fixed:NETWORK": Entry(
        "that network, or the strongest while it is away", "policies.baselines:fixed"
    ),
    "wifi-first": Entry(
        "the strongest Wi-Fi network, if there is one", "policies.baselines:wifi_first"
    ),
    "strongest-signal": Entry(
        "the network with the best signal", "policies.baselines:StrongestSignal"
    ),
    "discounted-ucb": Entry(
        "UCB1 that discounts old outcomes",
        "policies.ucb:DiscountedUcb",
        {**_ALPHA, "gamma": Parameter(float, None, 0.01, 1)},
        candidates=_memories("gamma", lambda flows: round(1 - 2 / flows, 6)),
        context_free=True,
    ),
    "sliding-window-ucb": Entry(
        "UCB1 on the last w outcomes",
        "policies.ucb:SlidingWindowUcb",
        {**_ALPHA, "w": Parameter(int, None, 1, 1e7)},
        candidates=_memories("w", ceil),
        context_free=True,
    ),
    "thompson": Entry(
        "Gaussian Thompson sampling, blind to the traffic type",
        "policies.randomised:Thompson",
        {"sigma": Parameter(float, 1.0, 1e-6)},
        candidates=_each("sigma", 0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.5, 2.5),
        context_free=True,
    ),
    "exp3": Entry(
        "exponential weights, for rewards that follow no distribution",
        "policies.randomised:Exp3",
        {"gamma": Parameter(float, None, 1e-6, 1)},
        candidates=_each("gamma", 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5),
        context_free=True,
    ),
    "per-type:NAME": Entry("one copy of a context-free policy for each traffic type"),
    "file.py:Class": Entry("your own subclass of netsel.Policy"),
}
