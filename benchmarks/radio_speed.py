"""Busy radios against plain ns-3, side by side. Run nothing else meanwhile.

Each figure is that of one call of `netsel.run` or `netsel.record` in a process that has already
loaded ns-3 and the policies. It includes building the world and warming it up.

Usage: python benchmarks/radio_speed.py [PART OF A ROW'S NAME]...
"""

import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import psutil
from busy_cells import MACRO, OFFICE, five_networks, loaded, narrow, walk_past_hotspots, world
from speed import POLICY, TWELVE, plain_settings

import netsel
from netsel import Scenario, replace

HOME = narrow(OFFICE)
WIDEST = replace(OFFICE, channel=50, width_mhz=160)
# A row's cell, its flows, and how many times faster than plain it should be.
CELLS = {
    "Wi-Fi, 80 MHz, 12 neighbours, 144 Mbit/s": (OFFICE, 20, 6),
    "Wi-Fi, 80 MHz, saturated by 30": (loaded(OFFICE, 30, 450, 90), 12, 8),
    "LTE, 20 MHz, 12 neighbours, 40 Mbit/s": (MACRO, 20, 6),
    "LTE, 20 MHz, saturated by 30": (loaded(MACRO, 30, 135, 13.5), 12, 3),
    "Wi-Fi, 20 MHz, no neighbours": (replace(HOME, load=[]), 40, None),
    "Wi-Fi, 20 MHz, 4 neighbours, 30 Mbit/s": (loaded(HOME, 4, 25, 5), 20, None),
    "Wi-Fi, 20 MHz, saturated by 10 uplinks": (loaded(HOME, 10, 0, 100), 12, None),
    "Wi-Fi, 20 MHz, Minstrel, 8 neighbours, 30 Mbit/s": (
        loaded(HOME, 8, 25, 5, rate_control="minstrel"),
        12,
        None,
    ),
    "Wi-Fi, 20 MHz, 8 TCP neighbours, 30 Mbit/s": (loaded(HOME, 8, 25, 5, "tcp"), 12, None),
    "Wi-Fi, 20 MHz, OFDMA, 8 neighbours, 30 Mbit/s": (loaded(HOME, 8, 25, 5, ofdma=True), 4, None),
    "Wi-Fi, 80 MHz, 60 neighbours, 144 Mbit/s": (loaded(OFFICE, 60, 120, 24), 4, None),
    "Wi-Fi, 160 MHz, 20 neighbours, 300 Mbit/s": (loaded(WIDEST, 20, 250, 50), 4, None),
    "LTE, 10 MHz, no neighbours": (replace(MACRO, bandwidth_mhz=10, load=[]), 40, None),
    "LTE, 5 MHz, 6 neighbours, 10 Mbit/s": (loaded(MACRO, 6, 9, 1, bandwidth_mhz=5), 20, None),
    "LTE, 20 MHz, 60 neighbours, 40 Mbit/s": (loaded(MACRO, 60, 36, 4), 6, None),
    "LTE, 20 MHz, 12 TCP neighbours, 40 Mbit/s": (loaded(MACRO, 12, 36, 4, "tcp"), 12, None),
}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


def tree_cpu_s() -> float:
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def timed(scenario: Scenario, plain: bool, replayed: tuple[str, ...] | None) -> Cost:
    def work(scenario: Scenario) -> None:
        if replayed is None:
            netsel.run(scenario, POLICY, split=not plain)
        else:
            recording = netsel.record(scenario)
            for policy in replayed:
                netsel.replay(recording, policy)

    if plain:
        os.environ["GLIBC_TUNABLES"] = ""
    work(world(replace(HOME, load=[]), replace(MACRO, load=[]), flows=3, warmup_s=1))
    wall_s, cpu_s = time.perf_counter(), tree_cpu_s()
    work(netsel.load_scenario(scenario, overrides=plain_settings(scenario) if plain else []))
    return Cost(time.perf_counter() - wall_s, tree_cpu_s() - cpu_s)


def cost(scenario: Scenario, plain: bool = False, replayed: tuple[str, ...] | None = None) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(timed, scenario, plain, replayed).result()


def loaded_s(scenario: Scenario) -> float:
    """The simulated time in which the neighbours send."""
    return scenario.time_at_s(1) - scenario.attach_end_s


def show(name: str, ours: float, plain: float, target: int | None) -> None:
    print(
        f"| {name} | {ours:.3f} | {plain:.3f} | {plain / ours:.1f} | {target or ''} |", flush=True
    )


def one_cell(name: str) -> None:
    cell, flows, target = CELLS[name]
    scenario = world(cell, flows=flows)
    show(name, *(cost(scenario, x).cpu_s / loaded_s(scenario) for x in (False, True)), target)


def five(_name: str) -> None:
    scenario = five_networks(flows=20)
    ours, plain, time_s = cost(scenario), cost(scenario, plain=True), loaded_s(scenario)
    show("Five networks, closed loop, wall", ours.wall_s / time_s, plain.wall_s / time_s, 10)
    twelve_s = cost(scenario, replayed=TWELVE).cpu_s
    show("Five networks, 12 policies", twelve_s / time_s, 12 * plain.cpu_s / time_s, 60)


def walk(name: str) -> None:
    """Plain simulates all six cells all the time, so eight flows stand for the whole walk."""
    whole, short, longer = (walk_past_hotspots(flows=flows) for flows in (170, 1, 9))
    short_s, longer_s = (cost(x, plain=True, replayed=()).cpu_s for x in (short, longer))
    plain = (longer_s - short_s) / (loaded_s(longer) - loaded_s(short))
    show(name, cost(whole, replayed=()).cpu_s / loaded_s(whole), plain, 15)


ROWS = dict.fromkeys(CELLS, one_cell) | {"Five networks": five, "A walk past six hotspots": walk}

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Seconds a simulated second:")
    print("| Work | netsel | Plain | Times faster | Target |", flush=True)
    for row, measure in ROWS.items():
        if any(part in row for part in sys.argv[1:] or [""]):
            measure(row)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"The largest process took {peak_mb:.0f} MB (under 1000).")
