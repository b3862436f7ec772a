"""Policies that do not learn, and so can choose for any number of flows at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from netsel_agent.policy import Policy, check_flow
from netsel_agent.problem import Flow, Problem
from netsel_bridge.errors import unknown_name

if TYPE_CHECKING:
    from netsel_agent.runner import OutcomeTable


class Baseline(Policy):
    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        """One choice for each row of two [flow, network] arrays."""
        raise NotImplementedError

    def choose(self, flow: Flow) -> int:
        n_networks = len(self.problem.networks)
        check_flow(flow, n_networks)
        available = [True] * n_networks if flow.available is None else flow.available
        signal_db = [np.nan] * n_networks if flow.signal_db is None else flow.signal_db
        return int(self.choose_all(np.array([available], bool), np.array([signal_db], float))[0])

    def play_rows(self, table: "OutcomeTable", rows: np.ndarray, choices: np.ndarray) -> None:
        choices[rows] = self.choose_all(table.available[rows], table.signal_db[rows])


class Random(Baseline):
    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        so_far = available.cumsum(axis=1)
        draws = self.rng.random((len(available), 1)) * so_far[:, -1:]
        return (so_far > draws).argmax(axis=1)


class StrongestSignal(Baseline):
    """The strongest of the available networks that it prefers, or else of all available ones.

    An unknown signal is the weakest, and a tie goes to the first.
    """

    def __init__(self, problem: Problem, seed: int, preferred: Sequence[int] = ()) -> None:
        super().__init__(problem, seed)
        self._preferred = np.isin(np.arange(len(problem.networks)), preferred)

    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        preferred = available & self._preferred
        candidates = np.where(preferred.any(axis=1, keepdims=True), preferred, available)
        return np.where(candidates, np.fmax(signal_db, np.finfo(float).min), -np.inf).argmax(axis=1)


def wifi_first(problem: Problem, seed: int) -> Policy:
    wifi = [k for k, network in enumerate(problem.networks) if network.technology.lower() == "wifi"]
    return StrongestSignal(problem, seed, wifi)


def fixed(problem: Problem, seed: int, network: str) -> Policy:
    if network not in problem.network_names:
        raise unknown_name("network", network, problem.network_names)
    return StrongestSignal(problem, seed, [problem.network_names.index(network)])
