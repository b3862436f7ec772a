"""What one run achieved: regret, best-network share, recovery, switches and fairness."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netsel_analysis.intervals import MARGIN_MOS
from netsel_analysis.ladder.recordings import Contexts, codes
from netsel_bridge.errors import InputError

METRICS = (
    "mean_mos",
    "expected_regret",
    "best_share",
    "tie_share",
    "recovery_flows",
    "recovered_share",
    "switch_rate",
    "fairness",
)
TIE_MOS = 0.02
_CURVE_POINTS = 40
_LEAST_RECOVERY_WINDOW = 10
_RECOVERY_WINDOWS_PER_EPOCH = 100


def gaps(means: np.ndarray, available: np.ndarray) -> np.ndarray:
    """How far each mean is below the best available one, for [flow, network].

    Expected regret, wherever netsel gives it, is the gap of the network that was chosen.
    A flow's row is NaN if it has no network, or if an available network's mean is unknown.
    """
    best = np.where(available, means, -np.inf).max(axis=1, keepdims=True)
    return np.where(available, best - means, np.nan)


@dataclass(frozen=True)
class _Change:
    rows: np.ndarray
    stale_regret: float


class Yardstick:
    """Measures choices for some flows against `means[condition, traffic type, network]`."""

    def __init__(self, contexts: Contexts, means: np.ndarray) -> None:
        self._contexts, self._means = contexts, means
        self._gaps = gaps(means[contexts.condition, contexts.traffic_type], contexts.available)

    @cached_property
    def _tie_share(self) -> float:
        judged = ~np.isnan(self._gaps).all(axis=1)
        return _mean((self._gaps[judged] <= TIE_MOS).sum(axis=1) > 1)

    @cached_property
    def _changes(self) -> list[_Change]:
        """Each user's epochs in which the previous epoch's best networks would lose MOS."""
        contexts, changes = self._contexts, []
        for user in np.unique(contexts.user):
            own_rows = np.flatnonzero(contexts.user == user)
            epochs = np.split(own_rows, np.flatnonzero(np.diff(contexts.epoch[own_rows])) + 1)
            for before, rows in pairwise(epochs):
                old_means = self._means[contexts.condition[before[-1]], contexts.traffic_type[rows]]
                usable = contexts.available[rows] & ~np.isnan(old_means)
                old_choices = np.where(usable, old_means, -np.inf).argmax(axis=1)
                stale_regret = _mean(self._gaps[rows, old_choices])
                if stale_regret > MARGIN_MOS and len(rows) >= _LEAST_RECOVERY_WINDOW:
                    changes.append(_Change(rows, stale_regret))
        return changes

    def regret(self, choices: np.ndarray) -> np.ndarray:
        """Each flow's expected regret, NaN where it is undefined."""
        return chosen(self._gaps, choices)

    def metrics(self, regret: np.ndarray) -> dict[str, float]:
        judged = regret[~np.isnan(regret)]
        recoveries = np.array([_recovery(regret, change) for change in self._changes])
        lengths = np.array([len(change.rows) for change in self._changes])
        return {
            "expected_regret": _mean(judged),
            "best_share": _mean(judged <= TIE_MOS),
            "tie_share": self._tie_share,
            "recovery_flows": _mean(recoveries),
            "recovered_share": _mean(recoveries < lengths),
        }


