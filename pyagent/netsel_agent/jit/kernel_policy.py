"""The policy around a kernel. The same two methods serve step calls and whole compiled runs."""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np

from netsel_agent.jit.compiler import compiled
from netsel_agent.outcome_table import OutcomeTable
from netsel_agent.policy import check_flow, checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_agent.reward import reward_of
from netsel_agent.shipped import ShippedPolicy
from netsel_bridge.errors import unknown_name


class Sample(NamedTuple):
    """An outcome as kernels see it. What was not measured is NaN."""

    traffic_type: int
    network: int
    reward: float
    throughput_mbps: float
    delay_s: float
    loss_rate: float
    offered_mbps: float


def _choose(kernel: Any, traffic_type: int, available: np.ndarray) -> int:
    return kernel.choose(traffic_type, available)


def _update(kernel: Any, values: tuple) -> None:
    kernel.update(Sample(*values))


def _play(kernel: Any, columns: tuple, rows: np.ndarray, choices: np.ndarray) -> None:
    traffic_type, available, reward, throughput, delay, loss, offered = columns
    for row in rows:
        network = kernel.choose(traffic_type[row], available[row])
        choices[row] = network
        at = (row, network)
        kpis = (throughput[at], delay[at], loss[at], offered[at])
        kernel.update(Sample(traffic_type[row], network, reward[at], *kpis))


class KernelPolicy(ShippedPolicy):
    """Checks the arguments, which compiled code does not, and calls the kernel."""

    def __init__(self, problem: Problem, seed: int, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        self.kernel = self.build_kernel(self.parameters)
        self._n_networks = len(problem.networks)
        self._type_index = {name: index for index, name in enumerate(problem.traffic_types)}
        self._all_available = np.ones(self._n_networks, dtype=np.bool_)
        # Compiled on first use: a policy that only plays tables needs neither.
        self._choose: Callable | None = None
        self._update: Callable | None = None

    def build_kernel(self, parameters: Any) -> Any:
        """A `@kernel` with `choose(traffic_type, available)` and `update(sample)`."""
        raise NotImplementedError

    def choose(self, flow: Flow) -> int:
        traffic_type = self._type_index.get(flow.traffic_type)
        if traffic_type is None:
            raise unknown_name("traffic type", flow.traffic_type, self._type_index)
        available = self._all_available
        if flow.available is not None or flow.signal_db is not None:
            check_flow(flow, self._n_networks)
            if flow.available is not None:
                available = np.fromiter(flow.available, np.bool_, self._n_networks)
        if self._choose is None:
            self._choose = compiled(_choose, self.kernel, 0, available)
        return self._choose(self.kernel, traffic_type, available)

    def update(self, flow: Flow, network: int, outcome: Outcome) -> None:
        traffic_type = self._type_index.get(flow.traffic_type)
        if traffic_type is None:
            raise unknown_name("traffic type", flow.traffic_type, self._type_index)
        if type(network) is not int or not 0 <= network < self._n_networks:
            network = checked_choice(self.problem, flow, network)
        values = (
            traffic_type,
            network,
            reward_of(outcome),
            outcome.throughput_mbps,
            nan if outcome.delay_s is None else outcome.delay_s,
            outcome.loss_rate,
            nan if outcome.offered_mbps is None else outcome.offered_mbps,
        )
        if self._update is None:
            self._update = compiled(_update, self.kernel, (0, 0, *[nan] * 5))
        self._update(self.kernel, values)

    def play_rows(self, table: OutcomeTable, rows: np.ndarray, choices: np.ndarray) -> None:
        """Play `rows` of a table that `runner.play` has checked, and fill in `choices`."""
        traffic_type = table.traffic_type
        if len(self._type_index) == 1:  # a per-type copy knows its type as number 0
            traffic_type = np.zeros_like(traffic_type)
        reward = reward_of(table)
        offered = np.full_like(reward, nan) if table.offered_mbps is None else table.offered_mbps
        kpis = (reward, table.throughput_mbps, table.delay_s, table.loss_rate, offered)
        arguments = ((traffic_type, table.available, *kpis), rows, choices)
        compiled(_play, self.kernel, *arguments, nogil=True)(self.kernel, *arguments)

    def per_network(self, name: str, values: np.ndarray) -> dict[str, float]:
        """Entries of `state()` from an array [network] or [network, traffic type]."""
        keys = [f"{name}/{network}" for network in self.problem.network_names]
        if values.ndim == 2:
            keys = [f"{key}/{traffic_type}" for key in keys for traffic_type in self._type_index]
        return dict(zip(keys, values.astype(float).ravel().tolist(), strict=True))
