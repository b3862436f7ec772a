"""What each flow would get on each network."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from netsel_agent.kpi_arrays import check_ranges
from netsel_bridge.errors import InputError

_PER_FLOW = ("traffic_type", "time_s", "user", "flow_id")
_MAY_BE_UNMEASURED = ("offered_mbps", "jitter_s")
_DTYPES = {"traffic_type": np.int64, "user": np.int64, "flow_id": np.int64, "available": np.bool_}


@dataclass(frozen=True)
class OutcomeTable:
    """`traffic_type` (an index into the problem's), `time_s`, `user` and `flow_id` are [flow]; the
    rest are [flow, network]. `delay_s` is NaN where nothing was delivered. A flow's id defaults to
    its row."""

    traffic_type: np.ndarray
    available: np.ndarray
    signal_db: np.ndarray
    throughput_mbps: np.ndarray
    delay_s: np.ndarray
    loss_rate: np.ndarray
    mos: np.ndarray
    offered_mbps: np.ndarray | None = None
    jitter_s: np.ndarray | None = None
    time_s: np.ndarray | None = None
    user: np.ndarray | None = None
    flow_id: np.ndarray | None = None

    def __post_init__(self) -> None:
        shape = np.shape(self.available)
        for name, column in self._columns().items():
            expected = shape[:1] if name in _PER_FLOW else shape
            if len(shape) != 2 or np.shape(column) != expected:
                raise InputError(f"{name} has shape {np.shape(column)} but available has {shape}")
            # Kernels are compiled for one memory layout.
            dtype = _DTYPES.get(name, np.float64)
            object.__setattr__(self, name, np.require(column, dtype, ["C", "A", "W", "E"]))
        check_ranges(self._columns(), _MAY_BE_UNMEASURED, self._place, where=self.available)

    def __len__(self) -> int:
        return len(self.traffic_type)

    def take(self, rows: np.ndarray) -> "OutcomeTable":
        """The table of these flows, which keep their ids."""
        columns = {"flow_id": np.arange(len(self))} | self._columns()
        return OutcomeTable(**{name: column[rows] for name, column in columns.items()})

    def _columns(self) -> dict[str, Any]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def _place(self, index: int) -> str:
        flow, network = divmod(index, self.available.shape[1])
        return f" (flow {flow}, network {network})"
