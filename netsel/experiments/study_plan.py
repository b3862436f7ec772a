"""What a study will run, checked and declared before anything is simulated."""

import logging
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import msgspec

from netsel.experiments.kept_traces import kept_traces
from netsel.simulate.run import RunTask
from netsel_agent.context import projected_features
from netsel_agent.policies import PAPER_POLICIES
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, build_policy, parse_policy, tuning_grid, why_unfit
from netsel_analysis.verdict.contrasts import MAX_CONTRASTS
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.reward import as_reward
from netsel_ns3.scenario.scenario import Scenario, why_no_replay

_log = logging.getLogger("netsel")

# Each role counts up from its own first seed, so more seeds never renumber the earlier ones.
FIRST_TUNING_SEED = 200
FIRST_JUDGING_SEED = 1000
MAX_TUNING_SEEDS = 100
MAX_SEEDS = 1000
MAX_POLICIES = 100
# A world holds some 200 bytes per flow and network.
MAX_PAPER_HORIZON_CELLS = 5_000_000
DEFAULT_CLOSED_LOOP_SEEDS = 6

DEFAULT_POLICIES = (
    *PAPER_POLICIES,
    *("m-ucb", "kpi-thompson", "discounted-ucb", "sliding-window-ucb", "thompson", "exp3"),
    *("linucb", "per-type:ucb1", "random", "wifi-first", "strongest-signal"),
)
DEFAULT_CLAIMS = {
    ("sm-quadratic", "ucb1"): "context helps",
    ("sm-quadratic", "sm-linear"): "polynomial beats linear",
    ("qrd-quadratic", "sm-quadratic"): "forgetting beats none",
    ("qrd-adaptive-quadratic", "qrd-quadratic"): "adaptive beats fixed",
    ("kpi-thompson", "qrd-adaptive-quadratic"): "learning from KPIs helps",
}


@dataclass(frozen=True)
class Plan:
    """Policies are named by their labels. A contrast is (claim, first, second)."""

    policies: list[PolicySpec]
    contrasts: list[tuple[str, str, str]]
    caveats: dict[str, str]  # by claim: why this scenario is no fair test of it
    closed_loop: list[str]
    seeds: list[int]
    tuning_seeds: list[int]
    closed_loop_seeds: list[int]
    paper_horizon: int
    left_out: dict[str, str]  # by default policy: why it cannot serve the reward
    kept_traces: list[str]
    usual_reward: tuple[float, float] | None = None  # of a function, once the recordings show it

    def task(self, scenario: Scenario, seed: int, spec: PolicySpec | None) -> RunTask:
        captures = [name for name in self.kept_traces if spec or name != "policy"]
        if spec and spec == recorder(scenario):
            captures = kept_traces([*captures, "context"])  # Its flows show one network's only.
        elif spec and self.usual_reward:
            reward = msgspec.structs.replace(as_reward(scenario.reward), usual=self.usual_reward)
            words = "--set", f"reward.usual={list(self.usual_reward)}"
            origin = scenario.origin and (*scenario.origin, *words)
            scenario = msgspec.structs.replace(scenario, reward=reward, origin=origin)
        return RunTask(scenario, seed, spec, captures=tuple(captures))

    def on_seeds(self, recorded: Container[int]) -> "Plan":
        """The plan without the seeds that have no recording."""
        return replace(
            self,
            seeds=[seed for seed in self.seeds if seed in recorded],
            tuning_seeds=[seed for seed in self.tuning_seeds if seed in recorded],
            closed_loop_seeds=[seed for seed in self.closed_loop_seeds if seed in recorded],
        )


def recorder(scenario: Scenario) -> PolicySpec | None:
    """Where replay is not valid, `random` samples the networks in place of a recording."""
    return parse_policy("random") if why_no_replay(scenario) else None


