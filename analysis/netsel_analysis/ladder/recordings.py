"""A recording as arrays: when flows start, what is in reach, and what they got."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netsel_analysis.models.families import KPIS
from netsel_bridge.errors import InputError, unknown_name

OUTCOMES = (*KPIS, "offered_mbps", "jitter_s")
Outcomes = dict[str, np.ndarray]  # [flow, network], by a name of `OUTCOMES`


def codes(column: pd.Series, names: Sequence[str]) -> np.ndarray:
    """Each value's position in `names`, and -1 for a missing one."""
    indices, present = pd.factorize(column)
    positions = {name: position for position, name in enumerate(names)}
    for value in present:
        if value not in positions:
            raise unknown_name(str(column.name).replace("_", " "), value, names)
    return np.array([*(positions[value] for value in present), -1])[indices]


def in_recorded_order(flows: pd.DataFrame, networks: Sequence[str]) -> pd.DataFrame:
    """A recording's rows by flow, and within a flow in the order of `networks`."""
    ids, flow = np.unique(flows["flow"].to_numpy(), return_inverse=True)
    cell = flow * len(networks) + codes(flows["network"], networks)
    every_cell = np.arange(len(ids) * len(networks))
    if len(flows) and np.array_equal(cell, every_cell):
        return flows
    if not len(flows) or not np.array_equal(np.sort(cell), every_cell):
        raise InputError("a recording has exactly one row per flow and network")
    return flows.iloc[np.argsort(cell)]


@dataclass(frozen=True)
class Contexts:
    """What is known of flows before any choice.

    `available` and `signal_db` are [flow, network]; the rest are [flow].
    """

    user: np.ndarray
    epoch: np.ndarray
    condition: np.ndarray
    traffic_type: np.ndarray
    time_s: np.ndarray
    available: np.ndarray
    signal_db: np.ndarray

    def __len__(self) -> int:
        return len(self.user)

    def after(self, flows: int) -> "Contexts":
        return Contexts(*(column[flows:] for column in vars(self).values()))

    def stretched(self, flows: int, rng: np.random.Generator) -> "Contexts":
        """Lengthen every epoch alike, and draw traffic types from those of its condition."""
        position = np.arange(flows) * (len(self) / flows)
        rows = position.astype(np.int64)
        condition = self.condition[rows]
        traffic_type = np.empty(flows, dtype=np.int64)
        for each in np.unique(condition):
            inside = np.flatnonzero(condition == each)
            traffic_type[inside] = rng.choice(
                self.traffic_type[self.condition == each], len(inside)
            )
        time_s = np.interp(position, np.arange(len(self)), self.time_s) * (flows / len(self))
        return Contexts(
            *(self.user[rows], self.epoch[rows], condition, traffic_type, time_s),
            *(self.available[rows], self.signal_db[rows]),
        )


@dataclass(frozen=True)
class Recording:
    """One seed's flows. Their loss is NaN where nothing was observed."""

    contexts: Contexts
    outcomes: Outcomes

    @classmethod
    def from_table(
        cls, flows: pd.DataFrame, networks: Sequence[str], traffic_types: Sequence[str]
    ) -> "Recording":
        return cls.from_ordered(in_recorded_order(flows, networks), len(networks), traffic_types)

    @classmethod
    def from_ordered(
        cls, flows: pd.DataFrame, n_networks: int, traffic_types: Sequence[str]
    ) -> "Recording":
        """From a table that `in_recorded_order` has returned."""
        shape = (-1, n_networks)
        first = flows.iloc[::n_networks]
        contexts = Contexts(
            first["user"].to_numpy(np.int64),
            first["epoch"].to_numpy(np.int64),
            first["condition"].to_numpy(np.int64),
            codes(first["traffic_type"], traffic_types),
            first["start_s"].to_numpy(float),
            flows["available"].to_numpy(bool).reshape(shape),
            flows["signal_db"].to_numpy(float).reshape(shape),
        )
        outcomes = flows.reindex(columns=OUTCOMES)
        return cls(contexts, {x: outcomes[x].to_numpy(float).reshape(shape) for x in OUTCOMES})

    @cached_property
    def observations(self) -> tuple[np.ndarray, np.ndarray]:
        """A column for each observed outcome: its condition, type and network; its `OUTCOMES`."""
        contexts = self.contexts
        flow, network = np.nonzero(contexts.available & ~np.isnan(self.outcomes["loss_rate"]))
        keys = np.stack([contexts.condition[flow], contexts.traffic_type[flow], network])
        return keys, np.stack([self.outcomes[name][flow, network] for name in OUTCOMES])

    def typical_cell_flows(self) -> float:
        """How many outcomes share their condition, type and network with the median outcome."""
        keys, _ = self.observations
        _, cell, sizes = np.unique(keys, axis=1, return_inverse=True, return_counts=True)
        return float(np.median(sizes[cell]))
