"""What a terminal knows before a flow, as the one flat array that a kernel reads it from.

Each further array would add to the cost of a call from Python. What is unknown is NaN.
"""

from math import nan

import numpy as np

from netsel_agent.jit.compiler import jitable
from netsel_agent.outcome_table import OutcomeTable

# The array starts with these. PREVIOUS is the user's last network, or -1, and serves `choose` only.
X_M, Y_M, SPEED_MPS, PREVIOUS = range(4)
_N_OF_TERMINAL = 4
# Then each of these follows for all networks.
SIGNAL_DB, LOAD, SINR_DB = range(3)
_N_OF_NETWORK = 3


def new_sensed(n_networks: int) -> np.ndarray:
    return np.full(_N_OF_TERMINAL + _N_OF_NETWORK * n_networks, nan)


@jitable
def of_network(sensed: np.ndarray, quantity: int, network: int) -> float:
    n_networks = (len(sensed) - _N_OF_TERMINAL) // _N_OF_NETWORK
    return sensed[_N_OF_TERMINAL + quantity * n_networks + network]


def sensed_rows(table: OutcomeTable) -> np.ndarray:
    """[flow, entry], with PREVIOUS still to be filled in."""
    n_networks = table.available.shape[1]
    columns = table.position_m, table.speed_mps, None, table.signal_db, table.load, table.sinr_db
    widths = 2, 1, 1, *[n_networks] * _N_OF_NETWORK
    rows = np.full((len(table), sum(widths)), nan)
    for part, column in zip(np.split(rows, np.cumsum(widths)[:-1], axis=1), columns, strict=True):
        if column is not None:
            part[:] = column.reshape(part.shape)
    return rows
