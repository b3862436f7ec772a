"""Do the short cuts of `fast_neighbours` change the answer?

Each case sends streams, games and downloads in turn, with and without the short cuts, on paired
seeds. A row gives the runs that were identical, and the far end of the 90% interval of each
difference, for the traffic type where that is worst. They agree within ±0.05 MOS, and ±5% for
throughput, the neighbours' carried traffic and delay (or ±1 ms, if that is more).

Usage: python benchmarks/agreement.py [PART OF A CASE'S NAME]...
"""

import multiprocessing
import os
import sys

import numpy as np
import pandas as pd
from busy_cells import MACRO, OFFICE, loaded, narrow, world

from netsel import Propagation, Scenario, Waypoints, replace
from netsel_agent.mos import default_table
from netsel_analysis.intervals import estimate
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.rehearsal import rehearse
from netsel_ns3.sim.terminal import run_until, take_report

TYPES = ("live-video", "online-game", "file-sharing")
LIMITS = {"mos": 0.05, "throughput": 0.05, "delay": 0.05, "carried": 0.05}
LEAST_DELAY_S = 0.001 / LIMITS["delay"]
FLOWS, SEEDS, ARRIVAL_SEEDS = 6, 5, 30
HOME, SMALL = narrow(OFFICE), replace(MACRO, bandwidth_mhz=5)
RAYLEIGH = Propagation(fading="rayleigh", doppler_hz=20)
RIVAL_HOME = loaded(HOME, 6, 20, 6, name="rival", position_m=(80, 0))
RIVAL_MACRO = loaded(MACRO, 6, 15, 4, name="rival", position_m=(-600, 0))

PLACES = {
    "Wi-Fi, down, light": [loaded(OFFICE, 12, 60, 0)],
    "Wi-Fi, down, knee": [loaded(OFFICE, 12, 330, 0)],
    "Wi-Fi, down, saturated": [loaded(OFFICE, 12, 500, 0)],
    "Wi-Fi, up, light": [loaded(OFFICE, 12, 0, 40)],
    "Wi-Fi, up, knee": [loaded(OFFICE, 12, 0, 180)],
    "Wi-Fi, up, saturated": [loaded(OFFICE, 12, 0, 350)],
    "Wi-Fi, hidden stations": [loaded(HOME, 8, 5, 6, terminal_distance_m=(40, 70))],
    "Wi-Fi, Rayleigh fading": [loaded(HOME, 8, 25, 10, propagation=RAYLEIGH)],
    "Wi-Fi, two cells on a channel": [loaded(HOME, 6, 20, 6), RIVAL_HOME],
    "Wi-Fi, TCP neighbours": [loaded(HOME, 8, 40, 10, "tcp")],
    "Wi-Fi, OFDMA": [loaded(HOME, 4, 15, 4, ofdma=True)],
    "LTE, down, light": [loaded(MACRO, 12, 15, 0)],
    "LTE, down, knee": [loaded(MACRO, 12, 65, 0)],
    "LTE, down, saturated": [loaded(MACRO, 12, 110, 0)],
    "LTE, up, light": [loaded(MACRO, 12, 0, 8)],
    "LTE, up, knee": [loaded(MACRO, 12, 0, 35)],
    "LTE, up, saturated": [loaded(MACRO, 12, 0, 80)],
    "LTE, Rayleigh fading": [loaded(MACRO, 12, 45, 10, propagation=RAYLEIGH)],
    "LTE, two cells on a carrier": [loaded(MACRO, 6, 15, 4), RIVAL_MACRO],
    "LTE, TCP neighbours": [loaded(SMALL, 6, 15, 3, "tcp")],
}
# The user is far away for 20 s, so that the load pauses, and sends its flows on arriving.
ARRIVALS = {
    "Wi-Fi, after a pause, knee": loaded(HOME, 6, 55, 8),
    "Wi-Fi, after a pause, saturated": loaded(HOME, 6, 100, 8),
    "LTE, after a pause, knee": loaded(SMALL, 6, 15, 2, sensitivity_dbm=-100),
}


def arrival(cell) -> Scenario:
    away_m = 1300 if cell.technology == "lte" else 250
    route = Waypoints(points_m=[(-away_m, 0), (0, 0)], speed_mps=150, pauses_s=[20, 1000])
    return world(cell, users=[route], flows=40)


def simulate(scenario: Scenario, seed: int) -> pd.DataFrame:
    """The first flows that the first network covers, and what its neighbours carried meanwhile."""
    topology = Topology(scenario, range(len(scenario.networks)), seed)
    (attachment,) = attach_users(topology, (0,))
    topology.attach_terminals()
    schedule = scenario.schedule(1, seed)
    covered = topology.world.covered(0, schedule.user, schedule.start_us / 1e6)
    loads = topology.backgrounds[0].loads.values()
    rows = []
    for flow, start_us in enumerate(schedule.start_us[covered][:FLOWS].tolist()):
        run_until(start_us)
        before_bytes = sum(load.GetReceivedBytes() for load in loads)
        traffic_type = TYPES[flow % len(TYPES)]
        attachment.StartFlow(flow, 0, traffic_type, 1_000_000, 500_000)
        run_until(start_us + scenario.lifetime_us)
        report = take_report(attachment, flow, 0, 0)
        kpis = report.throughput_mbps, report.delay_s or np.nan, report.loss_rate
        mos = default_table().unrounded(traffic_type, *kpis, scenario.networks[0].technology)
        carried_bytes = sum(load.GetReceivedBytes() for load in loads) - before_bytes
        rows.append((seed, traffic_type, float(mos), *kpis[:2], carried_bytes * 8e-6 / 1.5))
    return pd.DataFrame(rows, columns=["seed", "type", *LIMITS])


def far_end(differences: pd.Series) -> float:
    low, high = estimate(differences.dropna()).interval(0.9)
    return max(low, high, key=abs)


def compare(pool, name: str, scenario: Scenario, seeds: int) -> bool:
    tasks = [(replace(scenario, fast_neighbours=x), s) for s in range(seeds) for x in (True, False)]
    runs = pool.starmap(simulate, tasks, chunksize=1)
    identical = sum(a.equals(b) for a, b in zip(runs[::2], runs[1::2], strict=True))
    fast, full = (pd.concat(runs[x::2]).groupby(["type", "seed"]).mean() for x in (0, 1))
    scale = full.groupby("type").mean().assign(mos=1)
    scale["delay"] = scale["delay"].clip(lower=LEAST_DELAY_S)
    ends = ((fast - full) / scale).groupby("type").agg(far_end)
    worst = ends.apply(lambda column: max(column, key=abs))
    agrees = all(abs(worst[kpi]) <= limit for kpi, limit in LIMITS.items())
    offered_mbps = sum(x.terminals * (x.down_mbps + x.up_mbps) for x in scenario.networks[0].load)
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
    cases = {name: (world(*cells, flows=FLOWS), SEEDS) for name, cells in PLACES.items()}
    cases |= {name: (arrival(cell), ARRIVAL_SEEDS) for name, cell in ARRIVALS.items()}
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
