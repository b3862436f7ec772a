"""Our Table I beside the published one, and which of its orderings hold."""

from itertools import permutations

import pandas as pd

from netsel_analysis.intervals import estimate, holm

# Table I of Martínez, Vidal and Cabrera-Bean: percent of steps on the best network.
PUBLISHED_PERCENT = {
    "ucb1": {"1": 24.9, "2": 75.5},
    "sm-linear": {"1": 60.9, "2": 53.8},
    "sm-quadratic": {"1": 80.4, "2": 52.0},
    "sm-cubic": {"1": 80.0, "2": 53.7},
    "qrd-linear": {"1": 52.7, "2": 93.8},
    "qrd-quadratic": {"1": 56.4, "2": 96.8},
    "qrd-adaptive-linear": {"1": 64.8, "2": 93.8},
    "qrd-adaptive-quadratic": {"1": 67.0, "2": 98.2},
}

# Published figures that are closer than this order nothing.
_LEAST_GAP_PERCENT = 1.0
_FINDINGS = {1: "holds", 0: "inconclusive", -1: "reversed"}

# The orderings that the paper's text draws conclusions from: (scenario, better, worse).
CLAIMS = {
    ("1", "sm-linear", "ucb1"): "context helps",
    ("1", "sm-quadratic", "sm-linear"): "quadratic beats linear",
    ("1", "sm-quadratic", "qrd-adaptive-quadratic"): "no forgetting is best",
    ("1", "qrd-adaptive-quadratic", "qrd-quadratic"): "adaptive beats fixed",
    ("2", "ucb1", "sm-quadratic"): "UCB1 recovers sooner",
    ("2", "qrd-quadratic", "sm-quadratic"): "forgetting helps",
    ("2", "qrd-quadratic", "qrd-linear"): "quadratic beats linear",
    ("2", "qrd-adaptive-quadratic", "qrd-quadratic"): "adaptive beats fixed",
}


def table_one(runs: pd.DataFrame) -> pd.DataFrame:
    """One row per scenario and policy, with 95% intervals over the runs."""
    rows = []
    for (scenario, policy), own in runs.groupby(["scenario", "policy"], sort=False):
        row = {"scenario": scenario, "policy": policy, "setting": own.setting.iloc[0]}
        row["published_percent"] = PUBLISHED_PERCENT.get(policy, {}).get(scenario, float("nan"))
        for name, values in ("best_percent", 100 * own.best_share), ("regret", own.regret):
            mean = estimate(values)
            row[name] = mean.mean
            row[f"{name}_low"], row[f"{name}_high"] = mean.interval()
        rows.append(row)
    return pd.DataFrame(rows)


def orderings(runs: pd.DataFrame) -> pd.DataFrame:
    """Judge each pair that Table I orders, by paired intervals with Holm's correction."""
    rows = []
    for scenario, own in runs.groupby("scenario", sort=False):
        percent = 100 * own.pivot(index="seed", columns="policy", values="best_share")
        published = {
            name: figures[scenario]
            for name, figures in PUBLISHED_PERCENT.items()
            if name in percent and scenario in figures
        }
        pairs = [
            (better, worse)
            for better, worse in permutations(published, 2)
            if published[better] - published[worse] >= _LEAST_GAP_PERCENT
        ]
        leads = holm([estimate(percent[better] - percent[worse]) for better, worse in pairs])
        rows += [
            {
                "scenario": scenario,
                "better": better,
                "worse": worse,
                "claim": CLAIMS.get((scenario, better, worse), ""),
                "published_lead": round(published[better] - published[worse], 1),
                "lead": lead.estimate.mean,
                "lead_low": lead.low,
                "lead_high": lead.high,
                "finding": _FINDINGS[lead.sign],
            }
            for (better, worse), lead in zip(pairs, leads, strict=True)
        ]
    return pd.DataFrame(rows)
