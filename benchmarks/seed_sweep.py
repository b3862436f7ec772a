"""Runs every shipped scenario, shortened, on 20 seeds, and lists the runs that fail.

Usage: python benchmarks/seed_sweep.py FOLDER
"""

import sys

import netsel
from netsel.experiments.campaign import run_campaign
from netsel.simulate.run import RunTask
from netsel.workers.task import Failure
from netsel_agent.registry import parse_policy

SHORTENED = {
    "two-cell": (12, []),
    "stationary": (12, []),
    "load-shift": (12, []),
    "commute": (10, ["users.0.speed_mps=5.6"]),  # Four times as fast, so that one whole lap fits.
    "crowd": (3, []),
}

if __name__ == "__main__":
    specs = [
        RunTask(
            netsel.load_scenario(name, flows=flows, overrides=overrides),
            seed,
            parse_policy("random"),
        )
        for name, (flows, overrides) in SHORTENED.items()
        for seed in range(20)
    ]
    failures = [x for x in run_campaign(specs, sys.argv[1]) if isinstance(x, Failure)]
    for failure in failures:
        print(failure.message)
    print(f"{len(failures)} of {len(specs)} runs failed")
    sys.exit(bool(failures))
