"""Scores many flows at once, whatever their traffic types and networks."""

import numpy as np

from netsel_agent.problem import Problem
from netsel_bridge.ranges import WORST_MOS


def score_rows(
    problem: Problem,
    traffic_type: np.ndarray,
    network: np.ndarray,
    throughput_mbps: np.ndarray,
    delay_s: np.ndarray,
    loss_rate: np.ndarray,
) -> np.ndarray:
    """The MOS of each entry, rounded if the problem's table rounds.

    `traffic_type` and `network` index the problem's, and broadcast to the shape of the KPIs.
    A network of -1 stands for none, which scores 1.
    """
    mos = np.full(delay_s.shape, WORST_MOS)
    technologies = [each.technology for each in problem.networks]
    for technology in dict.fromkeys(technologies):
        uses_it = np.array([each == technology for each in technologies] + [False])[network]
        for index, name in enumerate(problem.traffic_types):
            rows = np.flatnonzero(uses_it & (traffic_type == index))
            kpis = throughput_mbps.take(rows), delay_s.take(rows), loss_rate.take(rows)
            mos.put(rows, problem.mos_table.score(name, *kpis, technology))
    return mos
