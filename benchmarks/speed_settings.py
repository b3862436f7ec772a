"""Do the settings that netsel changes for speed change the KPIs?

Records two-cell with and without them on paired seeds, and prints 90% intervals of the
difference. They agree within ±0.05 MOS, and ±5% for delay and throughput.

Usage: python benchmarks/speed_settings.py FOLDER
"""

import sys

import pandas as pd
from scipy import stats
from speed import plain_settings

import netsel
from netsel.experiments.campaign import run_campaign
from netsel.simulate.run import RunTask

SEEDS, FLOWS = range(100, 106), 120
KPIS = ["mos", "delay_s", "throughput_mbps"]

if __name__ == "__main__":
    means = []
    for settings in ([], plain_settings(netsel.load_scenario("two-cell"))):
        scenario = netsel.load_scenario("two-cell", flows=FLOWS, overrides=settings)
        results = run_campaign([RunTask(scenario, seed, None) for seed in SEEDS], sys.argv[1])
        means.append(pd.concat(x.flows.groupby("network")[KPIS].mean() for x in results))
    ours, plain = means
    gaps = ((ours - plain) / plain.assign(mos=1)).groupby("network")
    half_width = stats.t.ppf(0.95, len(SEEDS) - 1) * gaps.sem()
    print(pd.concat({"low": gaps.mean() - half_width, "high": gaps.mean() + half_width}).round(4))
