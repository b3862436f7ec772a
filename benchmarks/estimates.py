"""Expected against measured CPU time. It takes four minutes, and fails beyond a factor of two.

The scenarios are run in this process with ns-3 loaded, so that start-up, which is easy to predict,
hides no error. The commands are timed whole, as a user would time them.

Usage: python benchmarks/estimates.py [--scale FACTOR] [ROW]...
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from interfaces import GREEDY, cpu_s
from speed import NETSEL

import netsel
from netsel import Backhaul, Load, Lte, Scenario, Still, Waypoints, Wifi, replace
from netsel.estimates.pilot import Pilot
from netsel.estimates.runs import RunCosts
from netsel.simulate.run import RunTask
from netsel_agent.registry import parse_policy

FIBRE = Backhaul(down_mbps=1000, up_mbps=1000)
BUSY_LTE = Lte(
    name="lte",
    position_m=(300, 0),
    bandwidth_mhz=15,
    backhaul=FIBRE,
    load=[Load(terminals=10, down_mbps=2.5, up_mbps=0.4)],
)
BUSY_WIFI = Wifi(
    name="wifi",
    channel=38,
    width_mhz=40,
    spatial_streams=2,
    backhaul=FIBRE,
    load=[Load(terminals=9, down_mbps=6, up_mbps=1.5)],
)
NARROW = Wifi(name="narrow", channel=149, backhaul=Backhaul(down_mbps=1, up_mbps=1))
IDLE = replace(BUSY_WIFI, load=[])
HOTSPOTS = [
    Wifi(
        name=f"hotspot-{x}",
        channel=36 + 4 * x,
        position_m=(150 * x, 5),
        load=[Load(terminals=4, down_mbps=3)],
    )
    for x in range(4)
]
SLOW_POLICY = """
import netsel, numpy
class Slow(netsel.Policy):
    def choose(self, flow):
        numpy.sort(self.rng.random(10_000))
        return self.available(flow)[0]

class Hoarder(netsel.Policy):
    seen = ()
    def choose(self, flow):
        self.seen += (len(self.seen),)
        return self.available(flow)[sum(self.seen) % len(self.available(flow))]
