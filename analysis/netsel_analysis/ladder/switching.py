"""Regret where a switch of network changes the reward.

The yardstick is the best sequence of networks for someone who knows every mean and the flows to
come. A choice's regret is what it takes from the best total that is still within reach. So no flow
has a negative regret, and a run's regrets add up to its distance from that best sequence.
"""

from math import inf, isnan
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import compiled
from netsel_agent.outcome_table import is_switch, previous_networks


class _Means(NamedTuple):
    """[flow, network]. Those of a network out of reach are -inf."""

    plain: np.ndarray
    switched: np.ndarray


def _look_ahead(means: _Means, user: np.ndarray, best: np.ndarray, ahead: np.ndarray) -> None:
    """Bellman's recursion, from the last flow back. `best` is [user, previous network]."""
    for flow in range(len(user) - 1, -1, -1):
        own, is_known, top = best[user[flow]], True, -inf
        for network in range(len(own)):
            ahead[flow, network] = own[network]
            is_known &= not isnan(means.plain[flow, network])
            top = max(top, means.plain[flow, network] + own[network])
        if top == -inf or not is_known:
            continue  # A flow that is not judged has no say.
        for previous in range(len(own)):
            total = means.plain[flow, previous] + ahead[flow, previous]
            for network in range(len(own)):
                if network != previous:
                    total = max(total, means.switched[flow, network] + ahead[flow, network])
            own[previous] = total - top  # Only differences count, and small numbers stay exact.


class Switching:
    """From the mean reward of each flow on each network, without a switch and after one."""

    def __init__(
        self, user: np.ndarray, available: np.ndarray, plain: np.ndarray, switched: np.ndarray
    ) -> None:
        self._user = np.array(user, np.int64)
        self._means = _Means(
            *(np.ascontiguousarray(np.where(available, x, -inf)) for x in (plain, switched))
        )
        self._ahead = np.empty(available.shape)
        arguments = self._user, np.zeros((user.max() + 1, plain.shape[1])), self._ahead
        compiled(_look_ahead, self._means, *arguments)(self._means, *arguments)

    def worth(self, choices: np.ndarray) -> np.ndarray:
        """[flow, network]: its mean after the choices before it, plus the best that can follow."""
        previous = previous_networks(self._user, choices)[:, None]
        switched = is_switch(previous, np.arange(self._means.plain.shape[1]))
        return np.where(switched, self._means.switched, self._means.plain) + self._ahead
