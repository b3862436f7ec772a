"""What a flow is expected to pay on each network, as far as that is known before it starts."""

import numpy as np

from netsel_agent.implied import implied_columns
from netsel_agent.problem import Problem

_FLAWLESS_KPIS = np.array([1e4, 0.001, 0.0])


def usual_charges(problem: Problem) -> np.ndarray:
    """[traffic type, network], for a flow of the type's mean size that arrives whole."""
    terms = problem.reward
    charges = np.zeros((len(problem.traffic_types), len(problem.networks)))
    charges += terms.cost_per_flow or 0.0
    for index, name in enumerate(problem.traffic_types):
        if terms.cost_per_mb and (traffic := problem.traffic_of(name)):
            size_mb = implied_columns(traffic, *_FLAWLESS_KPIS)["data_mb"]
            charges[index] += np.multiply(terms.cost_per_mb, size_mb)
    return charges
