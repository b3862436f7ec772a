"""Tunes and plays policies in the paper's two synthetic scenarios."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
import pandas as pd

from netsel_agent.mos import default_table
from netsel_agent.policies import PAPER_POLICIES
from netsel_agent.problem import Network, Problem
from netsel_agent.registry import PolicySpec
from netsel_analysis.ladder.drawing import draw_flows
from netsel_analysis.ladder.metrics import TIE_MOS, Yardstick
from netsel_analysis.ladder.steps import Row, candidates, is_best, mean_scores, play
from netsel_analysis.ladder.trials import Trial
from netsel_analysis.models.synthetic import PAPER_SPREAD, paper_models, true_means
from netsel_bridge.traffic_types import TRAFFIC_TYPES

N_NETWORKS = 5
PAPER_STEPS = 120_000
POLICY_NAMES = (*PAPER_POLICIES, "m-ucb", "kpi-thompson")
STREAMING_TYPES = ("on-demand-video", "live-video", "live-audio")
FIRST_TUNING_SEED = 2**32
_CURVE_POINTS = 240
_STAGE = ("paper", "paper")  # the horizon and level of a study that this experiment is
_KEYS = ["scenario", "policy", "setting"]
_SCORES = ["regret", "mean_mos", "best_share", "strictly_best_share"]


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

    def trial(self, seed: int) -> Trial:
        problem = self.problem
        epoch = np.repeat(np.arange(len(self.epoch_steps)), self.epoch_steps)
        models = paper_models(N_NETWORKS, len(self.epoch_steps), seed, self.spread)
        contexts, table = draw_flows(models, problem, epoch, seed)
        yardstick = Yardstick(contexts, true_means(models, problem))
        return Trial(*_STAGE, seed, problem, contexts, table, yardstick=yardstick)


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
    policies = list({spec.label: spec for spec in specs}.values())
    tunings, played = [], []
    for setup in setups:
        play_seeds = partial(_play, setup, jobs=jobs, done=lambda: progress(next(done), total))
        entrants = candidates(policies, {_STAGE: setup.problem})
        has_rivals = entrants.duplicated("policy", keep=False)
        tried = play_seeds(entrants[has_rivals], tuning_seeds)
        tuning = tried.groupby([*_KEYS, "horizon", "level"], sort=False, as_index=False)
        tuning = tuning.agg(regret=("regret", "mean"), entrant=("entrant", "first"))
        tunings.append(tuning.assign(chosen=is_best(tuning, -tuning["regret"])))
        won = entrants.index.isin(tunings[-1].query("chosen")["entrant"])
        played.append(play_seeds(entrants[won | ~has_rivals], seeds))
    runs = pd.concat(played, ignore_index=True)
    curves = runs[["scenario", "policy", "seed", "step", "curve"]].explode(["step", "curve"])
    curves = curves.astype({"step": "int64", "curve": "float64"}).reset_index(drop=True)
    return {
        "tuning": pd.concat(tunings, ignore_index=True)[[*_KEYS, "regret", "chosen"]],
        "runs": runs[[*_KEYS, "seed", *_SCORES]],
        "curves": curves.rename(columns={"curve": "regret"}),
    }


def _play(
    setup: Setup, entrants: pd.DataFrame, seeds: Sequence[int], jobs: int, done: Callable[[], None]
) -> pd.DataFrame:
    """Play a seed on each thread, as drawing a trial costs as much as playing a few policies."""

    def play_seed(some: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
        return [play([setup.trial(seed)], some, _measure, keep_going=False)] if len(some) else []

    entrants = entrants.reset_index(names="entrant")
    shipped = np.array([spec.source is None for spec in entrants["spec"]], dtype=bool)
    threads, runs = ThreadPoolExecutor(jobs), []
    try:
        threaded = threads.map(partial(play_seed, entrants[shipped]), seeds)
        for seed, shipped_runs in zip(seeds, threaded, strict=True):
            runs += shipped_runs + play_seed(entrants[~shipped], seed)  # users' code stays here
            done()
    finally:
        threads.shutdown(cancel_futures=True)
    table = pd.concat(runs) if runs else entrants[:0].assign(candidate="", regret=0.0)
    return table.rename(columns={"candidate": "setting"}).assign(scenario=setup.name)


def _measure(trial: Trial, choices: np.ndarray) -> Row:
    assert trial.yardstick
    regret = trial.yardstick.regret(choices)
    steps = np.unique(np.linspace(0, len(regret), _CURVE_POINTS + 1).astype(int))[1:]
    curve = regret.cumsum()[steps - 1]
    shares = {"best_share": np.mean(regret <= TIE_MOS), "strictly_best_share": np.mean(regret == 0)}
    return (
        mean_scores(trial, choices) | shares | {"regret": curve[-1], "step": steps, "curve": curve}
    )
