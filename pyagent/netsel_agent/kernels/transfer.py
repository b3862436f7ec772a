"""What one flow's KPIs say about the MOS that the other traffic types would have got."""

from math import exp, log, nan, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.kernels.base import Sample
from netsel_agent.kernels.jit import jitable, kernel
from netsel_agent.kernels.segments import N_KPIS, DELAY, LOSS, THROUGHPUT
from netsel_agent.mos import round_mos, unrounded_mos
from netsel_agent.problem import WORST_MOS, Problem

jitable(unrounded_mos)
jitable(round_mos)

_DELAY_FLOOR_S = 0.005
_THROUGHPUT_FLOOR_MBPS = 0.01
_SILENT_DELAY_S = 1.0


@kernel
class Transfer(NamedTuple):
    tune: np.ndarray
    rounded: bool
    curves: np.ndarray  # [network, traffic type, coefficient]
    thin: np.ndarray  # [traffic type]
    offset: np.ndarray  # [KPI, traffic type]
    fit: np.ndarray
    spread: np.ndarray
    pair_weight: np.ndarray  # [KPI, traffic type, traffic type]
    pair_difference: np.ndarray  # [KPI, traffic type]
    last_value: np.ndarray  # [KPI, network]
    last_type: np.ndarray  # [KPI, network]; -1 before the first

    def align(self, sample: Sample, unchanged: float, values: np.ndarray) -> None:
        """Write the KPIs, on additive scales and less their type's offsets, to `values`."""
        silent = sample.delay_s != sample.delay_s
        values[DELAY] = log((_SILENT_DELAY_S if silent else sample.delay_s) + _DELAY_FLOOR_S)
        values[LOSS] = sqrt(sample.loss_rate)
        values[THROUGHPUT] = log(sample.throughput_mbps + _THROUGHPUT_FLOOR_MBPS)
        if self.thin[sample.traffic_type] or silent:
            values[THROUGHPUT] = nan
        for kpi in range(N_KPIS):
            if values[kpi] == values[kpi] and not silent:
                self.learn_offset(kpi, sample, values[kpi], unchanged)
                values[kpi] -= self.offset[kpi, sample.traffic_type]

    def learn_offset(self, kpi: int, sample: Sample, value: float, unchanged: float) -> None:
        """Least squares on the differences between a network's consecutive flows."""
        own, previous = sample.traffic_type, self.last_type[kpi, sample.network]
        if previous >= 0 and previous != own:
            difference = unchanged * (value - self.last_value[kpi, sample.network])
            self.pair_weight[kpi, own, previous] += unchanged
            self.pair_weight[kpi, previous, own] += unchanged
            self.pair_difference[kpi, own] += difference
            self.pair_difference[kpi, previous] -= difference
            self.relax(kpi, own)
            self.relax(kpi, previous)
            self.spread[kpi, 0] += unchanged
            self.spread[kpi, 1] += difference * (value - self.last_value[kpi, sample.network])
            explained, free = 1e-12, -1.0
            for other in range(len(self.thin)):
                explained += self.fit[kpi, other] * self.pair_difference[kpi, other]
                free += self.fit[kpi, other] != 0.0
            residual = max(self.spread[kpi, 1] - explained, 0.0) / max(
                self.spread[kpi, 0] - free, 1.0
            )
            shrink = max(1.0 - self.tune[17] * free * residual / abs(explained), 0.0)
            for other in range(len(self.thin)):
                self.offset[kpi, other] = shrink * self.fit[kpi, other]
        self.last_type[kpi, sample.network] = own
        self.last_value[kpi, sample.network] = value

    def relax(self, kpi: int, traffic_type: int) -> None:
        total, weight = self.pair_difference[kpi, traffic_type], self.tune[4 + kpi]
        for other in range(len(self.thin)):
            total += self.pair_weight[kpi, traffic_type, other] * self.fit[kpi, other]
            weight += self.pair_weight[kpi, traffic_type, other]
        self.fit[kpi, traffic_type] = total / weight

    def score(self, sample, traffic_type, values, typical, parts) -> None:
        level = values[THROUGHPUT]
        shown = level == level
        offset = self.offset[THROUGHPUT, traffic_type]
        delay = max(exp(values[DELAY] + self.offset[DELAY, traffic_type]) - _DELAY_FLOOR_S, 0.0)
        loss = min(max(values[LOSS] + self.offset[LOSS, traffic_type], 0.0), 1.0) ** 2
        c = self.curves[sample.network, traffic_type]
        curve = (c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8])
        throughput = exp(typical + offset)
        first = second = unrounded_mos(curve, throughput, delay, 0.0)
        if shown and not self.thin[traffic_type]:
            throughput = max(exp(level + offset) - _THROUGHPUT_FLOOR_MBPS, 0.0)
            second = unrounded_mos(curve, throughput, delay, 0.0)
        third = unrounded_mos(curve, throughput, delay, loss)
        if self.rounded:
            third = round_mos(third)
        if sample.delay_s != sample.delay_s:
            third = WORST_MOS
        if traffic_type == sample.traffic_type:
            third = sample.mos
        known = shown or self.thin[traffic_type] or sample.delay_s != sample.delay_s
        parts[0] = first
        parts[1] = second - first if known else nan
        parts[2] = third - second if known or self.tune[15] else nan
        parts[3] = third if traffic_type == sample.traffic_type else nan


def new_transfer(problem: Problem, tune) -> Transfer:
    table, types = problem.mos_table, problem.traffic_types
    n_networks, n_types = len(problem.networks), len(types)
    curves = [
        [table.coefficients(name, network.technology) for name in types]
        for network in problem.networks
    ]
    return Transfer(
        tune,
        bool(table.rounded),
        np.array(curves),
        thin=np.array([table.is_thin(name) for name in types]),
        offset=np.zeros((N_KPIS, n_types)),
        fit=np.zeros((N_KPIS, n_types)),
        spread=np.zeros((N_KPIS, 2)),
        pair_weight=np.zeros((N_KPIS, n_types, n_types)),
        pair_difference=np.zeros((N_KPIS, n_types)),
        last_value=np.zeros((N_KPIS, n_networks)),
        last_type=np.full((N_KPIS, n_networks), -1, dtype=np.int64),
    )
