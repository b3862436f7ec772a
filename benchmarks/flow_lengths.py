"""How far each traffic type's mean unrounded MOS moves when its flows are four times as long.

Usage: python benchmarks/flow_lengths.py [TYPE[:LEAD_IN_S+DURATION_S] ...] [--cpu-s 20] [--jobs 2]

Without a type it measures all but the transfers. Each link carries flows of both lengths in turn,
until the 90% interval of the shift is within ±0.04 or its CPU time is spent.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as with_fields

from netsel import Backhaul, Load, Lte, Propagation, Scenario, Still, Wifi, mos
from netsel_bridge.traffic_types import BUILT_IN, TrafficType
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.workload import Workload
from netsel_ns3.sim.builder import Topology
from netsel_ns3.sim.domain import attach_users
from netsel_ns3.sim.rehearsal import rehearse
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import run_until, take_report
from netsel_ns3.sim.validation.tcp import attach_to_wire

Link = Backhaul | Lte | Wifi
PRECISION = 0.04
LEAST_ROUNDS = 10
ROUNDS_TO_TRUST = 60  # In fewer, a rare outlier may not have shown.
DRAIN_US = microseconds(Workload().drain_s)
_KEPT: list[Topology] = []


def links_for(traffic: TrafficType) -> Iterator[tuple[str, str, Link]]:
    """The kind of link, its name and the link. A `Backhaul` is a bare wire."""
    yield "fast", "100 Mbit/s", Backhaul()
    yield "fast", "idle LTE", Lte(name="n", position_m=(300, 0), bandwidth_mhz=5)
    for loss_rate in 0.003, 0.01, 0.05:
        yield "lossy", f"{loss_rate:.1%} loss", Backhaul(down_mbps=20, loss_rate=loss_rate)
    yield "lossy", "0.8% loss, 40 ms", Backhaul(down_mbps=14, delay_ms=40, loss_rate=0.008)
    fading = Propagation(fading="rayleigh")
    yield "lossy", "Wi-Fi's edge", Wifi(name="n", position_m=(68, 0), propagation=fading)
    for kind, delay_ms in ("long", 100), ("long", 300), ("the paper's delay", 650):
        yield kind, f"{delay_ms} ms", Backhaul(down_mbps=20, delay_ms=delay_ms)
    full = {"backhaul": Backhaul(down_mbps=3, queue_ms=250), "load": [Load(backhaul_down_mbps=3.3)]}
    yield "overloaded", "filled by others", Wifi(name="n", position_m=(10, 0), **full)
    busy = [Load(terminals=2, down_mbps=2)]  # The user gets a third of its 4 Mbit/s.
    yield "overloaded", "busy LTE", Lte(name="n", position_m=(300, 0), bandwidth_mhz=1.4, load=busy)
    rate_mbps = 1.0 if traffic.is_transfer else traffic.down_mbps
    if rate_mbps < 0.1:
        return
    for kind, share, queue_ms in (
        ("overloaded", 0.7, 100),
        ("overloaded", 0.7, 500),
        ("overloaded", 0.9, 250),
        ("overloaded", 0.9, 500),
        ("tight", 1.1, 250),
        ("tight", 1.5, 250),
        ("tight", 2.0, 100),
    ):
        mbps = share * rate_mbps
        wire = Backhaul(down_mbps=mbps, up_mbps=mbps, queue_ms=queue_ms)
        yield kind, f"{share:g} of its rate, {queue_ms} ms queue", wire


def attach(link: Link) -> Any:
    if isinstance(link, Backhaul):
        return attach_to_wire(link)
    users = [Still(position_m=(0, 0))]
    scenario = Scenario(name="n", networks=[link], users=users, flows=50_000)
    _KEPT.append(topology := Topology(scenario, (0,), seed=1))
    (attachment,) = attach_users(topology, (0,))
    topology.attach_terminals()
    return attachment


def measure(traffic: TrafficType, kind: str, name: str, link: Link, cpu_s: float) -> dict[str, Any]:
    attachment, now_us, flow = attach(link), 3_000_000, 0
    scores: dict[int, list[float]] = {1: [], 4: []}
    error, until_s = np.inf, time.process_time() + cpu_s
    while len(scores[4]) < LEAST_ROUNDS or time.process_time() < until_s:
        for factor in 1, 1, 1, 4:
            source = new_source(with_fields(traffic, lead_in_s=factor * traffic.lead_in_s))
            duration_us = microseconds(factor * traffic.mean_duration_s)
            run_until(now_us)
            attachment.StartFlow(flow := flow + 1, 0, source, duration_us, DRAIN_US)
            run_until(now_us := now_us + source.leadInUs + duration_us + DRAIN_US)
            got = take_report(attachment, flow, 0, now_us)
            kpis = {x: getattr(got, x) for x in ("throughput_mbps", "delay_s", "loss_rate")}
            scores[factor].append(mos(traffic.name, rounded=False, **kpis))
        error = 1.7 * np.sqrt(sum(np.var(x) / len(x) for x in scores.values()))
        if error < PRECISION and len(scores[4]) >= ROUNDS_TO_TRUST:
            break
    return {
        "type": f"{traffic.name} {traffic.lead_in_s:g}+{traffic.mean_duration_s:g}",
        "kind": kind,
        "link": name,
        "mos": np.mean(scores[1]),
        "shift": np.mean(scores[4]) - np.mean(scores[1]),
        "±": error,
    }


def parsed(text: str) -> TrafficType:
    name, _, times = text.partition(":")
    if not times:
        return BUILT_IN[name]
    lead_in_s, duration_s = map(float, times.split("+"))
    return with_fields(BUILT_IN[name], lead_in_s=lead_in_s, duration_s=(duration_s, duration_s))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    paced = [name for name, traffic in BUILT_IN.items() if not traffic.is_transfer]
    parser.add_argument("types", nargs="*", default=paced)
    parser.add_argument("--cpu-s", type=float, default=20, help="for each type and link")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--link", default="", help="only those whose kind or name matches this")
    options = parser.parse_args()
    rehearse()
    tables = []
    # Each link needs a simulator of its own.
    with multiprocessing.get_context("fork").Pool(options.jobs, maxtasksperchild=1) as pool:
        for traffic in map(parsed, options.types):
            cases = [(traffic, *link, options.cpu_s) for link in links_for(traffic)]
            cases = [case for case in cases if re.search(options.link, " ".join(case[1:3]))]
            tables.append(pd.DataFrame(pool.starmap(measure, cases, chunksize=1)))
            print(tables[-1].round(2).to_string(index=False, header=False), flush=True)
    table = pd.concat(tables, ignore_index=True)
    worst = table.loc[table["shift"].abs().groupby([table["type"], table["kind"]]).idxmax()]
    cells = worst.assign(cell=[f"{x['shift']:+.2f} ±{x['±']:.2f}" for _, x in worst.iterrows()])
    print(cells.pivot(index="type", columns="kind", values="cell").fillna("").to_string())


if __name__ == "__main__":
    main()
