"""The strongest of the available networks that a policy prefers, or else of all available ones.

An unknown signal is the weakest, and a tie goes to the first.

>>> from netsel import Flow, make_policy
>>> flow = Flow(0, "location", available=(True, True, False), signal_db=(5.0, 20.0, 30.0))
>>> names = "strongest-signal", "fixed:0", "fixed:2"
>>> [make_policy(name, n_networks=3).choose(flow) for name in names]
[1, 0, 1]
"""

import numpy as np

from netsel_agent.problem import Network, Problem
from netsel_agent.shipped import Baseline
from netsel_bridge.errors import unknown_name


class StrongestSignal(Baseline):
    summary = "the network with the best signal"

    def __init__(self, problem: Problem, seed: int) -> None:
        super().__init__(problem, seed)
        self._preferred = np.array([self.prefers(network) for network in problem.networks])

    def prefers(self, network: Network) -> bool:
        return False

    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        preferred = available & self._preferred
        candidates = np.where(preferred.any(axis=1, keepdims=True), preferred, available)
        return np.where(candidates, np.fmax(signal_db, np.finfo(float).min), -np.inf).argmax(axis=1)


class WifiFirst(StrongestSignal):
    summary = "the strongest Wi-Fi network, if there is one"

    def prefers(self, network: Network) -> bool:
        return network.technology.lower() == "wifi"


class Fixed(StrongestSignal):
    summary = "that network, or the strongest while it is away"

    def __init__(self, problem: Problem, seed: int, network: str) -> None:
        if network not in problem.network_names:
            raise unknown_name("network", network, problem.network_names)
        self._name = network
        super().__init__(problem, seed)

    def prefers(self, network: Network) -> bool:
        return network.name == self._name
