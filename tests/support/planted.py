"""Recordings with known answers, drawn without the ladder's own code."""

import numpy as np
import pandas as pd

from netsel_agent.mos import default_table
from netsel_agent.problem import Network, Problem
from netsel_agent.registry import parse_policy
from netsel_analysis.ladder import steps
from netsel_analysis.ladder.trials import Trials

KPIS = ["throughput_mbps", "delay_s", "loss_rate"]


def make_problem(networks=("a", "b"), types=("file-sharing", "on-demand-video"), flows=300):
    return Problem(tuple(map(Network, networks)), default_table(), flows, tuple(types), changes=0)


def draw_recording(problem, model_of, seed, epochs=1, users=1):
    """`model_of(epoch, traffic type's index, network's index)` gives each cell's KpiModel."""
    rng = np.random.default_rng([seed, 77])
    flows, networks = problem.horizon, len(problem.networks)
    flow, network = np.divmod(np.arange(flows * networks), networks)
    epoch = flow * epochs // flows
    kind = rng.integers(len(problem.traffic_types), size=flows)[flow]
    outcomes = np.empty((len(flow), 4))
    for cell in np.ndindex(epochs, len(problem.traffic_types), networks):
        rows = np.flatnonzero((epoch == cell[0]) & (kind == cell[1]) & (network == cell[2]))
        kpis = model_of(*cell).draw(rng, len(rows))
        mos = problem.mos_table.score(problem.traffic_types[cell[1]], *kpis)
        outcomes[rows] = np.column_stack([*kpis, mos])
    return pd.DataFrame(
        {
            "flow": flow,
            "user": flow % users,
            "start_s": 1.5 * flow,
            "epoch": epoch,
            "condition": epoch,
            "traffic_type": np.array(problem.traffic_types)[kind],
            "network": np.array(problem.network_names)[network],
            "available": True,
            "signal_db": 20.0 + network,
            **dict(zip([*KPIS, "mos"], outcomes.T, strict=True)),
        }
    )


def correlate_in_time(recording, seed, period_flows=150):
    """Reorder each cell's outcomes so that networks take turns at being good."""
    rng = np.random.default_rng([seed, 78])
    index, networks = pd.factorize(recording["network"])
    phase = recording["flow"] / period_flows + index / len(networks) + rng.random()
    quality = np.sin(2 * np.pi * phase.to_numpy())
    outcomes = recording[[*KPIS, "mos"]].to_numpy(copy=True)
    for rows in recording.groupby(["condition", "traffic_type", "network"]).indices.values():
        outcomes[rows[np.argsort(quality[rows])]] = outcomes[rows[np.argsort(outcomes[rows, 3])]]
    return recording.assign(**dict(zip([*KPIS, "mos"], outcomes.T, strict=True)))


def climb(
    problem, recordings, policies, levels=None, tuning_seeds=1, jobs=1, measure=None, **options
):
    """Tune, play and judge. The first recordings are for tuning."""
    seeds = list(recordings)
    trials = Trials(problem, recordings, **options)
    if levels:
        trials.stages = {key: told for key, told in trials.stages.items() if key[1] in levels}
    candidates = steps.candidates([parse_policy(text) for text in policies], trials.stages)
    tried = steps.play(trials.for_tuning(seeds[:tuning_seeds]), candidates, steps.mean_scores, jobs)
    tuning = steps.tune(tried)
    entrants = steps.tuned(tuning, trials.stages)
    to_judge_on = trials.for_judging(seeds[tuning_seeds:])
    played = steps.play(to_judge_on, entrants, measure or steps.all_metrics, jobs)
    failures = pd.concat([steps.failures(tried), steps.failures(played)])
    return {"tuning": tuning, "scores": steps.judge(played), "failures": failures}


def declare(*pairs):
    rows = [(f"{first} beats {second}", first, second) for first, second in pairs]
    return pd.DataFrame(rows, columns=["claim", "first", "second"])
