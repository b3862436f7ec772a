"""Do the short cuts of `fast_neighbours` change the answer?

Each case sends streams, games and downloads in turn, with and without the short cuts, on paired
seeds. A row gives the runs that were identical, and the far end of the 90% interval of each
difference, for the traffic type where that is worst. They agree within ±0.05 MOS, and ±5% for
throughput, the neighbours' carried traffic and delay (or ±1 ms, if that is more).

The arrivals test the pauses, which give no identical runs and so need many seeds. Their reference
never pauses but takes the other short cuts, which the rows before them show to change nothing.

Usage: python benchmarks/agreement.py [PART OF A CASE'S NAME]...
"""

import multiprocessing
import os
import sys

import numpy as np
import pandas as pd
from busy_cells import MACRO, OFFICE, loaded, narrow, world

from netsel import Backhaul, Load, Propagation, Scenario, Waypoints, replace
from netsel_agent.mos import default_table
from netsel_analysis.intervals import estimate
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.sim import builder
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.rehearsal import rehearse
from netsel_ns3.sim.sources import sources_of
from netsel_ns3.sim.terminal import run_until, take_report

TYPES = ("live-video", "online-game", "file-sharing") * 2
# A download's delay varies ten times as much as a stream's, so it takes more of them to tell.
TYPES_ON_ARRIVAL = (*["file-sharing"] * 3, "live-video", "online-game", *["file-sharing"] * 3)
LIMITS = {"mos": 0.05, "throughput": 0.05, "delay": 0.05, "carried": 0.05}
LEAST_DELAY_S = 0.001 / LIMITS["delay"]
SEEDS = 5
HOME, SMALL = narrow(OFFICE), replace(MACRO, bandwidth_mhz=5)
RAYLEIGH = Propagation(fading="rayleigh", doppler_hz=20)
RIVAL_HOME = loaded(HOME, 6, 20, 6, name="rival", position_m=(80, 0))
RIVAL_MACRO = loaded(MACRO, 6, 15, 4, name="rival", position_m=(-600, 0))

PLACES = {
    "Wi-Fi, down, light": [loaded(OFFICE, 12, 60, 0)],
    "Wi-Fi, down, knee": [loaded(OFFICE, 12, 450, 0)],
    "Wi-Fi, down, saturated": [loaded(OFFICE, 12, 650, 0)],
    "Wi-Fi, up, light": [loaded(OFFICE, 12, 0, 40)],
    "Wi-Fi, up, knee": [loaded(OFFICE, 12, 0, 240)],
    "Wi-Fi, up, saturated": [loaded(OFFICE, 12, 0, 350)],
    "Wi-Fi, hidden stations": [loaded(HOME, 8, 5, 6, terminal_distance_m=(40, 70))],
    "Wi-Fi, Rayleigh fading": [loaded(HOME, 8, 25, 10, propagation=RAYLEIGH)],
    "Wi-Fi, two cells on a channel": [loaded(HOME, 6, 20, 6), RIVAL_HOME],
    "Wi-Fi, TCP neighbours": [loaded(HOME, 8, 40, 10, "tcp")],
    "Wi-Fi, OFDMA": [loaded(HOME, 4, 15, 4, ofdma=True)],
    "LTE, down, light": [loaded(MACRO, 12, 15, 0)],
    "LTE, down, knee": [loaded(MACRO, 12, 60, 0)],
    "LTE, down, saturated": [loaded(MACRO, 12, 110, 0)],
    "LTE, up, light": [loaded(MACRO, 12, 0, 3)],
    "LTE, up, knee": [loaded(MACRO, 12, 0, 9)],
    "LTE, up, saturated": [loaded(MACRO, 12, 0, 30)],
    "LTE, Rayleigh fading": [loaded(MACRO, 12, 45, 10, propagation=RAYLEIGH)],
    "LTE, two cells on a carrier": [loaded(MACRO, 6, 15, 4), RIVAL_MACRO],
    "LTE, TCP neighbours": [loaded(SMALL, 6, 15, 3, "tcp")],
}
FALLING = [Load(terminals=24, down_mbps=1), Load(at_fraction=0.4, terminals=24, down_mbps=0.65)]
NEARLY_FULL = {
    "backhaul": Backhaul(down_mbps=50, queue_ms=500),
    "load": [Load(backhaul_down_mbps=49.5)],
}
# The user is far away for a time, and sends its flows on arriving: the cell, that time, the seeds.
ARRIVALS = {
    "Arrival, Wi-Fi saturated": (loaded(HOME, 6, 120, 8), 40, 3),
    "Arrival, Minstrel": (loaded(HOME, 6, 20, 4, rate_control="minstrel"), 40, 3),
    "Arrival, backhaul nearly full": (replace(HOME, **NEARLY_FULL), 40, 3),
    "Arrival, LTE after an overload": (replace(SMALL, load=FALLING), 40, 3),
    "Arrival, LTE near the knee": (loaded(SMALL, 6, 13, 1), 25, 40),
    "Arrival, Wi-Fi near the knee": (loaded(HOME, 6, 65, 8), 25, 150),
}


