"""Tunes and plays policies in the paper's two synthetic scenarios."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from netsel_agent.mos import default_table
from netsel_agent.policies import PAPER_POLICIES
from netsel_agent.problem import Network, Problem
from netsel_agent.registry import PolicySpec, build_policy, tuning_grid
from netsel_agent.runner import play
from netsel_analysis.ladder.metrics import TIE_MOS
from netsel_analysis.models.synthetic import PAPER_SPREAD, draw_table, paper_models, true_means
from netsel_bridge.traffic_types import TRAFFIC_TYPES

N_NETWORKS = 5
PAPER_STEPS = 120_000
POLICY_NAMES = (*PAPER_POLICIES, "m-ucb", "kpi-thompson")
STREAMING_TYPES = ("on-demand-video", "live-video", "live-audio")
FIRST_TUNING_SEED = 2**32
_CURVE_POINTS = 240


@dataclass(frozen=True)
class Setup:
    """A synthetic scenario. Every network gets new parameters in each epoch."""

    name: str
    traffic_types: tuple[str, ...]
    epoch_steps: tuple[int, ...]
    spread: float = PAPER_SPREAD

    @property
    def problem(self) -> Problem:
        networks = tuple(Network(f"network-{number}") for number in range(N_NETWORKS))
        horizon, changes = sum(self.epoch_steps), len(self.epoch_steps) - 1
        return Problem(networks, default_table(), horizon, self.traffic_types, changes)


def paper_setups(steps: int = PAPER_STEPS) -> list[Setup]:
    """Scenario 1 never changes. Scenario 2 changes after each quarter of the run."""
    quarters = tuple(np.diff(np.arange(5) * steps // 4).tolist())
    return [Setup("1", TRAFFIC_TYPES, (steps,)), Setup("2", STREAMING_TYPES, quarters)]


def run_experiment(
    setups: Sequence[Setup],
    specs: Sequence[PolicySpec],
    seeds: Sequence[int],
    tuning_runs: int,
    jobs: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, pd.DataFrame]:
    """Tune each policy on seeds of its own, then play its best candidate on `seeds`.

    A seed draws the networks' parameters as well as the flows, and is the same for all policies.
    Returns the tables `tuning`, `runs` and `curves`.
    """
    tuning_seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + tuning_runs)
    total, done = len(setups) * (len(tuning_seeds) + len(seeds)), count(1)
    pool = ThreadPoolExecutor(jobs)

    def play_all(setup: Setup, entrants: list[_Entrant], seeds: Sequence[int]) -> pd.DataFrame:
        # Kernels release the GIL. A user's code need not be thread-safe, so it runs here.
        shipped = [entrant for entrant in entrants if entrant[1].source is None]
        users = [entrant for entrant in entrants if entrant[1].source is not None]
        rows = []
        threaded = pool.map(lambda seed: _play_seed(setup, shipped, seed), seeds)
        for seed, shipped_rows in zip(seeds, threaded, strict=True):
            rows += shipped_rows + (_play_seed(setup, users, seed) if users else [])
            progress(next(done), total)
        return pd.DataFrame(rows, columns=_COLUMNS)

    tunings, runs = [], []
    try:
        for setup in setups:
            grids = {spec.label: tuning_grid(spec, setup.problem) for spec in specs}
            rivals = [(name, each) for name, grid in grids.items() if grid[1:] for each in grid]
            tuning = _rank_candidates(play_all(setup, rivals, tuning_seeds))
            chosen = set(tuning[tuning.chosen][["policy", "setting"]].itertuples(index=False))
            winners = [
                (name, candidate)
                for name, grid in grids.items()
                for candidate in grid
                if len(grid) == 1 or (name, candidate.label) in chosen
            ]
            tunings.append(tuning)
            runs.append(play_all(setup, winners, seeds))
    finally:
        pool.shutdown(cancel_futures=True)
    played = pd.concat(runs, ignore_index=True)
    return {
        "tuning": pd.concat(tunings, ignore_index=True),
        "runs": played.drop(columns=["step", "curve"]),
        "curves": _tidy_curves(played),
    }


_Entrant = tuple[str, PolicySpec]
_COLUMNS = [
    *("scenario", "policy", "setting", "seed", "regret", "mean_mos"),
    *("best_share", "strictly_best_share", "step", "curve"),
]


def _play_seed(setup: Setup, entrants: list[_Entrant], seed: int) -> list[tuple[Any, ...]]:
    problem = setup.problem
    epoch = np.repeat(np.arange(len(setup.epoch_steps)), setup.epoch_steps)
    models = paper_models(N_NETWORKS, len(setup.epoch_steps), seed, setup.spread)
    table = draw_table(models, problem, epoch, seed)
    means = true_means(models, problem)
    gaps = (means.max(axis=2, keepdims=True) - means)[epoch, table.traffic_type]
    flows = np.arange(len(table))
    steps = np.unique(np.linspace(0, len(table), _CURVE_POINTS + 1).astype(int))[1:]
    rows = []
    for name, spec in entrants:
        choices = play(build_policy(spec, problem, seed), table)
        regret = gaps[flows, choices]
        curve = regret.cumsum()[steps - 1]
        shares = np.mean(regret <= TIE_MOS), np.mean(regret == 0)
        scores = curve[-1], table.mos[flows, choices].mean(), *shares
        rows.append((setup.name, name, spec.label, seed, *scores, steps, curve))
    return rows


def _rank_candidates(played: pd.DataFrame) -> pd.DataFrame:
    keys = ["scenario", "policy", "setting"]
    tuning = played.groupby(keys, sort=False, as_index=False).regret.mean()
    return tuning.assign(chosen=tuning.index.isin(tuning.groupby("policy").regret.idxmin()))


def _tidy_curves(played: pd.DataFrame) -> pd.DataFrame:
    curves = played[["scenario", "policy", "seed", "step", "curve"]].explode(["step", "curve"])
    curves = curves.astype({"step": "int64", "curve": "float64"}).reset_index(drop=True)
    return curves.rename(columns={"curve": "regret"})
