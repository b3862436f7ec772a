"""The columns of many outcomes, of which the costly ones are worked out only on demand."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from netsel_agent.implied import implied_columns
from netsel_agent.mos import round_mos
from netsel_agent.problem import Problem
from netsel_agent.qoe import qoe
from netsel_agent.scoring import score_rows
from netsel_bridge.errors import InputError
from netsel_bridge.ranges import WORST_MOS
from netsel_bridge.traffic_types import TrafficType

_KPIS = ("throughput_mbps", "delay_s", "loss_rate")
PER_NETWORK_CONTEXT = ("signal_db", "load", "sinr_db")
PER_FLOW_CONTEXT = ("x_m", "y_m", "speed_mps")
CONTEXT = (*PER_NETWORK_CONTEXT, *PER_FLOW_CONTEXT)
APPLICATION = (
    *("duration_s", "delay_p95_s", "late_share", "late_packet_share"),
    *("completion_s", "stall_s", "data_mb"),
)
MEASURED = ("offered_mbps", *_KPIS, "jitter_s", *APPLICATION)
SCORES = ("mos", "mos_unrounded", "qoe")


class Columns(dict[str, Any]):
    """Arrays that broadcast to the shape of the KPIs, named as in a table of flows.

    `traffic_type` and `network` index the problem's, and a network of -1 stands for none. If the
    outcomes are `modelled`, what the application saw follows from the three KPIs, and any other
    column that is not given is unknown. `origin` follows a flow's name in an error message.
    """

    def __init__(
        self, problem: Problem, given: Mapping[str, Any], modelled: bool = False, origin: str = ""
    ) -> None:
        super().__init__(given)
        self.problem, self.origin, self._modelled = problem, origin, modelled
        self.shape = self["delay_s"].shape
        self._shown: list[str] = []

    def __missing__(self, name: str) -> Any:
        if name == "mos":
            rounds = self.problem.mos_table.rounded
            self[name] = round_mos(self["mos_unrounded"]) if rounds else self["mos_unrounded"]
        elif name == "mos_unrounded":
            table = replace(self.problem.mos_table, rounded=False)
            keys = (self[key] for key in ("traffic_type", "network", *_KPIS))
            self[name] = score_rows(replace(self.problem, mos_table=table), *keys)
        elif name == "qoe":
            self[name] = self._qoe()
        elif not self._modelled:
            raise InputError(
                f"the reward needs the column {name}, which this recording lacks; record it again"
            )
        elif name in APPLICATION:
            self.update(self._implied())
        else:
            self[name] = np.broadcast_to(np.nan, self.shape)
        return self[name]

    def flat(self, name: str) -> np.ndarray:
        return np.broadcast_to(self[name], self.shape).ravel()

    def shown(self, name: str) -> np.ndarray:
        """A flat column for a user's function, which `nulls` then counts as read."""
        self._shown.append(name)
        return self.flat(name)

    def nulls(self, cell: int) -> list[str]:
        """The columns that a function has read, and that are null at a flat index."""
        return [name for name in dict.fromkeys(self._shown) if np.isnan(self.flat(name)[cell])]

    def describe(self, cell: int) -> str:
        """Name the flow at a flat index."""
        flow, kind, network = (self.flat(x)[cell] for x in ("flow", "traffic_type", "network"))
        names = self.problem.traffic_types[kind], self.problem.network_names[network]
        return f"flow {flow} ({' on '.join(names)}){self.origin}"

    def _qoe(self) -> np.ndarray:
        scores = np.where(self.flat("network") < 0, WORST_MOS, np.nan)
        measured = {name: self.flat(name) for name in MEASURED}
        for traffic, cells in self._by_type():
            seen = {name: x[cells] for name, x in measured.items()}
            scores[cells] = qoe(traffic, seen, self._modelled)
        return scores.reshape(self.shape)

    def _implied(self) -> dict[str, np.ndarray]:
        columns = {name: np.full(self.shape, np.nan) for name in APPLICATION}
        for traffic, cells in self._by_type():
            kpis = (self[name].take(cells) for name in _KPIS)
            for name, values in implied_columns(traffic, *kpis).items():
                columns[name].put(cells, values)
        return columns

    def _by_type(self) -> Iterator[tuple[TrafficType, np.ndarray]]:
        """The flat indices of each type's flows that have a network."""
        types = np.where(self.flat("network") < 0, -1, self.flat("traffic_type"))
        for index, name in enumerate(self.problem.traffic_types):
            cells = np.flatnonzero(types == index)
            if len(cells) and (traffic := self.problem.traffic_of(name)):
                yield traffic, cells
