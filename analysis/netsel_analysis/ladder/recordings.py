"""A recording as arrays: when flows start, what is in reach, and what they got."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from netsel_agent.columns import APPLICATION
from netsel_agent.problem import Problem
from netsel_analysis.models.families import KPIS
from netsel_bridge.errors import InputError, unknown_name

OUTCOMES = (*KPIS, "offered_mbps", "jitter_s")
Outcomes = dict[str, np.ndarray]  # [flow, network], by a name of `OUTCOMES` or `APPLICATION`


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

    `available`, `signal_db`, `load` and `sinr_db` are [flow, network], `position_m` is [flow, 2],
    and the rest are [flow]. None stands for a column that was not recorded.
    """

    user: np.ndarray
    epoch: np.ndarray
    condition: np.ndarray
    traffic_type: np.ndarray
    time_s: np.ndarray
    available: np.ndarray
    signal_db: np.ndarray
    load: np.ndarray | None = None
    sinr_db: np.ndarray | None = None
    position_m: np.ndarray | None = None
    speed_mps: np.ndarray | None = None
    # Of the recorded flow that each stands for, once flows have been left out or repeated.
    flow: np.ndarray | None = None
    start_s: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.user)

    def after(self, flows: int) -> "Contexts":
        return self._take(slice(flows, None))

    def columns(self) -> dict[str, np.ndarray]:
        given = {name: x for name, x in vars(self).items() if x is not None}
        return {"flow": np.arange(len(self)), "start_s": self.time_s} | given

    def _take(self, rows: slice | np.ndarray) -> "Contexts":
        return Contexts(**{name: x[rows] for name, x in self.columns().items()})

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
        return replace(self._take(rows), traffic_type=traffic_type, time_s=time_s)


@dataclass(frozen=True)
class Recording:
    """One seed's flows. Their loss is NaN where nothing was observed."""

    contexts: Contexts
    outcomes: Outcomes

    @classmethod
    def from_table(cls, flows: pd.DataFrame, problem: Problem) -> "Recording":
        return cls.from_ordered(in_recorded_order(flows, problem.network_names), problem)

    @classmethod
    def from_ordered(cls, flows: pd.DataFrame, problem: Problem) -> "Recording":
        """From a table that `in_recorded_order` has returned."""
        n_networks = len(problem.networks)

        def per_network(name: str, dtype: type = float) -> np.ndarray:
            return flows[name].to_numpy(dtype).reshape(-1, n_networks)

        def per_flow(name: str, dtype: type = float) -> np.ndarray:
            return per_network(name, dtype)[:, 0].copy()

        sensed = {name: per_network(name) for name in ("load", "sinr_db") if name in flows}
        if "x_m" in flows:
            sensed["position_m"] = np.column_stack([per_flow("x_m"), per_flow("y_m")])
            sensed["speed_mps"] = per_flow("speed_mps")
        contexts = Contexts(
            per_flow("user", np.int64),
            per_flow("epoch", np.int64),
            per_flow("condition", np.int64),
            codes(flows["traffic_type"].iloc[::n_networks], problem.traffic_types),
            per_flow("start_s"),
            per_network("available", bool),
            per_network("signal_db"),
            **sensed,
        )
        unmeasured = np.full(contexts.available.shape, np.nan)
        outcomes = {x: per_network(x) if x in flows else unmeasured for x in OUTCOMES}
        if not problem.reward.is_mos:  # The MOS reads none of these, and they double the memory.
            outcomes |= {name: per_network(name) for name in APPLICATION if name in flows}
        return cls(contexts, outcomes)

    @cached_property
    def observations(self) -> tuple[np.ndarray, np.ndarray]:
        """A column for each observed outcome: its condition, type and network; its `outcomes`."""
        contexts = self.contexts
        flow, network = np.nonzero(contexts.available & ~np.isnan(self.outcomes["loss_rate"]))
        keys = np.stack([contexts.condition[flow], contexts.traffic_type[flow], network])
        return keys, np.stack([column[flow, network] for column in self.outcomes.values()])

    def typical_cell_flows(self) -> float:
        """How many outcomes share their condition, type and network with the median outcome."""
        keys, _ = self.observations
        _, cell, sizes = np.unique(keys, axis=1, return_inverse=True, return_counts=True)
        return float(np.median(sizes[cell]))
