"""Policies that do not learn."""

from collections.abc import Sequence
from math import inf, isnan

from netsel_agent.policy import Policy
from netsel_agent.problem import Flow, Problem
from netsel_bridge.errors import unknown_name


class Random(Policy):
    def choose(self, flow: Flow) -> int:
        networks = self.available(flow)
        return networks[int(self.rng.random() * len(networks))]


class StrongestSignal(Policy):
    """The strongest of the available networks that it prefers, or else of all available ones."""

    def __init__(self, problem: Problem, seed: int, preferred: Sequence[int] = ()) -> None:
        super().__init__(problem, seed)
        self._preferred = frozenset(preferred)

    def choose(self, flow: Flow) -> int:
        networks = self.available(flow)
        networks = [network for network in networks if network in self._preferred] or networks
        signal_db = flow.signal_db
        if signal_db is None or len(networks) == 1:
            return networks[0]
        return max(networks, key=lambda k: -inf if isnan(signal_db[k]) else signal_db[k])


def wifi_first(problem: Problem, seed: int) -> Policy:
    wifi = [k for k, network in enumerate(problem.networks) if network.technology == "wifi"]
    return StrongestSignal(problem, seed, wifi)


def fixed(problem: Problem, seed: int, network: str) -> Policy:
    if network not in problem.network_names:
        raise unknown_name("network", network, problem.network_names)
    return StrongestSignal(problem, seed, [problem.network_names.index(network)])
