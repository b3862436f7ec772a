"""The flows of a run and their outcomes, as columns. A million objects would take gigabytes."""

import math
from array import array
from bisect import bisect_left

import numpy as np

from netsel_agent.columns import PER_FLOW_CONTEXT, PER_NETWORK_CONTEXT
from netsel_agent.problem import Flow, Problem
from netsel_bridge.messages import Report

_NOT_SENT = {
    "offered_mbps": 0.0,
    "throughput_mbps": 0.0,
    "delay_s": math.nan,
    "jitter_s": math.nan,
    "loss_rate": 1.0,
    "duration_s": math.nan,
    "delay_p95_s": math.nan,
    "late_share": 1.0,
    "late_packet_share": 1.0,
    "completion_s": math.nan,
    "stall_s": math.nan,
    "data_mb": 0.0,
    "mos": 1.0,
    "mos_unrounded": 1.0,
    "qoe": 1.0,
}
KPIS = (*_NOT_SENT, "reward")
NONE = -1


class FlowLog:
    """Flows are added in the order of their ids."""

    def __init__(self, problem: Problem) -> None:
        self._type_index = {name: index for index, name in enumerate(problem.traffic_types)}
        self._n_networks = len(problem.networks)
        self._per_flow: dict[str, array] = {
            "flow": array("Q"),
            "user": array("Q"),
            "start_s": array("d"),
            "traffic_type": array("i"),
            "chosen": array("i"),
            "previous": array("i"),
            **{name: array("d") for name in PER_FLOW_CONTEXT},
        }
        self._per_network: dict[str, array] = {
            "available": array("B"),
            **{name: array("d") for name in PER_NETWORK_CONTEXT},
            "outcome": array("i"),
        }
        self._outcomes = array("d", [*_NOT_SENT.values(), problem.reward.lowest])

    def add_flow(self, flow: Flow, chosen: int, previous: int) -> None:
        """`previous` is the last network that the flow's user chose."""
        assert flow.position_m is not None
        values = (
            *(flow.id, flow.user, flow.time_s, self._type_index[flow.traffic_type]),
            *(chosen, previous, *flow.position_m, flow.speed_mps),
        )
        for column, value in zip(self._per_flow.values(), values, strict=True):
            column.append(value)
        for name in "available", *PER_NETWORK_CONTEXT:
            self._per_network[name].extend(getattr(flow, name))
        self._per_network["outcome"].extend([NONE] * self._n_networks)

    def add_outcome(self, report: Report, unrounded_mos: float) -> None:
        values = (unrounded_mos if x == "mos_unrounded" else getattr(report, x) for x in KPIS)
        self._outcomes.extend([math.nan if x is None else x for x in values])
        row = len(self._outcomes) // len(KPIS) - 1
        self._per_network["outcome"][self._cell(report)] = row

    def has_outcome(self, report: Report) -> bool:
        cell = self._cell(report)
        return cell != NONE and self._per_network["outcome"][cell] != NONE

    def column(self, name: str) -> np.ndarray:
        """A copy, as [flow] or [flow, network]. `traffic_type` and `chosen` index the problem's,
        and `outcome` indexes `kpi`, whose entry 0 is that of a flow that was not sent."""
        if name in self._per_flow:
            return np.array(self._per_flow[name])
        return np.array(self._per_network[name]).reshape(-1, self._n_networks)

    def kpi(self, name: str, outcomes: np.ndarray) -> np.ndarray:
        return np.frombuffer(self._outcomes)[KPIS.index(name) :: len(KPIS)][outcomes]

    def _cell(self, report: Report) -> int:
        ids = self._per_flow["flow"]
        row = bisect_left(ids, report.flow)
        is_known = row < len(ids) and ids[row] == report.flow
        return row * self._n_networks + report.network if is_known else NONE
