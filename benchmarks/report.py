"""Time `netsel report` on a million flows against simulating 300.

    python benchmarks/report.py

The large run repeats the flows of a real one, with each KPI jittered so that values do not tie.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from netsel.store.results import Result, load, save

FLOWS = 1_000_000


def timed(name: str, *words: object) -> None:
    def cpu_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall_s, before_s = time.perf_counter(), cpu_s()
    command = [sys.executable, "-m", "netsel", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    print(f"{name}: {time.perf_counter() - wall_s:.1f} s, {cpu_s() - before_s:.1f} CPU s")


def enlarged(run: Result) -> Result:
    rng = np.random.default_rng(0)
    flows = run.flows.iloc[np.arange(FLOWS) * len(run.flows) // FLOWS].reset_index(drop=True)
    flows["flow"] = np.arange(FLOWS)
    for kpi in ("throughput_mbps", "delay_s"):
        flows[kpi] *= rng.uniform(0.9, 1.1, FLOWS)
    return Result(run.manifest, {"flows": flows})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        options = ("--policy", "random", "--flows", 300, "--out", small)
        timed("simulating 300 flows of stationary", "run", "stationary", *options)
        save(enlarged(load(small)), large)
        timed(f"a report on {FLOWS:,} flows", "report", large)
        print(f"report.html: {(large / 'report.html').stat().st_size / 1e6:.1f} MB")
