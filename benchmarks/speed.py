"""Whole commands against plain ns-3, side by side. Run nothing else meanwhile.

"Plain" is the same scenario and flows in one process, with ns-3's own defaults for all that
netsel changes for speed, and one run for each policy.

Usage: python benchmarks/speed.py [--flows N] [ROW]...
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import netsel

HERE = Path(__file__).resolve().parent
NETSEL = [sys.executable, "-m", "netsel"]
POLICY = "qrd-adaptive-quadratic"
TWELVE = (
    *("ucb1", "sm-linear", "sm-quadratic", "sm-cubic", "qrd-linear", "qrd-quadratic"),
    *("qrd-adaptive-linear", POLICY, "m-ucb", "kpi-thompson", "random", "wifi-first"),
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # Of the largest process.


def cost(*command: object, environment: dict[str, str] | None = None) -> Cost:
    started_s = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | (environment or {}),
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(
        time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3
    )


def plain_settings(scenario: netsel.Scenario) -> list[str]:
    sampled = ("UePhy::RsrpSinr", "EnbPhy::UeSinr", "EnbPhy::Interference")
    cells = [x.name for x in scenario.networks if x.technology == "lte"]
    return [
        "fast_neighbours=false",
        "sleep_idle_terminals=false",
        *(f"attributes.ns3::Lte{x}SamplePeriod=1" for x in sampled),
        *(f"networks.{cell}.cqi_period_ms=1" for cell in cells),
    ]


def against_plain(name: str, flows: int) -> None:
    run = [
        *NETSEL,
        "run",
        name,
        "--policy",
        POLICY,
        "--flows",
        flows,
        "--overwrite",
        "--no-estimate",
        "--out",
        "run",
    ]
    settings = [f"--set={setting}" for setting in plain_settings(netsel.load_scenario(name))]
    plain = cost(*run, "--no-split", *settings, environment={"GLIBC_TUNABLES": ""})
    ours = cost(*run)
    show(f"{name}, closed loop, wall: plain over ours", plain.wall_s, ours.wall_s, "at least 2.5")
    replay = f"r = netsel.record({name!r}, flows={flows}); [netsel.replay(r, p) for p in {TWELVE}]"
    twelve = cost(sys.executable, "-c", f"import netsel; {replay}")
    show(
        f"{name}, 12 policies, CPU: 12 × plain over ours",
        12 * plain.cpu_s,
        twelve.cpu_s,
        "at least 10",
    )
    oracle = cost(*run, "--oracle")
    show(f"{name}, oracle, CPU: with over without", oracle.cpu_s, ours.cpu_s, "at most 3")
    print(f"{name}, largest process: {ours.peak_mb:.0f} MB (under 1000)")
    subprocess.run(
        [sys.executable, HERE / "python_share.py", name, str(min(flows, 60))], check=True
    )


def first_flow_s(name: str) -> float:
    Path("stamp.py").write_text(
        "import netsel, pathlib, time\n"
        "class Stamp(netsel.Policy):\n"
        "    def choose(self, flow):\n"
        "        pathlib.Path('stamp').write_text(str(time.time()))\n"
        "        return 0\n"
    )
    started_s = time.time()
    cost(*NETSEL, "run", name, "--policy=stamp.py:Stamp", "--flows=1", "--overwrite", "--out=run")
    return float(Path("stamp").read_text()) - started_s


def start_up(_flows: int) -> None:
    def median_s(*command: object) -> float:
        return statistics.median(cost(*command).wall_s for _ in range(5))

    import_s = median_s(sys.executable, "-c", "from ns import ns")
    for name in ("load-shift", "stationary"):
        ours_s = statistics.median(first_flow_s(name) for _ in range(3))
        show(f"{name}, command to first flow over importing ns", ours_s, import_s, "under 1")
    pandas_s = median_s(sys.executable, "-c", "import pandas")
    for word in ("--help", "list"):
        show(f"netsel {word} over importing pandas", median_s(*NETSEL, word), pandas_s, "at most 1")


def scale(flows: int) -> None:
    run = [*NETSEL, "run", "two-cell", "--policy", POLICY, "--overwrite", "--out=run", "--flows"]
    short, long = cost(*run, flows // 3), cost(*run, flows // 3 * 10)
    show("two-cell, ten times the flows, wall", long.wall_s, short.wall_s, "at most 11")
    print(f"largest process: {short.peak_mb:.0f} MB, then {long.peak_mb:.0f} MB (under 1000)")
    sweep = [*NETSEL, "sweep", "two-cell", "--policy", POLICY, "--flows", flows // 10]
    few, many = (cost(*sweep, "--seeds", n, "--out", f"sweep{n}").wall_s for n in (2, 20))
    show("two-cell, ten times the seeds, wall", many, few, "at most 11")


def show(what: str, numerator_s: float, denominator_s: float, target: str) -> None:
    ratio = numerator_s / denominator_s
    print(
        f"{what}: {numerator_s:.2f} s / {denominator_s:.2f} s = {ratio:.2f} ({target})", flush=True
    )


ROWS = {
    "load-shift": lambda flows: against_plain("load-shift", flows),
    "stationary": lambda flows: against_plain("stationary", flows),
    "start-up": start_up,
    "bridge": lambda _: subprocess.run([sys.executable, HERE / "bridge.py"], check=True),
    "scale": scale,
    "report": lambda _: subprocess.run([sys.executable, HERE / "report.py"], check=True),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=300)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(ROWS)}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)
        cost(
            *NETSEL, "run", "two-cell", "--policy", POLICY, "--flows=2", "--out=run"
        )  # Warm caches.
        for row in arguments.rows or ROWS:
            ROWS[row](arguments.flows)
