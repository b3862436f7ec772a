"""The policy around a kernel. The same two methods serve step calls and whole compiled runs."""

import struct
from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np

from netsel_agent.jit.compiler import compiled, jitable
from netsel_agent.jit.sensed import PREVIOUS, new_sensed, sensed_rows
from netsel_agent.outcome_table import NO_NETWORK, OutcomeTable, is_switch
from netsel_agent.policy import check_flow, checked_choice
from netsel_agent.problem import Flow, Outcome, Problem
from netsel_agent.reward import scale_and_shift
from netsel_agent.shipped import ShippedPolicy
from netsel_bridge.errors import InputError, unknown_name

jitable(is_switch)


class Sample(NamedTuple):
    """An outcome as kernels see it. What was not measured is NaN."""

    traffic_type: int
    network: int
    reward: float  # on the scale of `netsel_agent.reward`
    mos: float
    throughput_mbps: float
    delay_s: float
    loss_rate: float
    offered_mbps: float


def _choose(kernel: Any, traffic_type: int, available: np.ndarray) -> int:
    return kernel.choose(traffic_type, available)


def _update(kernel: Any, values: tuple) -> None:
    kernel.update(Sample(*values))


def _play(
    kernel: Any, flows: tuple, outcomes: tuple, kept: tuple, rows: np.ndarray, choices: np.ndarray
) -> None:
    traffic_type, user, available, sensed_by_flow = flows
    plain, after_switch, mos, throughput, delay, loss, offered = outcomes
    scale, shift, previous, sensed = kept
    for row in rows:
        if len(sensed):
            for entry in range(len(sensed)):
                sensed[entry] = sensed_by_flow[row, entry]
            sensed[PREVIOUS] = previous[user[row]]
        network = kernel.choose(traffic_type[row], available[row])
        at = (row, network)
        reward = after_switch[at] if is_switch(previous[user[row]], network) else plain[at]
        choices[row] = previous[user[row]] = network
        kpis = (mos[at], throughput[at], delay[at], loss[at], offered[at])
        kernel.update(Sample(traffic_type[row], network, reward * scale + shift, *kpis))


class KernelPolicy(ShippedPolicy):
    """Checks the arguments, which compiled code does not, and calls the kernel."""

    def __init__(self, problem: Problem, seed: int, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        self._scale, self._shift = scale_and_shift(problem.reward)
        self._senses = self.needs_context()
        # If the kernel needs it, this holds the flow's context during each `choose` and `update`.
        self.sensed = new_sensed(len(problem.networks)) if self._senses else np.empty(0)
        self._layout, self._unknown = f"{len(self.sensed)}d", (nan,) * len(problem.networks)
        self._previous: dict[int, int] = {}  # by user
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

    def needs_context(self) -> bool:
        """Whether the kernel reads `self.sensed`, which takes time to fill."""
        return False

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
        if not self._senses:
            return self._choose(self.kernel, traffic_type, available)
        self._sense(flow)
        network = self._previous[flow.user] = self._choose(self.kernel, traffic_type, available)
        return network

    def update(self, flow: Flow, network: int, outcome: Outcome) -> None:
        traffic_type = self._type_index.get(flow.traffic_type)
        if traffic_type is None:
            raise unknown_name("traffic type", flow.traffic_type, self._type_index)
        if type(network) is not int or not 0 <= network < self._n_networks:
            network = checked_choice(self.problem, flow, network)
        if self._senses:
            self._sense(flow)
        values = (
            traffic_type,
            network,
            outcome.reward * self._scale + self._shift,
            outcome.mos,
            outcome.throughput_mbps,
            nan if outcome.delay_s is None else outcome.delay_s,
            outcome.loss_rate,
            nan if outcome.offered_mbps is None else outcome.offered_mbps,
        )
        if self._update is None:
            self._update = compiled(_update, self.kernel, (0, 0, *[nan] * 6))
        self._update(self.kernel, values)

    def play_rows(self, table: OutcomeTable, rows: np.ndarray, choices: np.ndarray) -> None:
        """Play `rows` of a table that `runner.play` has checked, and fill in `choices`."""
        traffic_type = table.traffic_type
        if len(self._type_index) == 1:  # a per-type copy knows its type as number 0
            traffic_type = np.zeros_like(traffic_type)
        user = np.zeros(len(table), np.int64)
        if table.user is not None and (self._senses or table.switched_reward is not None):
            user = np.unique(table.user, return_inverse=True)[1] if table.user.any() else user
        sensed = sensed_rows(table) if self._senses else np.empty((0, 0))
        offered = np.full_like(table.mos, nan) if table.offered_mbps is None else table.offered_mbps
        kpis = (table.mos, table.throughput_mbps, table.delay_s, table.loss_rate, offered)
        previous = np.full(user.max(initial=0) + 1, NO_NETWORK)
        arguments = (
            (traffic_type, user, table.available, sensed),
            (*table.rewards, *kpis),
            (self._scale, self._shift, previous, self.sensed),
            *(rows, choices),
        )
        compiled(_play, self.kernel, *arguments, nogil=True)(self.kernel, *arguments)

    def estimates(self, scaled: np.ndarray) -> dict[str, float]:
        """Entries of `state()`, in the reward's own unit, from estimates on the kernel's scale."""
        return self.per_network("estimate", (scaled - self._shift) / self._scale)

    def per_network(self, name: str, values: np.ndarray) -> dict[str, float]:
        """Entries of `state()` from an array [network] or [network, traffic type]."""
        keys = [f"{name}/{network}" for network in self.problem.network_names]
        if values.ndim == 2:
            keys = [f"{key}/{traffic_type}" for key in keys for traffic_type in self._type_index]
        return dict(zip(keys, values.astype(float).ravel().tolist(), strict=True))

    def _sense(self, flow: Flow) -> None:
        unknown = self._unknown
        try:
            struct.pack_into(
                self._layout,
                self.sensed.data,
                0,
                *((nan, nan) if flow.position_m is None else flow.position_m),
                nan if flow.speed_mps is None else flow.speed_mps,
                self._previous.get(flow.user, NO_NETWORK),
                *(unknown if flow.signal_db is None else flow.signal_db),
                *(unknown if flow.load is None else flow.load),
                *(unknown if flow.sinr_db is None else flow.sinr_db),
            )
        except (struct.error, TypeError):
            check_flow(flow, self._n_networks)
            raise InputError(
                f"a flow's context is numbers, or NaN if unknown, not {flow}"
            ) from None
