"""Plays a policy against a table of what each flow would get on each network."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import repeat
from typing import Any

import numpy as np

from netsel_agent.policies.per_type import PerType
from netsel_agent.policy import Policy, checked_choice
from netsel_agent.problem import BEST_MOS, MAX_KPI, WORST_MOS, Flow, Outcome, Problem
from netsel_bridge.errors import InputError

NO_NETWORK = -1
_ROWS_AT_ONCE = 4096
_PER_FLOW = ("traffic_type", "time_s", "user", "flow_id")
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
        self._check_values()

    def __len__(self) -> int:
        return len(self.traffic_type)

    def take(self, rows: np.ndarray) -> "OutcomeTable":
        """The table of these flows, which keep their ids."""
        columns = {"flow_id": np.arange(len(self))} | self._columns()
        return OutcomeTable(**{name: column[rows] for name, column in columns.items()})

    def _columns(self) -> dict[str, Any]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def _check_values(self) -> None:
        silent = np.isnan(self.delay_s) & (self.loss_rate == 1)
        valid = {
            "throughput_mbps": (self.throughput_mbps >= 0) & (self.throughput_mbps <= MAX_KPI),
            "delay_s": (self.delay_s >= 0) & (self.delay_s <= MAX_KPI) | silent,
            "loss_rate": (self.loss_rate >= 0) & (self.loss_rate <= 1),
            "mos": (self.mos >= WORST_MOS) & (self.mos <= BEST_MOS),
        }
        for name in "offered_mbps", "jitter_s":
            if (column := getattr(self, name)) is not None:
                valid[name] = ~((column < 0) | (column > MAX_KPI))  # NaN is not measured
        for name, is_valid in valid.items():
            invalid = self.available & ~is_valid
            if invalid.any():
                flow, network = np.argwhere(invalid)[0]
                value = getattr(self, name)[flow, network]
                raise InputError(f"flow {flow}, network {network}: {name} cannot be {value}")


def play(policy: Policy, table: OutcomeTable) -> np.ndarray:
    """Choose and update once per flow, and return the choices (-1 where none is available)."""
    problem = policy.problem
    if table.available.shape[1] != len(problem.networks):
        raise InputError(
            f"the table has {table.available.shape[1]} networks, the policy {len(problem.networks)}"
        )
    if np.any((table.traffic_type < 0) | (table.traffic_type >= len(problem.traffic_types))):
        raise InputError(f"traffic_type must index {', '.join(problem.traffic_types)}")
    choices = np.full(len(table), NO_NETWORK, dtype=np.int64)
    _play_rows(policy, table, problem, np.flatnonzero(table.available.any(axis=1)), choices)
    return choices


def _play_rows(
    policy: Policy, table: OutcomeTable, problem: Problem, rows: np.ndarray, choices: np.ndarray
) -> None:
    if type(policy) is PerType:
        # The copies share nothing, so each can play its own flows in one go.
        for traffic_type, copy in enumerate(policy.copies.values()):
            own_rows = rows[table.traffic_type[rows] == traffic_type]
            _play_rows(copy, table, problem, own_rows, choices)
    elif play_rows := getattr(policy, "play_rows", None):
        play_rows(table, rows, choices)
    else:
        for row, flow in zip(rows.tolist(), _flows(table, problem, rows), strict=True):
            network = checked_choice(problem, flow, policy.choose(flow))
            choices[row] = network
            policy.update(flow, network, outcome_at(table, row, network))


def flows_of(table: OutcomeTable, problem: Problem) -> Iterator[Flow]:
    """The flows that have a network."""
    return _flows(table, problem, np.flatnonzero(table.available.any(axis=1)))


def _flows(table: OutcomeTable, problem: Problem, rows: np.ndarray) -> Iterator[Flow]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[start : start + _ROWS_AT_ONCE]
        yield from map(
            Flow,
            (chunk if table.flow_id is None else table.flow_id[chunk]).tolist(),
            map(problem.traffic_types.__getitem__, table.traffic_type[chunk].tolist()),
            repeat(0) if table.user is None else table.user[chunk].tolist(),
            repeat(0.0) if table.time_s is None else table.time_s[chunk].tolist(),
            map(tuple, table.available[chunk].tolist()),
            map(tuple, table.signal_db[chunk].tolist()),
        )


def outcome_at(table: OutcomeTable, row: int, network: int) -> Outcome:
    """What the flow in `row` gets on `network`."""
    return Outcome(
        table.throughput_mbps.item(row, network),
        _measured(table.delay_s, row, network),
        table.loss_rate.item(row, network),
        table.mos.item(row, network),
        _measured(table.jitter_s, row, network),
        _measured(table.offered_mbps, row, network),
    )


def _measured(column: np.ndarray | None, row: int, network: int) -> float | None:
    if column is None:
        return None
    value = column.item(row, network)
    return value if value == value else None
