"""The regret of kpi-thompson relative to the best of the paper's eight policies.

    netsel paper --out results/paper
    python benchmarks/kpi_thompson.py results/paper

A seed draws the networks' parameters as well as the flows. kpi-thompson was developed on seeds
from 100 to 199, and is judged here on 0 to 49. Each rival's α is tuned on yet other seeds, and the
best rival is picked on the judging seeds, which favours it.
"""

import sys

import numpy as np
import pandas as pd

import netsel
from netsel.workers.pool import usable_cores
from netsel_agent.policies import PAPER_POLICIES
from netsel_agent.registry import parse_policy
from netsel_analysis.models.synthetic import paper_models, true_means
from netsel_analysis.paper.experiment import (
    N_NETWORKS,
    STREAMING_TYPES,
    Setup,
    paper_setups,
    run_experiment,
)
from netsel_bridge.traffic_types import TRAFFIC_TYPES

SEEDS = range(50)
SHORT_EPOCHS = (340, 470, 300, 410, 360, 500, 310, 310)
SHORT_SETUPS = [
    Setup("short epochs, 11 types", TRAFFIC_TYPES, SHORT_EPOCHS),
    Setup("short epochs, 3 types", STREAMING_TYPES, SHORT_EPOCHS),
]
NAMES = [*PAPER_POLICIES, "kpi-thompson"]


def neighbour_gap(setup: Setup) -> float:
    """The mean difference in MOS between a network and the next best."""
    means = true_means(paper_models(N_NETWORKS, 50, 0, setup.spread), setup.problem)
    return float(np.diff(np.sort(means)).mean())


def report(setup: Setup, runs: pd.DataFrame, target: float) -> None:
    runs = runs[(runs.scenario == setup.name) & runs.policy.isin(NAMES)]
    regret = runs.pivot(index="seed", columns="setting", values="regret")
    ours = regret.pop("kpi-thompson").to_numpy()
    best = regret.mean().idxmin()
    rival = regret[best].to_numpy()
    resamples = np.random.default_rng(0).integers(len(ours), size=(5000, len(ours)))
    ratios = ours[resamples].mean(axis=1) / rival[resamples].mean(axis=1)
    low, high = np.quantile(ratios, [0.025, 0.975])
    print(
        f"{setup.name}: networks {neighbour_gap(setup):.2f} MOS apart; "
        f"regret {ours.mean():.0f} against {rival.mean():.0f} for {best}; "
        f"ratio {ours.mean() / rival.mean():.2f} [{low:.2f}, {high:.2f}], target {target}"
    )


def main(paper_folder: str) -> None:
    paper = netsel.load(paper_folder)
    for setup in paper_setups(paper.manifest["steps"]):
        report(setup, paper.runs, target=0.4)
    specs = [parse_policy(name) for name in NAMES]
    runs = run_experiment(SHORT_SETUPS, specs, SEEDS, tuning_runs=30, jobs=usable_cores())["runs"]
    for setup in SHORT_SETUPS:
        report(setup, runs, target=0.7)


if __name__ == "__main__":
    main(*sys.argv[1:])
