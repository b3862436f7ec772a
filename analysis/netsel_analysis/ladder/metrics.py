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
from netsel_analysis.ladder.switching import Switching
from netsel_bridge.errors import InputError

METRICS = (
    "mean_reward",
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


def reward_column(table: pd.DataFrame) -> str:
    """The reward's column, in a table of flows or of means. Without one, the MOS is the reward."""
    return next(name for name in ("reward", "mean_reward", "mos", "mean_mos") if name in table)


def reward_name(table: pd.DataFrame) -> str:
    """What to call the reward of such a table: "MOS" if it is the MOS, or else "reward"."""
    column = reward_column(table)
    return "MOS" if table[column].equals(table[column.replace("reward", "mos")]) else "reward"


def gaps(means: np.ndarray, available: np.ndarray) -> np.ndarray:
    """How far each mean is below the best available one, for [flow, network].

    Expected regret, wherever netsel gives it, is the gap of the network that was chosen.
    A flow's row is NaN if it has no network, or if an available network's mean is unknown.
    """
    best = np.where(available, means, -np.inf).max(axis=1, keepdims=True)
    return best - np.where(available, means, np.nan)


@dataclass(frozen=True)
class _Change:
    rows: np.ndarray
    stale_regret: float


class Yardstick:
    """Measures choices for some flows against `means[condition, traffic type, network]`.

    `switched_means` are those after a switch, if they differ. Ties and margins, which are stated
    in MOS, are multiplied by `mos_point`.
    """

    def __init__(
        self,
        contexts: Contexts,
        means: np.ndarray,
        switched_means: np.ndarray | None = None,
        mos_point: float = 1.0,
    ) -> None:
        self._contexts, self._means = contexts, means
        self._tie, self._margin = TIE_MOS * mos_point, MARGIN_MOS * mos_point
        cells = contexts.condition, contexts.traffic_type
        self._gaps = gaps(means[cells], contexts.available)
        self._switching = None
        if switched_means is not None:
            own_means = means[cells], switched_means[cells]
            self._switching = Switching(contexts.user, contexts.available, *own_means)

    @cached_property
    def _tie_share(self) -> float:
        judged = ~np.isnan(self._gaps).all(axis=1)
        return _mean((self._gaps[judged] <= self._tie).sum(axis=1) > 1)

    @cached_property
    def _changes(self) -> list[_Change]:
        """Each user's epochs in which the previous epoch's best networks would lose reward."""
        contexts, changes = self._contexts, []
        for user in np.unique(contexts.user):
            own_rows = np.flatnonzero(contexts.user == user)
            epochs = np.split(own_rows, np.flatnonzero(np.diff(contexts.epoch[own_rows])) + 1)
            for before, rows in pairwise(epochs):
                old_means = self._means[contexts.condition[before[-1]], contexts.traffic_type[rows]]
                usable = contexts.available[rows] & ~np.isnan(old_means)
                old_choices = np.where(usable, old_means, -np.inf).argmax(axis=1)
                stale_regret = _mean(self._gaps[rows, old_choices])
                if stale_regret > self._margin and len(rows) >= _LEAST_RECOVERY_WINDOW:
                    changes.append(_Change(rows, stale_regret))
        return changes

    def regret(self, choices: np.ndarray) -> np.ndarray:
        """Each flow's expected regret, NaN where it is undefined."""
        if self._switching is None:
            return chosen(self._gaps, choices)
        return chosen(gaps(self._switching.worth(choices), self._contexts.available), choices)

    def metrics(self, regret: np.ndarray) -> dict[str, float]:
        judged = regret[~np.isnan(regret)]
        recoveries = np.array([_recovery(regret, change) for change in self._changes])
        lengths = np.array([len(change.rows) for change in self._changes])
        return {
            "expected_regret": _mean(judged),
            "best_share": _mean(judged <= self._tie),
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
    user: np.ndarray,
    choices: np.ndarray,
    mos: np.ndarray,
    reward: np.ndarray,
    yardstick: Yardstick | None,
) -> dict[str, Any]:
    """`METRICS` and, where regret is defined, the `curve` [flows so far, cumulative regret]."""
    metrics = user_metrics(user, choices, mos) | {"mean_reward": float(reward.mean())}
    if yardstick is None or np.isnan(regret := yardstick.regret(choices)).all():
        return metrics
    flows = np.ceil(np.arange(1, _CURVE_POINTS + 1) * len(regret) / _CURVE_POINTS).astype(int)
    curve = np.stack([flows, np.nancumsum(regret)[flows - 1]])
    return metrics | yardstick.metrics(regret) | {"curve": curve}


def user_summary(flows: pd.DataFrame) -> pd.DataFrame:
    """Give flows, mean MOS and switch rate for each user of a run, and any other reward's mean.

    A switch is a flow on another network than that user's previous flow. `jain_index` of the
    `mean_mos` column is the run's fairness.
    """
    rows = []
    for user, own in flows.sort_values("flow").groupby("user"):
        choices = pd.factorize(own["network"])[0]
        metrics = user_metrics(np.zeros(len(own), int), choices, own["mos"].to_numpy(float))
        rows.append([user, len(own), metrics["mean_mos"], metrics["switch_rate"]])
    users = pd.DataFrame(rows, columns=["user", "flows", "mean_mos", "switch_rate"])
    return users.join(mean_reward(flows, "user"), on="user")


def mean_reward(flows: pd.DataFrame, keys: str | list[str]) -> pd.DataFrame:
    """By `keys`, the column `mean_reward`, or no column if the reward is the MOS."""
    means = flows.groupby(keys, observed=True).agg(mean_reward=(reward_column(flows), "mean"))
    return means[[]] if reward_name(flows) == "MOS" else means


def network_means(recordings: pd.DataFrame) -> pd.DataFrame:
    """Give the mean MOS, and any other reward's mean, per condition, type and available network."""
    reached, keys = recordings[recordings["available"]], ["condition", "traffic_type", "network"]
    means = reached.groupby(keys, observed=True)["mos"].agg(flows="count", mean_mos="mean")
    return means.join(mean_reward(reached, keys)).reset_index()


def expected_regret(
    flows: pd.DataFrame, recordings: pd.DataFrame, switch_cost: float = 0.0
) -> pd.DataFrame:
    """Give each flow of a run its regret against the network with the best mean reward.

    Means are per condition and traffic type, from `recordings`: the concatenated recordings of
    *other* seeds. `best` marks a choice within 0.02 of the best. Flows with no network, or whose
    means are unknown, are left out. A recording has no switches, so give their `switch_cost`.
    """
    keys, means = ["condition", "traffic_type"], network_means(recordings)
    means = means.pivot(index=keys, columns="network", values=reward_column(means))
    worth = means.reindex(pd.MultiIndex.from_frame(flows[keys])).to_numpy(float, copy=True)
    choices, available = codes(flows["network"], list(means.columns)), ~np.isnan(worth)
    if switch_cost:
        order = np.argsort(flows["flow"].to_numpy())
        user, reached = (
            flows["user"].to_numpy()[order],
            (available & (choices >= 0)[:, None])[order],
        )
        switching = Switching(user, reached, worth[order], worth[order] - switch_cost)
        worth[order], available[order] = switching.worth(choices[order]), reached
    regret = np.where(choices < 0, np.nan, chosen(gaps(worth, available), choices))
    table = flows[["flow", "epoch", "traffic_type", "network"]]
    return table.assign(expected_regret=regret, best=regret <= TIE_MOS)[~np.isnan(regret)]


def hindsight_regret(flows: pd.DataFrame, counterfactuals: pd.DataFrame) -> pd.DataFrame:
    """Give each flow that the oracle tried its regret against the best reward for that flow.

    This includes luck, so it is not comparable with expected regret.
    """
    reward = reward_column(flows)
    scores = list(dict.fromkeys(["mos", reward]))
    # Out of reach, a network has a reward that a real flow may fall short of.
    reached = counterfactuals["available"]
    offered = counterfactuals[reached | ~reached.groupby(counterfactuals["flow"]).transform("any")]
    best = offered.groupby("flow")[scores].max().add_prefix("best_")
    if not best.index.isin(flows["flow"]).all():
        raise InputError("the counterfactuals are not this run's: they have other flows")
    table = flows[["flow", "epoch", "traffic_type", "network", *scores]]
    table = table.join(best, on="flow", how="inner")
    return table.assign(hindsight_regret=table[f"best_{reward}"] - table[reward])