def _recovery(regret: np.ndarray, change: _Change) -> int:
    """Flows before a window whose regret is under half that of keeping the old choices."""
    length = len(change.rows)
    window = max(_LEAST_RECOVERY_WINDOW, length // _RECOVERY_WINDOWS_PER_EPOCH)
    inside = np.nan_to_num(regret[change.rows], nan=change.stale_regret)
    total = np.concatenate([[0.0], np.cumsum(inside)])
    recovered = np.flatnonzero(total[window:] - total[:-window] < window * change.stale_regret / 2)
    return int(recovered[0]) if len(recovered) else length


def chosen(values: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Pick from [flow, network]. A flow with no network (-1) has one value in every column."""
    return values[np.arange(len(choices)), choices]


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def jain_index(values: ArrayLike) -> float:
    """Jain's fairness index: 1 when all n values are equal, 1/n when one has everything."""
    shares = np.asarray(values, dtype=float)
    return float(shares.sum() ** 2 / (len(shares) * np.square(shares).sum()))


def user_metrics(user: np.ndarray, choices: np.ndarray, mos: np.ndarray) -> dict[str, float]:
    """Mean MOS, the share of flows that switch network, and fairness between users' mean MOS."""
    flows = np.bincount(user)
    means = np.bincount(user, mos)[flows > 0] / flows[flows > 0]
    served = np.flatnonzero(choices >= 0)
    if len(means) > 1:
        served = served[np.argsort(user[served], kind="stable")]
    switched = np.diff(choices[served])[np.diff(user[served]) == 0] != 0
    return {
        "mean_mos": float(mos.mean()),
        "switch_rate": _mean(switched),
        "fairness": jain_index(means) if len(means) > 1 else math.nan,
    }


def run_metrics(
    user: np.ndarray, choices: np.ndarray, mos: np.ndarray, yardstick: Yardstick | None
) -> dict[str, Any]:
    """`METRICS` and, where regret is defined, the `curve` [flows so far, cumulative regret]."""
    metrics = user_metrics(user, choices, mos)
    if yardstick is None or np.isnan(regret := yardstick.regret(choices)).all():
        return metrics
    flows = np.ceil(np.arange(1, _CURVE_POINTS + 1) * len(regret) / _CURVE_POINTS).astype(int)
    curve = np.stack([flows, np.nancumsum(regret)[flows - 1]])
    return metrics | yardstick.metrics(regret) | {"curve": curve}


def user_summary(flows: pd.DataFrame) -> pd.DataFrame:
    """Give flows, mean MOS and switch rate for each user of a run.

    A switch is a flow on another network than that user's previous flow. `jain_index` of the
    `mean_mos` column is the run's fairness.
    """
    rows = []
    for user, own in flows.sort_values("flow").groupby("user"):
        choices = pd.factorize(own["network"])[0]
        metrics = user_metrics(np.zeros(len(own), int), choices, own["mos"].to_numpy(float))
        rows.append([user, len(own), metrics["mean_mos"], metrics["switch_rate"]])
    return pd.DataFrame(rows, columns=["user", "flows", "mean_mos", "switch_rate"])


def network_means(recordings: pd.DataFrame) -> pd.DataFrame:
    """Give the mean MOS per condition, traffic type and available network."""
    reached = recordings[recordings["available"]]
    cells = reached.groupby(["condition", "traffic_type", "network"], observed=True)["mos"]
    return cells.agg(flows="count", mean_mos="mean").reset_index()


def expected_regret(flows: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """Give each flow of a run its regret against the network with the best mean MOS.

    Means are per condition and traffic type, from `recordings`: the concatenated recordings of
    *other* seeds. `best` marks a choice within 0.02 MOS of the best. Flows with no network, or
    whose means are unknown, are left out.
    """
    keys = ["condition", "traffic_type"]
    means = network_means(recordings).pivot(index=keys, columns="network", values="mean_mos")
    own_means = means.reindex(pd.MultiIndex.from_frame(flows[keys])).to_numpy(float)
    choices = codes(flows["network"], list(means.columns))
    regret = np.where(choices < 0, np.nan, chosen(gaps(own_means, own_means > 0), choices))
    table = flows[["flow", "epoch", "traffic_type", "network"]]
    return table.assign(expected_regret=regret, best=regret <= TIE_MOS)[~np.isnan(regret)]


def hindsight_regret(flows: pd.DataFrame, counterfactuals: pd.DataFrame) -> pd.DataFrame:
    """Give each flow that the oracle tried its regret against the best outcome for that flow.

    This includes luck, so it is not comparable with expected regret.
    """
    best_mos = counterfactuals.groupby("flow")["mos"].max().rename("best_mos")
    if not best_mos.index.isin(flows["flow"]).all():
        raise InputError("the counterfactuals are not this run's: they have other flows")
    table = flows[["flow", "epoch", "traffic_type", "network", "mos"]]
    table = table.join(best_mos, on="flow", how="inner")
    return table.assign(hindsight_regret=table["best_mos"] - table["mos"])
