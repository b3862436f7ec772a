"""What each flow would get on each network."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from netsel_agent.kpi_arrays import check_ranges
from netsel_bridge.errors import InputError

NO_NETWORK = -1
_PER_FLOW = ("traffic_type", "time_s", "user", "flow_id", "speed_mps")
_MAY_BE_UNMEASURED = ("offered_mbps", "jitter_s")
_DTYPES = {"traffic_type": np.int64, "user": np.int64, "flow_id": np.int64, "available": np.bool_}


def previous_networks(user: np.ndarray | None, choices: np.ndarray) -> np.ndarray:
    """For each flow that has a network, that of its user's last such flow. Otherwise -1."""
    served, previous = np.flatnonzero(choices >= 0), np.full_like(choices, NO_NETWORK)
    follows: Any = slice(None)
    if user is not None and user.any():
        served = served[np.argsort(user[served], kind="stable")]
        follows = np.diff(user[served]) == 0
    previous[served[1:][follows]] = choices[served[:-1][follows]]
    return previous


def is_switch(previous: Any, network: Any) -> Any:
    """For numbers or arrays. A user's first flow is no switch."""
    return (previous != NO_NETWORK) & (previous != network)


@dataclass(frozen=True)
class OutcomeTable:
    """`traffic_type` (an index into the problem's), `time_s`, `user`, `flow_id` and `speed_mps` are
    [flow], `position_m` is [flow, 2], and the rest are [flow, network].

    `delay_s` is NaN where nothing was delivered. A flow's id defaults to its row, and its `reward`
    to its `mos`. If there is a `switched_reward`, a flow gets that after a switch.
    """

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
    load: np.ndarray | None = None
    sinr_db: np.ndarray | None = None
    position_m: np.ndarray | None = None
    speed_mps: np.ndarray | None = None
    reward: np.ndarray | None = None
    switched_reward: np.ndarray | None = None

    def __post_init__(self) -> None:
        shape = np.shape(self.available)
        for name, column in self._columns().items():
            expected = shape[:1] if name in _PER_FLOW else shape
            if name == "position_m":
                expected = (*shape[:1], 2)
            if len(shape) != 2 or np.shape(column) != expected:
                raise InputError(f"{name} has shape {np.shape(column)} but available has {shape}")
            # Kernels are compiled for one memory layout.
            dtype = _DTYPES.get(name, np.float64)
            object.__setattr__(self, name, np.require(column, dtype, ["C", "A", "W", "E"]))
        check_ranges(self._columns(), _MAY_BE_UNMEASURED, self._place, where=self.available)

    def __len__(self) -> int:
        return len(self.traffic_type)

    @property
    def rewards(self) -> tuple[np.ndarray, np.ndarray]:
        """Without a switch, and after one."""
        plain = self.mos if self.reward is None else self.reward
        return plain, plain if self.switched_reward is None else self.switched_reward

    def rewards_for(self, choices: np.ndarray) -> np.ndarray:
        """What each flow gets from the choices of a whole run."""
        cells = np.arange(len(choices)), choices
        if self.switched_reward is None:
            return self.rewards[0][cells]
        switched = is_switch(previous_networks(self.user, choices), choices)
        return np.where(switched, self.switched_reward[cells], self.rewards[0][cells])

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
