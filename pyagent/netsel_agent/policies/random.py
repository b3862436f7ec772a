"""Any available network, each with the same chance.

>>> from netsel import Flow, make_policy
>>> policy = make_policy("random", n_networks=3)
>>> {policy.choose(Flow(i, "location", available=(True, False, True))) for i in range(50)}
{0, 2}
"""

import numpy as np

from netsel_agent.shipped import Baseline


class Random(Baseline):
    summary = "any available network"

    def choose_all(self, available: np.ndarray, signal_db: np.ndarray) -> np.ndarray:
        so_far = available.cumsum(axis=1)
        draws = self.rng.random((len(available), 1)) * so_far[:, -1:]
        return (so_far > draws).argmax(axis=1)