"""


def case(flows: int, *networks: object, policy: str | None = "random", **fields: object) -> RunTask:
    options = {name: fields.pop(name) for name in ("oracle_share", "split") if name in fields}
    fields = {"users": [Still(position_m=(8, 0))]} | fields
    scenario = Scenario(name="case", flows=flows, networks=networks, **fields)
    return RunTask(scenario, 1, policy and parse_policy(policy), **options)


def shipped(name: str, flows: int, policy: str | None) -> RunTask:
    return RunTask(netsel.load_scenario(name, flows=flows), 1, policy and parse_policy(policy))


def loaded(network: object, *loads: Load, **fields: object) -> object:
    return replace(network, load=loads, **fields)


SCENARIOS = {
    "busy-lte": case(12, BUSY_LTE),
    "busy-wifi": case(12, BUSY_WIFI),
    "saturated-lte": case(6, loaded(BUSY_LTE, Load(terminals=25, down_mbps=5, up_mbps=1))),
    "saturated-wifi": case(6, loaded(BUSY_WIFI, Load(terminals=25, down_mbps=10, up_mbps=4))),
    "full-model": case(3, BUSY_LTE, BUSY_WIFI, fast_neighbours=False, split=False),
    "tcp-neighbours": case(6, loaded(IDLE, Load(terminals=4, down_mbps=8, transport="tcp"))),
    "ofdma": case(6, loaded(IDLE, Load(terminals=6, down_mbps=2, up_mbps=0.5), ofdma=True)),
    "rush-hour": case(
        20,
        loaded(IDLE, Load(at_fraction=0.7, terminals=15, down_mbps=10), Load(at_fraction=0.85)),
    ),
    "ramp": case(6, loaded(BUSY_LTE, Load(ramp_fraction=1, terminals=16, down_mbps=4))),
    "one-channel": case(3, BUSY_WIFI, replace(BUSY_WIFI, name="next-door"), policy=None),
    "walk": case(12, *HOTSPOTS, users=[Waypoints(points_m=[(0, 0), (450, 0)], speed_mps=7)]),
    "drive": case(16, *HOTSPOTS, users=[Waypoints(points_m=[(-2e3, 0), (2e3, 0)], speed_mps=50)]),
    "files-learned": case(40, IDLE, NARROW, policy="thompson", traffic_types=["file-sharing"]),
    "files-narrow": case(200, IDLE, NARROW, policy="fixed:narrow", traffic_types=["file-sharing"]),
    "long-flows": case(12, IDLE, flow_duration_s=20, traffic_types=["file-sharing", "live-video"]),
    "overlapping": case(
        100, NARROW, arrivals="poisson", arrival_rate_hz=1.5, traffic_types=["on-demand-video"]
    ),
    "tiny-flows": case(8000, IDLE, flow_duration_s=0.1, drain_s=0.02, traffic_types=["location"]),
    "oracle": case(30, IDLE, NARROW, Lte(name="lte"), policy="ucb1", oracle_share=1.0),
    "crowd": shipped("crowd", 10, "ucb1"),
    "commute": shipped("commute", 40, GREEDY),
    "stationary": shipped("stationary", 33, "sm-linear"),
}
STUDY = "study two-cell --flows 12 --seeds 3 --tuning-seeds 1 --closed-loop-seeds 1 --jobs 1"
STUDY += " --policy ucb1 --policy sm-linear --out study"
COMMANDS = {
    "run": "run load-shift --policy kpi-thompson --flows 80 --out run",
    "record": "record two-cell --flows 100 --out record",
    "sweep": "sweep two-cell --policy ucb1 --vary flows=20,60 --seeds 2 --jobs 2 --out sweep",
    "study": f"{STUDY} --paper-horizon 30000",
    "study-resumed": f"{STUDY} --paper-horizon 30000 --policy slow.py:Slow --closed-loop sm-linear"
    " --closed-loop ucb1",
    "paper": "paper --runs 2 --steps 15000 --policy slow.py:Hoarder --jobs 1 --out paper",
}


def scenario_row(task: RunTask, scale: float) -> tuple[float, float, str]:
    scenario = replace(task.scenario, flows=round(task.scenario.flows * scale))
    task = RunTask(scenario, task.seed, task.policy, task.oracle_share, task.split)
    pilot, expected_s = Pilot([task]), []
    pilot_s = cpu_s(lambda: expected_s.append(RunCosts(pilot).total_cpu_s([task])))
    return expected_s[0], cpu_s(task.execute), f"estimating took {pilot_s:.1f} s"


def command_row(words: str) -> tuple[float, float, str]:
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*NETSEL, *words.split()], check=True, capture_output=True, text=True)
    measured_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s
    number, unit = re.findall(r"Expected CPU time: about ([\d.]+) (\w+)", done.stderr)[0]
    return float(number) * {"s": 1, "min": 60}[unit], measured_s, "whole command"


def main(rows: list[str], scale: float) -> bool:
    Path("slow.py").write_text(SLOW_POLICY)
    for policy in "ucb1", "thompson", "sm-linear":  # Loads ns-3 and the compiled policies.
        netsel.run("two-cell", policy, flows=2)
    ratios = []
    for name in rows:
        expected_s, measured_s, note = (
            command_row(COMMANDS[name])
            if name in COMMANDS
            else scenario_row(SCENARIOS[name], scale)
        )
        ratios.append(expected_s / measured_s)
        times = f"expected {expected_s:5.1f} s, measured {measured_s:5.1f} s"
        print(f"{name:15}{times}, ratio {ratios[-1]:.2f}; {note}", flush=True)
    print(f"Expected over measured: {min(ratios):.2f} to {max(ratios):.2f} (within 0.5 to 2)")
    return 0.5 <= min(ratios) <= max(ratios) <= 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the scenarios' flows")
    every_row = [*SCENARIOS, *COMMANDS]
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(every_row)}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(not main(arguments.rows or every_row, arguments.scale))
