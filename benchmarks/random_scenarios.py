"""Runs scenarios drawn over every field, and lists those that fail. It exits with 1 if any does."""

import argparse
import runpy
import sys
import time
from pathlib import Path

import netsel

GENERATOR = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/random_scenarios.py"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first scenario's seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--only", choices=["lte", "wifi"], help="draw one kind of network")
    options = parser.parse_args()
    failed, started_s = 0, time.monotonic()
    for seed in range(options.first, options.first + options.count):
        try:
            scenario = GENERATOR["random_scenario"](seed, options.only)
            netsel.run(scenario, **GENERATOR["random_run"](seed, scenario))
        except netsel.NetselError as error:
            failed += 1
            print(f"seed {seed}: {str(error).partition('To repeat')[0].strip()}", flush=True)
    print(f"{failed} of {options.count} scenarios failed, in {time.monotonic() - started_s:.0f} s")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
