"""Gives one outcome of a run its MOS, its QoE and its reward."""

import math

import numpy as np
from msgspec.structs import replace

from netsel_agent.columns import MEASURED, PER_NETWORK_CONTEXT, Columns
from netsel_agent.mos import round_mos
from netsel_agent.problem import Flow, Problem
from netsel_agent.qoe import qoe
from netsel_agent.rewarding import rewards_of
from netsel_bridge.messages import Report


def scored(problem: Problem, flow: Flow, report: Report, switched: bool) -> tuple[Report, float]:
    """The report with its scores, and its unrounded MOS. A reward that it brings is kept."""
    table, traffic = problem.mos_table, problem.traffic_of(flow.traffic_type)
    kpis = report.throughput_mbps, report.delay_s, report.loss_rate
    technology = problem.networks[report.network].technology
    unrounded = table.unrounded(flow.traffic_type, *kpis, technology)
    mos = float(round_mos(unrounded)) if table.rounded else unrounded
    # Arrays, as their powers can differ in the last bit from those of numbers.
    values = np.array([[getattr(report, name)] for name in MEASURED], float)
    measured = dict(zip(MEASURED, values, strict=True))
    quality = qoe(traffic, measured).item() if traffic else math.nan
    reward = mos if report.reward is None else report.reward
    if report.reward is None and not problem.reward.is_mos:
        scores = {"mos": mos, "mos_unrounded": unrounded, "qoe": quality}
        given = _before(problem, flow, report.network) | scores
        plain, after_switch = rewards_of(
            Columns(problem, measured | {name: np.array([x]) for name, x in given.items()})
        )
        reward = (after_switch if switched and after_switch is not None else plain).item()
    known_qoe = None if math.isnan(quality) else quality
    return replace(report, mos=mos, qoe=known_qoe, switched=switched, reward=reward), unrounded


def _before(problem: Problem, flow: Flow, network: int) -> dict[str, float | None]:
    assert flow.position_m is not None
    return {
        "flow": flow.id,
        "user": flow.user,
        "start_s": flow.time_s,
        "network": network,
        "traffic_type": problem.traffic_types.index(flow.traffic_type),
        **{name: getattr(flow, name)[network] for name in PER_NETWORK_CONTEXT},
        "x_m": flow.position_m[0],
        "y_m": flow.position_m[1],
        "speed_mps": flow.speed_mps,
    }
