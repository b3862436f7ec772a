"""A recording as arrays: when flows start, what is in reach, and what they got."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netsel_analysis.models.families import KPIS
from netsel_bridge.errors import InputError, unknown_name

OUTCOMES = (*KPIS, "offered_mbps", "jitter_s")


def codes(column: pd.Series, names: Sequence[str]) -> np.ndarray:
    """Each value's position in `names`, and -1 for a missing one."""
    found = pd.Index(names).get_indexer(column)
    unknown = column[(found < 0) & column.notna()]
    if len(unknown):
        raise unknown_name(str(column.name).replace("_", " "), unknown.iloc[0], names)
    return found


def in_recorded_order(flows: pd.DataFrame, networks: Sequence[str]) -> pd.DataFrame:
    """A recording's rows by flow, and within a flow in the order of `networks`."""
    ids, flow = np.unique(flows["flow"].to_numpy(), return_inverse=True)
    cell = flow * len(networks) + codes(flows["network"], networks)
    if not len(flows) or not np.array_equal(np.sort(cell), np.arange(len(ids) * len(networks))):
        raise InputError("a recording has exactly one row per flow and network")
    return flows.iloc[np.argsort(cell)]


@dataclass(frozen=True)
class Schedule:
    """`available` and `signal_db` are [flow, network]; the rest are [flow]."""

    user: np.ndarray
    epoch: np.ndarray
    condition: np.ndarray
    traffic_type: np.ndarray
    time_s: np.ndarray
    available: np.ndarray
    signal_db: np.ndarray

    def __len__(self) -> int:
        return len(self.user)

    def stretched(self, flows: int, rng: np.random.Generator) -> "Schedule":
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
        return Schedule(
            *(self.user[rows], self.epoch[rows], condition, traffic_type, time_s),
            *(self.available[rows], self.signal_db[rows]),
        )


@dataclass(frozen=True)
class Recording:
    """`outcomes` is [flow, network, `OUTCOMES`]. Its loss is NaN where nothing was observed."""

    schedule: Schedule
    outcomes: np.ndarray

    @classmethod
    def from_table(
        cls, flows: pd.DataFrame, networks: Sequence[str], traffic_types: Sequence[str]
    ) -> "Recording":
        flows = in_recorded_order(flows, networks)
        shape = (-1, len(networks))
        first = flows.iloc[:: len(networks)]
        schedule = Schedule(
            first["user"].to_numpy(np.int64),
            first["epoch"].to_numpy(np.int64),
            first["condition"].to_numpy(np.int64),
            codes(first["traffic_type"], traffic_types),
            first["start_s"].to_numpy(float),
            flows["available"].to_numpy(bool).reshape(shape),
            flows["signal_db"].to_numpy(float).reshape(shape),
        )
        outcomes = flows.reindex(columns=OUTCOMES).to_numpy(float)
        return cls(schedule, outcomes.reshape(*shape, len(OUTCOMES)))

    @property
    def observed(self) -> np.ndarray:
        return self.schedule.available & ~np.isnan(self.outcomes[..., KPIS.index("loss_rate")])