def make_plan(
    problem: Problem,
    replayable: bool,
    *,
    policies: Sequence[str],
    contrasts: Sequence[str],
    closed_loop: Sequence[str],
    seeds: int,
    tuning_seeds: int,
    closed_loop_seeds: int | None,
    paper_horizon: int,
    keep: Sequence[str] = (),
) -> Plan:
    if closed_loop_seeds is None:
        closed_loop_seeds = min(seeds, DEFAULT_CLOSED_LOOP_SEEDS) if replayable else seeds
    _check_range("seeds", seeds, 1, MAX_SEEDS)
    _check_range("tuning seeds", tuning_seeds, 1, MAX_TUNING_SEEDS)
    _check_range("closed-loop seeds", closed_loop_seeds, 0 if replayable else 1, seeds)
    if paper_horizon:
        most = MAX_PAPER_HORIZON_CELLS // len(problem.networks)
        _check_range("the paper's horizon (0 skips it)", paper_horizon, 100, most)

    specs: dict[str, PolicySpec] = {}

    def include(text: str) -> str:
        spec = parse_policy(text.strip())
        specs.setdefault(spec.label, spec)
        return spec.label

    fixed = [f"fixed:{name}" for name in problem.network_names if replayable and "," not in name]
    left_out = {}
    for text in policies or (*DEFAULT_POLICIES, *fixed):
        if not policies and (reason := why_unfit(parse_policy(text), problem)):
            left_out[text] = reason
        else:
            include(text)
    pairs = [(include(first), include(second)) for first, second in map(_sides, contrasts)]
    in_closed_loop = [include(text) for text in closed_loop]
    pairs = _checked_pairs(pairs or _default_pairs(list(specs), are_named=bool(policies)))
    _check_range("the number of policies", len(specs), 1, MAX_POLICIES)
    for spec in specs.values():  # a policy that cannot be built fails now, not after hours
        build_policy(tuning_grid(spec, problem)[0], problem, 0)

    for policy, reason in left_out.items():
        _log.warning("The study leaves out %s: %s.", policy, reason)

    in_contrasts = [policy for pair in pairs for policy in pair]
    in_closed_loop = in_closed_loop or (in_contrasts if replayable else []) or list(specs)
    judging = list(range(FIRST_JUDGING_SEED, FIRST_JUDGING_SEED + seeds))
    return Plan(
        policies=list(specs.values()),
        contrasts=[(DEFAULT_CLAIMS.get(pair, " beats ".join(pair)), *pair) for pair in pairs],
        caveats=_caveats(problem),
        closed_loop=[label for label in specs if label in in_closed_loop and closed_loop_seeds],
        seeds=judging,
        tuning_seeds=list(range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + tuning_seeds)),
        closed_loop_seeds=judging[:closed_loop_seeds],
        paper_horizon=paper_horizon,
        left_out=left_out,
        kept_traces=kept_traces(keep),
    )


def _caveats(problem: Problem) -> dict[str, str]:
    caveats = {}
    if projected_features(problem, degree=1).shape[2] == len(problem.traffic_types):
        caveats["polynomial beats linear"] = (
            "a linear model already fits each of its traffic types exactly"
        )
    if problem.changes == 0:
        caveats["forgetting beats none"] = "its loads and coverage never change"
    return caveats


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most:,}, not {value}")


def _sides(contrast: str) -> list[str]:
    sides = re.split(r"\s+vs\.?\s+", contrast.strip(), flags=re.IGNORECASE)
    if len(sides) != 2:
        raise InputError(f'write a contrast as "POLICY vs POLICY", not {contrast!r}')
    return sides


def _default_pairs(labels: list[str], are_named: bool) -> list[tuple[str, str]]:
    """The standard claims that apply, then the first named policy against each that they miss."""
    pairs = [pair for pair in DEFAULT_CLAIMS if set(pair) <= set(labels)]
    covered = {policy for pair in pairs for policy in pair}
    first, *others = labels
    further = [(first, other) for other in others if not {first, other} <= covered]
    return [*pairs, *further * are_named][:MAX_CONTRASTS]


def _checked_pairs(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if len(pairs) > MAX_CONTRASTS:
        raise InputError(f"declare at most {MAX_CONTRASTS} contrasts, not {len(pairs)}")
    for index, (first, second) in enumerate(pairs):
        if first == second:
            raise InputError(f"a contrast needs two different policies, not {first} twice")
        if {first, second} in map(set, pairs[:index]):
            raise InputError(f"the contrast of {first} and {second} is declared twice")
    return pairs
