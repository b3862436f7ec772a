"""Paired look-ups in a study's `scores` table, and its averages over seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netsel_analysis.intervals import MARGIN_MOS, Estimate, estimate
from netsel_analysis.ladder.levels import HORIZONS, LEVELS
from netsel_analysis.ladder.metrics import METRICS, reward_column


def margin_of(table: pd.DataFrame, margin: float | None = None) -> float:
    """The smallest lead that matters. A study's tables have it, unless the reward is the MOS."""
    if margin is not None:
        return margin
    return float(table["margin"].min()) if "margin" in table and len(table) else MARGIN_MOS


@dataclass(frozen=True)
class PerSeed:
    """One value per seed. A difference keeps the seeds that both sides have."""

    values: dict[int, float]
    pooled: int = 1

    def __sub__(self, other: "PerSeed") -> "PerSeed":
        shared = sorted(self.values.keys() & other.values.keys())
        differences = {seed: self.values[seed] - other.values[seed] for seed in shared}
        return PerSeed(differences, max(self.pooled, other.pooled))

    def estimate(self) -> Estimate:
        return estimate(list(self.values.values()), self.pooled)


class ScoreLookup:
    """One metric of each policy per seed, by horizon, level and settings. By default the reward."""

    def __init__(self, scores: pd.DataFrame, metric: str | None = None) -> None:
        metric = metric or reward_column(scores)
        self._runs: dict[tuple[str, str, str, str], PerSeed] = {}
        columns = ["horizon", "level", "policy", "settings", "seed", "pooled", metric]
        rows = zip(*(scores[column].tolist() for column in columns), strict=True)
        for horizon, level, policy, settings, seed, pooled, value in rows:
            key = (horizon, level, policy, settings)
            self._runs.setdefault(key, PerSeed({}, pooled)).values[seed] = value

    def of(self, horizon: str, level: str, policy: str, settings: str = "retuned") -> PerSeed:
        return self._runs.get((horizon, level, policy, settings), PerSeed({}))

    def lead(self, horizon: str, level: str, first: str, second: str) -> PerSeed:
        """How far `first` is ahead of `second`, both tuned for that level."""
        return self.of(horizon, level, first) - self.of(horizon, level, second)

    def horizons(self) -> list[str]:
        return [name for name in HORIZONS if any(key[0] == name for key in self._runs)]

    def levels(self, horizon: str) -> list[str]:
        return [name for name in LEVELS if self.policies(horizon, name)]

    def policies(self, horizon: str, level: str) -> list[str]:
        return list(dict.fromkeys(key[2] for key in self._runs if key[:2] == (horizon, level)))


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Average each metric over seeds, per horizon, level, settings and policy.

    `low` and `high` are the 95% interval of the mean reward. Compare two policies by their paired
    difference (`contrast_levels`), not by whether these intervals overlap.
    """
    keys = ["horizon", "level", "settings", "policy"]
    table = (
        scores.groupby(keys, sort=False)[[x for x in METRICS if x in scores]].mean().reset_index()
    )
    lookup = ScoreLookup(scores)
    estimates = [
        lookup.of(row.horizon, row.level, row.policy, row.settings).estimate()
        for row in table.itertuples()
    ]
    table.insert(4, "seeds", [each.seeds for each in estimates])
    table.insert(6, "low", [each.interval()[0] for each in estimates])
    table.insert(7, "high", [each.interval()[1] for each in estimates])
    return table


def regret_curves(scores: pd.DataFrame) -> pd.DataFrame:
    """Average the `curve` of the retuned scores over seeds, with a 95% interval at each point."""
    keys, values = ["horizon", "level", "policy"], ["regret", "low", "high"]
    known = scores[(scores["settings"] == "retuned") & scores["curve"].notna()]
    rows = []
    for (*key, pooled), curves in known.groupby([*keys, "pooled"], sort=False)["curve"]:
        for flows, totals in np.transpose(list(curves), (2, 1, 0)):
            total = estimate(totals, int(pooled))
            rows.append([*key, round(flows.mean()), total.mean, *total.interval()])
    table = pd.DataFrame(rows, columns=[*keys, "flows", *values])
    return table.astype(dict.fromkeys(values, "float32"))


def by_level(
    scores: pd.DataFrame,
    metric: str | None = None,
    horizon: str = "scenario",
    settings: str = "retuned",
) -> pd.DataFrame:
    """Tabulate a metric's mean, by default the reward's: a row per policy, a column per level."""
    rows = scores[(scores["horizon"] == horizon) & (scores["settings"] == settings)]
    table = rows.groupby(["policy", "level"])[metric or reward_column(scores)].mean().unstack()
    levels = [level for level in LEVELS if level in table]
    table = table.reindex(index=rows["policy"].unique(), columns=levels)
    return table.rename_axis(index="policy", columns=None).reset_index()
