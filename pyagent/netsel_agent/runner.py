"""Plays a policy against a table of what each flow would get on each network."""

from collections.abc import Callable, Iterator
from itertools import repeat
from math import nan
from typing import Any

import numpy as np

from netsel_agent.outcome_table import NO_NETWORK, OutcomeTable, is_switch
from netsel_agent.policies.per_type import PerType
from netsel_agent.policy import Policy, checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_bridge.errors import InputError

_ROWS_AT_ONCE = 4096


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
    if type(policy) is PerType and table.switched_reward is None:
        # Only switches link the copies, so each can play its own flows in one go.
        for traffic_type, copy in enumerate(policy.copies.values()):
            own_rows = rows[table.traffic_type[rows] == traffic_type]
            _play_rows(copy, table, problem, own_rows, choices)
    elif play_rows := getattr(policy, "play_rows", None):
        play_rows(table, rows, choices)
    else:
        outcome_at, chosen = outcome_reader(table), choices.data
        switches_count, switched = table.switched_reward is not None, False
        previous: dict[int, int] = {}
        for row, flow in zip(rows.data, _flows(table, problem, rows), strict=True):
            chosen[row] = network = checked_choice(problem, flow, policy.choose(flow))
            if switches_count:
                switched = is_switch(previous.get(flow.user, NO_NETWORK), network)
                previous[flow.user] = network
            policy.update(flow, network, outcome_at(row, network, switched))


def flows_of(table: OutcomeTable, problem: Problem) -> Iterator[Flow]:
    """The flows that have a network."""
    return _flows(table, problem, np.flatnonzero(table.available.any(axis=1)))


def _flows(table: OutcomeTable, problem: Problem, rows: np.ndarray) -> Iterator[Flow]:
    unknown = (nan,) * table.available.shape[1]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[start : start + _ROWS_AT_ONCE]
        yield from map(
            Flow,
            (chunk if table.flow_id is None else table.flow_id[chunk]).tolist(),
            map(problem.traffic_types.__getitem__, table.traffic_type[chunk].tolist()),
            repeat(0) if table.user is None else table.user[chunk].tolist(),
            repeat(0.0) if table.time_s is None else table.time_s[chunk].tolist(),
            *(
                _tuples(column, chunk, unknown)
                for column in (table.available, table.signal_db, table.load, table.sinr_db)
            ),
            _tuples(table.position_m, chunk, (nan, nan)),
            repeat(nan) if table.speed_mps is None else table.speed_mps[chunk].tolist(),
        )


def _tuples(column: np.ndarray | None, rows: np.ndarray, unknown: tuple) -> Iterator[Any]:
    # By column, as a list for each row would keep the garbage collector busy.
    return repeat(unknown) if column is None else zip(*column[rows].T.tolist(), strict=True)


def outcome_reader(table: OutcomeTable) -> Callable[..., Outcome]:
    """A function that gives what the flow in a row gets on a network, with or without a switch."""
    n_networks = table.available.shape[1]
    unmeasured = np.broadcast_to(np.nan, table.available.size)
    # A flat memoryview gives Python floats several times as fast as an array does.
    throughputs, delays, losses, scores, jitters, offers = (
        (unmeasured if column is None else column.ravel()).data
        for column in (
            *(table.throughput_mbps, table.delay_s, table.loss_rate),
            *(table.mos, table.jitter_s, table.offered_mbps),
        )
    )

    rewards = [column.ravel().data for column in table.rewards]

    def outcome_at(row: int, network: int, switched: bool = False) -> Outcome:
        cell = row * n_networks + network
        delay_s, jitter_s, offered_mbps = delays[cell], jitters[cell], offers[cell]
        return Outcome(
            throughputs[cell],
            delay_s if delay_s == delay_s else None,
            losses[cell],
            scores[cell],
            jitter_s if jitter_s == jitter_s else None,
            offered_mbps if offered_mbps == offered_mbps else None,
            rewards[switched][cell],
        )

    return outcome_at
