"""Plays a policy through the situations of a real run and says what it gets wrong."""

import inspect
from collections.abc import Callable
from math import isfinite, nan
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace

from netsel_agent.mos import default_table
from netsel_agent.policy import Policy, checked_choice
from netsel_agent.problem import Flow, Network, Outcome, Problem
from netsel_agent.registry import build_policy, parse_policy
from netsel_agent.user_files.running import describe_failure
from netsel_bridge.errors import InputError

_N_FLOWS = 300
_MOST_FLOWS_UNDER_WAY = 12

# Each situation adds one difficulty, so that the first failure names its cause.
_SITUATIONS = {
    "plain": "with every network available",
    "unknown": "when flow.available and flow.signal_db are None (all available, context unknown)",
    "unmeasured": "when flow.load, sinr_db, position_m and speed_mps hold NaN (unknown)",
    "coverage": "when some networks are unavailable (choose among self.available(flow))",
    "silent": "when a flow delivers nothing (outcome.delay_s is None and throughput is 0)",
    "charged": "when outcome.reward is not the MOS, and may be negative",
    "late": "when outcomes come late and out of order (update names its own flow and network)",
}


class PolicyError(InputError):
    """A policy breaks the interface."""


def check_policy(
    policy: str | Callable[..., Policy], problem: Problem | None = None, **params: Any
) -> None:
    """Raise an error that names the first fault of a policy class, or of a policy given by name.

    It checks the interface, not how well the policy learns.
    """
    if isinstance(policy, Policy):
        raise PolicyError(f"give check_policy the class {type(policy).__name__}, not an instance")
    if isinstance(policy, str):
        spec = parse_policy(policy, **params)
        name, path = spec.name, spec.file
    else:
        name, path = getattr(policy, "__name__", "the policy"), _source_file(policy)
    problem = problem or _example_problem()

    def run(situation: str, seed: int = 0) -> list[int]:
        try:
            if isinstance(policy, str):
                return _play(build_policy(spec, problem, seed), problem, situation)
            return _play(policy(problem, seed, **params), problem, situation)
        except InputError as error:
            raise PolicyError(f"{name} fails {_SITUATIONS[situation]}: {error}") from error
        except Exception as error:
            cause = describe_failure(error, path)
            raise PolicyError(f"{name} fails {_SITUATIONS[situation]}: {cause}") from error

    first = run("plain")
    for situation in list(_SITUATIONS)[1:]:
        run(situation, seed=1)
    if run("plain") != first:
        raise PolicyError(
            f"{name} chooses differently on a second run with the same seed: draw random numbers "
            "from self.rng only, and keep what it learns on self, not on the class or in globals"
        )


def _source_file(policy: Callable[..., Policy]) -> str:
    code = getattr(getattr(policy, "choose", policy), "__code__", None)
    return code.co_filename if inspect.iscode(code) else ""


def _example_problem() -> Problem:
    networks = (Network("lte", "lte"), Network("wifi", "wifi"), Network("hotspot", "wifi"))
    table = default_table()
    return Problem(networks, table, _N_FLOWS, table.traffic_types, changes=2)


def _play(policy: Policy, problem: Problem, situation: str) -> list[int]:
    if not isinstance(policy, Policy):
        raise InputError("it must be a subclass of netsel.Policy")
    if not hasattr(policy, "problem"):
        raise InputError("__init__ must call super().__init__(problem, seed)")
    rng = np.random.default_rng(0)
    choices = []
    under_way: list[tuple[Flow, int]] = []
    _check_state(policy.state())
    for number in range(_N_FLOWS):
        flow = _draw_flow(number, problem, situation, rng)
        choices.append(checked_choice(problem, flow, policy.choose(flow)))
        under_way.append((flow, choices[-1]))
        while len(under_way) > (_MOST_FLOWS_UNDER_WAY if situation == "late" else 0):
            flow, network = under_way.pop(int(rng.integers(len(under_way))))
            silent = situation == "silent" and rng.random() < 0.3
            outcome = _draw_outcome(flow, network, problem, silent, rng)
            if situation == "charged":
                outcome = replace(outcome, reward=outcome.mos - 2.0 * network)
            policy.update(flow, network, outcome)
        _check_state(policy.state())
    return choices


def _draw_flow(number: int, problem: Problem, situation: str, rng: np.random.Generator) -> Flow:
    traffic_type = problem.traffic_types[rng.integers(len(problem.traffic_types))]
    if situation == "unknown":
        return Flow(number, traffic_type)
    n_networks = len(problem.networks)
    available = rng.random(n_networks) < (0.5 if situation == "coverage" else 1)
    available[rng.integers(n_networks)] = True
    signal_db = np.where(available, rng.uniform(0, 40, n_networks), nan)
    known = nan if situation == "unmeasured" else 1.0
    per_network = available, signal_db, known * rng.random(n_networks), known * (signal_db - 5)
    usable, signal, load, sinr = (tuple(values.tolist()) for values in per_network)
    time_s = 1.5 * number
    position_m = known * time_s, known * 10.0
    return Flow(number, traffic_type, 0, time_s, usable, signal, load, sinr, position_m, known)


def _draw_outcome(
    flow: Flow, network: int, problem: Problem, silent: bool, rng: np.random.Generator
) -> Outcome:
    if silent:
        return Outcome(0.0, None, 1.0, 1.0)
    kpis = rng.uniform(0.1, 20), rng.uniform(0.01, 0.5), max(rng.uniform(-0.1, 0.1), 0.0)
    technology = problem.networks[network].technology
    return Outcome(*kpis, problem.mos_table.score(flow.traffic_type, *kpis, technology))


def _check_state(state: Any) -> None:
    if not isinstance(state, dict):
        raise InputError(f"state() must return a dict, not {type(state).__name__}")
    for key, value in state.items():
        if not (isinstance(key, str) and isinstance(value, Real) and isfinite(value)):
            raise InputError(
                f"state() must map text to finite numbers, not {key!r} to {value!r:.80}"
            )
