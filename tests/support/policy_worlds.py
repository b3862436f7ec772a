"""Small worlds that the policy tests share."""

import numpy as np
from msgspec.structs import replace

from netsel_agent.problem import Network, Outcome
from netsel_agent.registry import default_problem
from netsel_agent.runner import OutcomeTable, flows_of, outcome_reader

NETWORKS = (Network("lte", "lte"), Network("home", "wifi"), Network("cafe", "wifi"))


def problem_with(**fields):
    return replace(default_problem(3), **{"networks": NETWORKS, "horizon": 600, **fields})


def rated(mos):
    return Outcome(throughput_mbps=3.0, delay_s=0.05, loss_rate=0.0, mos=mos)


def table_of(problem, delay_s, seed=0, coverage=1.0, silent=0.0):
    """Flows whose MOS follows from a mean delay per flow and network."""
    rng = np.random.default_rng(seed)
    shape = delay_s.shape
    traffic_type = rng.integers(len(problem.traffic_types), size=len(delay_s))
    lost = rng.random(shape) < silent
    throughput = np.where(lost, 0, rng.uniform(2, 6, shape))
    delay = np.where(lost, np.nan, delay_s * rng.uniform(0.8, 1.2, shape))
    loss = lost.astype(float)
    mos = np.empty(shape)
    for index, name in enumerate(problem.traffic_types):
        rows = traffic_type == index
        mos[rows] = problem.mos_table.score(name, throughput[rows], delay[rows], loss[rows])
    available, signal_db = rng.random(shape) < coverage, rng.uniform(20, 21, shape)
    return OutcomeTable(traffic_type, available, signal_db, throughput, delay, loss, mos)


def step_through(policy, table):
    choices, outcome_at = np.full(len(table), -1), outcome_reader(table)
    for flow in flows_of(table, policy.problem):
        choices[flow.id] = network = policy.choose(flow)
        policy.update(flow, network, outcome_at(flow.id, network))
    return choices