def arrival(cell, away_s: float) -> Scenario:
    away_m = 1800 if cell.technology == "lte" else 250
    route = Waypoints(points_m=[(-away_m, 0), (0, 0)], speed_mps=150, pauses_s=[away_s, 1000])
    return world(cell, users=[route], flows=54, traffic_types=TYPES_ON_ARRIVAL)


def simulate_without_pauses(scenario: Scenario, seed: int) -> pd.DataFrame:
    builder.unobserved_periods_s = lambda *_: []
    return simulate(scenario, seed)


def simulate_in_full(scenario: Scenario, seed: int) -> pd.DataFrame:
    return simulate(replace(scenario, fast_neighbours=False), seed)


def simulate(scenario: Scenario, seed: int) -> pd.DataFrame:
    """One flow of each listed type once the user is covered, and the load carried meanwhile."""
    topology = builder.Topology(scenario, range(len(scenario.networks)), seed)
    (attachment,) = attach_users(topology, (0,))
    topology.attach_terminals()
    schedule = scenario.schedule(1, seed)
    covered = topology.world.covered(0, schedule.user, schedule.start_us / 1e6)
    loads = topology.backgrounds[0].loads.values()
    times_us = microseconds(scenario.flow_duration_s), microseconds(scenario.drain_s)
    sources, rows = sources_of(scenario), []
    for flow, start_us in enumerate(
        schedule.start_us[covered][: len(scenario.traffic_types)].tolist()
    ):
        run_until(start_us)
        before_bytes = sum(load.GetReceivedBytes() for load in loads)
        traffic_type = scenario.traffic_types[flow]
        attachment.StartFlow(flow, 0, sources[traffic_type], *times_us)
        run_until(start_us + sum(times_us))
        report = take_report(attachment, flow, 0, 0)
        kpis = report.throughput_mbps, report.delay_s or np.nan, report.loss_rate
        mos = default_table().unrounded(traffic_type, *kpis, scenario.networks[0].technology)
        carried_bytes = sum(load.GetReceivedBytes() for load in loads) - before_bytes
        rows.append((seed, traffic_type, float(mos), *kpis[:2], carried_bytes * 8 / sum(times_us)))
    return pd.DataFrame(rows, columns=["seed", "type", *LIMITS])


def far_end(differences: pd.Series) -> float:
    low, high = estimate(differences.dropna()).interval(0.9)
    return max(low, high, key=abs)


def compare(pool, name: str, scenario: Scenario, seeds: int, reference) -> bool:
    tasks = [(scenario, seed) for seed in range(seeds)]
    pending = [pool.starmap_async(x, tasks, chunksize=1) for x in (simulate, reference)]
    runs = [x.get() for x in pending]
    identical = sum(map(pd.DataFrame.equals, *runs))
    fast, full = (pd.concat(x).groupby(["type", "seed"]).mean() for x in runs)
    scale = full.groupby("type").mean().assign(mos=1)
    scale["delay"] = scale["delay"].clip(lower=LEAST_DELAY_S)
    ends = ((fast - full) / scale).groupby("type").agg(far_end)
    worst = ends.apply(lambda column: column.iloc[np.argmax(abs(column.to_numpy()))])  # Or NaN.
    agrees = all(abs(worst[kpi]) <= limit for kpi, limit in LIMITS.items())
    load = scenario.networks[0].load[-1]
    offered_mbps = load.terminals * (load.down_mbps + load.up_mbps) + load.backhaul_down_mbps
    cells = [
        name,
        f"{full['carried'].mean():.0f} of {offered_mbps:.0f}",
        f"{identical} of {seeds}",
        f"{worst['mos']:+.3f}",
        *(f"{worst[kpi]:+.1%}" for kpi in ("throughput", "delay", "carried")),
        "yes" if agrees else "NO",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return agrees


if __name__ == "__main__":
    cases = {
        name: (world(*cells, flows=len(TYPES), traffic_types=TYPES), SEEDS, simulate_in_full)
        for name, cells in PLACES.items()
    }
    cases |= {
        name: (arrival(cell, away_s), seeds, simulate_without_pauses)
        for name, (cell, away_s, seeds) in ARRIVALS.items()
    }
    rehearse()
    print("| Case | Carried, Mbit/s | Identical | MOS | Throughput | Delay | Carried | Agree |")
    # A process can hold only one simulation.
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        verdicts = [
            compare(pool, name, *case)
            for name, case in cases.items()
            if any(part in name for part in sys.argv[1:] or [""])
        ]
    os._exit(not all(verdicts))
