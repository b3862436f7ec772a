"""Plays a policy against a table of what each flow would get on each network."""

from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np

from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.policies.per_type import PerType
from netsel_agent.policy import Policy, checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_bridge.errors import InputError

NO_NETWORK = -1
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
    if type(policy) is PerType:
        # The copies share nothing, so each can play its own flows in one go.
        for traffic_type, copy in enumerate(policy.copies.values()):
            own_rows = rows[table.traffic_type[rows] == traffic_type]
            _play_rows(copy, table, problem, own_rows, choices)
    elif play_rows := getattr(policy, "play_rows", None):
        play_rows(table, rows, choices)
    else:
        outcome_at, chosen = outcome_reader(table), choices.data
        for row, flow in zip(rows.data, _flows(table, problem, rows), strict=True):
            chosen[row] = network = checked_choice(problem, flow, policy.choose(flow))
            policy.update(flow, network, outcome_at(row, network))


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
            # By column, as a list for each row would keep the garbage collector busy.
            zip(*table.available[chunk].T.tolist(), strict=True),
            zip(*table.signal_db[chunk].T.tolist(), strict=True),
        )


def outcome_reader(table: OutcomeTable) -> Callable[[int, int], Outcome]:
    """A function that gives what the flow in a row gets on a network."""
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

    def outcome_at(row: int, network: int) -> Outcome:
        cell = row * n_networks + network
        delay_s, jitter_s, offered_mbps = delays[cell], jitters[cell], offers[cell]
        return Outcome(
            throughputs[cell],
            delay_s if delay_s == delay_s else None,
            losses[cell],
            scores[cell],
            jitter_s if jitter_s == jitter_s else None,
            offered_mbps if offered_mbps == offered_mbps else None,
        )

    return outcome_at
