"""The CPU time of playing policies on drawn outcomes, in a study or the paper's experiment."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from netsel.estimates.machine import fixed_cpu_s
from netsel.estimates.policies import Timing, time_policies
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, tuning_grid
from netsel_analysis.ladder import steps
from netsel_analysis.ladder.trials import Trial, Trials
from netsel_analysis.models.families import KPIS, PAPER_MODEL
from netsel_analysis.paper.experiment import Setup, paper_setups

_MOST_DRAWN_FLOWS = 20_000
# A level judges a policy as tuned there and as tuned on the paper's level, which may be the same.
_JUDGED_SETTINGS = 1.5


def study_levels_cpu_s(
    problem: Problem,
    schedule: pd.DataFrame,
    policies: Sequence[PolicySpec],
    *,
    seeds: int,
    tuning_seeds: int,
    paper_horizon: int,
    replayable: bool,
    shared_agent: bool,
) -> float:
    """Draws one seed's trials from a made-up recording on `schedule`, and plays parts of them."""
    rng = np.random.default_rng(0)
    kpis = dict(zip(KPIS, PAPER_MODEL.draw(rng, len(schedule)), strict=True))
    recording = schedule.assign(**kpis, offered_mbps=kpis["throughput_mbps"], jitter_s=0.001)
    recording = recording.assign(load=0.5, sinr_db=20.0, x_m=0.0, y_m=0.0, speed_mps=1.0)
    drawn = min(paper_horizon, _MOST_DRAWN_FLOWS)
    trials = Trials(problem, {0: recording}, drawn, replayable, shared_agent)
    scales = {"scenario": 1, "paper": paper_horizon / (drawn or 1)}
    agents = 1 if shared_agent else int(schedule["user"].max()) + 1

    total_s = fixed_cpu_s("write a study's report")
    total_s += fixed_cpu_s("describe an outcome") * seeds * len(schedule)
    examples: dict[str, Trial] = {}
    tuned: dict[str, float] = defaultdict(float)  # The trials at each horizon.
    judged: dict[str, float] = defaultdict(float)
    for trial, draw_s in _timed(trials.for_tuning([0])):
        tuned[trial.horizon] += tuning_seeds
        total_s += tuning_seeds * draw_s * scales[trial.horizon]
    for trial, draw_s in _timed(trials.for_judging([0])):
        examples.setdefault(trial.horizon, trial)
        judged[trial.horizon] += seeds
        draws = seeds + tuning_seeds * (trial.horizon == "scenario")  # All give the yardstick.
        total_s += draws * draw_s * scales[trial.horizon]

    grids = _time_grids(list(examples.values()), policies)
    for (horizon, trial), own in zip(examples.items(), grids, strict=True):
        scale = scales[horizon]
        tuning_s, judging_s = (
            _measure_s(trial, x) * scale for x in (steps.mean_scores, steps.all_metrics)
        )
        for candidates, timings in own:
            play_s = agents * _mean_s(timings, len(trial.table) * scale / agents)
            settings = min(candidates, _JUDGED_SETTINGS)
            total_s += tuned[horizon] * candidates * (play_s + tuning_s)
            total_s += judged[horizon] * settings * (play_s + judging_s)
    return total_s + _loading_s(policies)


def paper_cpu_s(
    setups: Sequence[Setup], policies: Sequence[PolicySpec], runs: int, tuning_runs: int
) -> float:
    flows = setups[0].problem.horizon
    scale = flows / min(flows, _MOST_DRAWN_FLOWS)
    drawn = list(_timed(x.trial(0) for x in paper_setups(min(flows, _MOST_DRAWN_FLOWS))))
    total_s = fixed_cpu_s("draw the paper's figures") + _loading_s(policies)
    grids = _time_grids([trial for trial, _ in drawn], policies)
    for (trial, draw_s), own in zip(drawn, grids, strict=True):
        total_s += (runs + tuning_runs) * draw_s * scale
        measure_s = _measure_s(trial, steps.all_metrics) * scale
        for candidates, timings in own:
            plays = runs + tuning_runs * candidates * (candidates > 1)
            total_s += plays * (_mean_s(timings, flows) + measure_s)
    return total_s


def _timed(trials: Iterator[Trial]) -> Iterator[tuple[Trial, float]]:
    before_s = time.thread_time()
    for trial in trials:
        yield trial, time.thread_time() - before_s
        before_s = time.thread_time()


def _time_grids(
    trials: Sequence[Trial], policies: Sequence[PolicySpec]
) -> list[list[tuple[int, list[Timing]]]]:
    """For each trial and policy: its number of candidates, and the timings of some of them."""
    grids = [[tuning_grid(policy, trial.problem) for policy in policies] for trial in trials]

    def some(grid: list[PolicySpec]) -> list[PolicySpec]:
        """The candidates of a shipped policy cost about the same."""
        return [grid[len(grid) // 2]] if grid[0].source is None else grid

    cases = [
        (spec, trial.problem, trial.table)
        for trial, own in zip(trials, grids, strict=True)
        for grid in own
        for spec in some(grid)
    ]
    timings = iter(time_policies(cases))
    return [[(len(grid), [next(timings) for _ in some(grid)]) for grid in own] for own in grids]


def _mean_s(timings: list[Timing], flows: float) -> float:
    return sum(timing.cpu_s(flows) for timing in timings) / len(timings)


def _measure_s(trial: Trial, measure: Callable[[Trial, np.ndarray], object]) -> float:
    choices = trial.table.available.argmax(axis=1)
    measure(trial, choices)  # The first call on a trial prepares the others.
    before_s = time.thread_time()
    measure(trial, choices)
    return time.thread_time() - before_s


def _loading_s(policies: Sequence[PolicySpec]) -> float:
    return fixed_cpu_s("load numba") + fixed_cpu_s("load a policy") * len(policies)
