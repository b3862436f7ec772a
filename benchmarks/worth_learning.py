"""Is each shipped scenario worth learning in?

The best network for each traffic type and epoch is chosen on three seeds and scored on three
others, against the best `fixed:` policy on those others. In `crowd`, an even spread of the users
is set against all of them on one network.

Usage: python benchmarks/worth_learning.py FOLDER [SCENARIO]...   (runs are kept in FOLDER)
"""

import sys
from pathlib import Path

import pandas as pd

import netsel
from netsel.experiments.campaign import run_campaign
from netsel.simulate.run import RunTask
from netsel_agent.registry import parse_policy

FLOWS = {"commute": 320, "load-shift": 120, "two-cell": 120, "stationary": 88, "crowd": 10}
CHOOSING_SEEDS, SCORING_SEEDS = (100, 101, 102), (103, 104, 105)
CELL = ["condition", "traffic_type", "network"]


class EvenSpread(netsel.Policy):
    def choose(self, flow: netsel.Flow) -> int:
        usable = self.available(flow)
        return usable[flow.user % len(usable)]


def flows_of(specs: list[RunTask], folder: Path) -> list[pd.DataFrame]:
    results = run_campaign(specs, folder)
    if failures := [x for x in results if not isinstance(x, netsel.Result)]:
        sys.exit(f"{failures[0].message}\n{failures[0].command}")
    return [result.flows for result in results]


def mean_mos_by_rank(recording: pd.DataFrame, rank: pd.Series) -> float:
    """The mean MOS of always taking the available network of highest rank."""
    ranked = recording.assign(rank=rank).sort_values(["available", "rank"], na_position="first")
    return ranked.groupby(["seed", "flow"])["mos"].last().mean()


def single_user(scenario: netsel.Scenario, folder: Path) -> dict[str, float]:
    seeds = CHOOSING_SEEDS + SCORING_SEEDS
    tables = flows_of([RunTask(scenario, seed, None) for seed in seeds], folder)
    flows = pd.concat([x.assign(seed=s) for s, x in zip(seeds, tables, strict=True)])
    choosing = flows[flows["seed"].isin(CHOOSING_SEEDS)]
    scoring = flows[flows["seed"].isin(SCORING_SEEDS)].reset_index(drop=True)
    learned = scoring.join(choosing.groupby(CELL)["mos"].mean().rename("rank"), on=CELL)["rank"]
    means = {"informed": mean_mos_by_rank(scoring, learned)}
    for network in scenario.networks:
        # Out of its coverage, a fixed policy takes the strongest signal.
        rank = scoring["signal_db"].where(scoring["network"] != network.name, float("inf"))
        means[network.name] = mean_mos_by_rank(scoring, rank)
    return means


def crowd(scenario: netsel.Scenario, folder: Path) -> dict[str, float]:
    policies = {"informed": f"{__file__}:EvenSpread"}
    policies |= {network.name: f"fixed:{network.name}" for network in scenario.networks}
    means = {}
    for name, policy in policies.items():
        specs = [RunTask(scenario, seed, parse_policy(policy)) for seed in SCORING_SEEDS]
        means[name] = pd.concat(flows_of(specs, folder))["mos"].mean()
    return means


def main(folder: Path, names: list[str]) -> None:
    for name in names or FLOWS:
        scenario = netsel.load_scenario(name, flows=FLOWS[name])
        means = (crowd if len(scenario.users) > 1 else single_user)(scenario, folder)
        informed = means.pop("informed")
        best = max(means, key=means.__getitem__)
        print(
            f"{name:11} informed {informed:.2f}, best fixed {means[best]:.2f} ({best}), "
            f"gain {informed - means[best]:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
