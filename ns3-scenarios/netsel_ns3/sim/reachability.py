"""Keeps the flows of a user's own script off networks whose routes lead nowhere."""

from collections.abc import Sequence
from typing import Any

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.access import Access
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.sim.terminal import run_until

_LONGEST_WARMUP_S = 120


class Reachability:
    """Checks a network's routes until they have been whole once. A later gap is an outage."""

    def __init__(self, attachment: Any, networks: Sequence[Access]) -> None:
        self._attachment = attachment
        self._networks = networks
        self._routed: set[int] = set()

    def warm_up(self, least_s: float) -> float:
        """Run until the routing protocols have found their routes, and return the time then."""
        time_s = least_s
        while True:
            run_until(microseconds(time_s))
            gaps = map(self._attachment.FindRouteGap, range(len(self._networks)))
            awaited = [
                (network, gap)
                for network, gap in enumerate(gaps)
                if gap.mayClose and self._is_offered(network)
            ]
            if not awaited:
                return time_s
            if time_s >= _LONGEST_WARMUP_S:
                raise self._refusal(
                    *awaited[0], f" after {time_s:g} s; set warmup_s to start without it"
                )
            time_s += 1

    def is_available(self, network: int) -> bool:
        if not self._is_offered(network):
            return False
        if network not in self._routed:
            gap = self._attachment.FindRouteGap(network)
            if gap.mayClose:
                return False
            if str(gap.problem):
                raise self._refusal(network, gap, "; add the route to your script")
            self._routed.add(network)
        return True

    def _is_offered(self, network: int) -> bool:
        available = self._networks[network].available
        return bool((not available or available()) and self._attachment.IsConnected(network))

    def _refusal(self, network: int, gap: Any, advice: str) -> InputError:
        return InputError(f"network {self._networks[network].name!r}: {gap.problem}{advice}")
