"""What one flow's KPIs say about the MOS that another traffic type would have got.

KPIs are put on additive scales. There each traffic type has an offset, the same on all networks:
a download queues behind itself where a call does not. What is left is the network's level.
"""

from math import exp, isnan, log, nan, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import jitable, kernel
from netsel_agent.jit.kernel_policy import Sample
from netsel_agent.mos import round_mos, unrounded_mos
from netsel_agent.problem import Problem
from netsel_bridge.ranges import WORST_MOS

jitable(unrounded_mos)
jitable(round_mos)

N_KPIS = 3
DELAY, THROUGHPUT, LOSS = range(N_KPIS)
N_PARTS = 3

_DELAY_FLOOR_S = 0.005
_THROUGHPUT_FLOOR_MBPS = 0.01
_SILENT_DELAY_S = 1.0
_OFFSET_RIDGE = (1.0, 0.3, 4.0)
_OFFSET_SIGNIFICANCE = 3.5  # offsets count once they explain this many times what chance would


@kernel
class Transfer(NamedTuple):
    rounded: bool
    curves: np.ndarray  # [network, traffic type, coefficient]
    thin: np.ndarray  # [traffic type]
    offset: np.ndarray  # [KPI, traffic type]
    fit: np.ndarray  # the same before shrinking
    # Least squares on the differences between a network's consecutive flows:
    pair_weight: np.ndarray  # [KPI, traffic type, traffic type]
    pair_sum: np.ndarray  # [KPI, traffic type]
    pair_squares: np.ndarray  # [KPI]
    pair_count: np.ndarray  # [KPI]
    last_value: np.ndarray  # [KPI, network]
    last_type: np.ndarray  # [KPI, network]; -1 before the first

    def align(self, sample: Sample, unchanged: float, levels: np.ndarray) -> None:
        """Write the network's levels. `unchanged` is the chance that it is as at its last flow."""
        silent = isnan(sample.delay_s)
        levels[DELAY] = log((_SILENT_DELAY_S if silent else sample.delay_s) + _DELAY_FLOOR_S)
        levels[THROUGHPUT] = log(sample.throughput_mbps + _THROUGHPUT_FLOOR_MBPS)
        levels[LOSS] = sqrt(sample.loss_rate)
        if silent or self.thin[sample.traffic_type]:
            levels[THROUGHPUT] = nan
        for kpi in range(N_KPIS):
            if not (silent or isnan(levels[kpi])):
                self.learn_offset(kpi, sample, levels[kpi], unchanged)
                levels[kpi] -= self.offset[kpi, sample.traffic_type]

    def learn_offset(self, kpi: int, sample: Sample, value: float, weight: float) -> None:
        own, previous = sample.traffic_type, self.last_type[kpi, sample.network]
        difference = value - self.last_value[kpi, sample.network]
        self.last_type[kpi, sample.network], self.last_value[kpi, sample.network] = own, value
        if previous < 0 or previous == own:
            return
        self.pair_weight[kpi, own, previous] += weight
        self.pair_weight[kpi, previous, own] += weight
        self.pair_sum[kpi, own] += weight * difference
        self.pair_sum[kpi, previous] -= weight * difference
        self.pair_squares[kpi] += weight * difference**2
        self.pair_count[kpi] += weight
        for traffic_type in (own, previous):  # one Gauss-Seidel step each
            total, weights = self.pair_sum[kpi, traffic_type], _OFFSET_RIDGE[kpi]
            for other, pair_weight in enumerate(self.pair_weight[kpi, traffic_type]):
                total += pair_weight * self.fit[kpi, other]
                weights += pair_weight
            self.fit[kpi, traffic_type] = total / weights
        self.shrink_offsets(kpi)

    def shrink_offsets(self, kpi: int) -> None:
        explained, freedom = 0.0, -1.0
        for traffic_type, fit in enumerate(self.fit[kpi]):
            explained += fit * self.pair_sum[kpi, traffic_type]
            freedom += fit != 0.0
        noise = max(self.pair_squares[kpi] - explained, 0.0)
        noise /= max(self.pair_count[kpi] - freedom, 1.0)
        by_chance = _OFFSET_SIGNIFICANCE * max(freedom, 0.0) * noise
        kept = 1.0 - by_chance / explained if explained > by_chance else 0.0
        for traffic_type, fit in enumerate(self.fit[kpi]):
            self.offset[kpi, traffic_type] = kept * fit

    def split_score(
        self, sample: Sample, traffic_type: int, levels: np.ndarray, usual_throughput: float
    ) -> tuple[float, float, float]:
        """The type's MOS at `levels`, as the parts due to delay, throughput, and loss and rounding.

        The parts differ widely in noise, so each is best averaged alone. NaN is a part not seen.
        """
        network, offset = sample.network, self.offset[:, traffic_type]
        silent, thin = isnan(sample.delay_s), self.thin[traffic_type]
        delay = max(exp(levels[DELAY] + offset[DELAY]) - _DELAY_FLOOR_S, 0.0)
        throughput = exp(usual_throughput + offset[THROUGHPUT])
        delayed = lossless = self.curve_at(network, traffic_type, throughput, delay, 0.0)
        if not (thin or silent):
            if isnan(levels[THROUGHPUT]):
                return delayed, nan, nan
            throughput = exp(levels[THROUGHPUT] + offset[THROUGHPUT]) - _THROUGHPUT_FLOOR_MBPS
            lossless = self.curve_at(network, traffic_type, throughput, delay, 0.0)
        if traffic_type == sample.traffic_type:
            score = sample.mos
        elif silent:
            score = WORST_MOS
        else:
            loss = min(max(levels[LOSS] + offset[LOSS], 0.0), 1.0) ** 2
            score = self.reported(self.curve_at(network, traffic_type, throughput, delay, loss))
        return delayed, lossless - delayed, score - lossless

    def curve_at(
        self, network: int, traffic_type: int, throughput_mbps: float, delay_s: float, loss: float
    ) -> float:
        c = self.curves[network, traffic_type]
        curve = (c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9])
        return unrounded_mos(curve, max(throughput_mbps, 0.0), delay_s, loss)

    def reported(self, unrounded: float) -> float:
        return round_mos(unrounded) if self.rounded else unrounded


def new_transfer(problem: Problem) -> Transfer:
    table, types = problem.mos_table, problem.traffic_types
    n_networks, n_types = len(problem.networks), len(types)
    curves = [
        [table.curve(name, network.technology) for name in types] for network in problem.networks
    ]
    return Transfer(
        bool(table.rounded),
        np.array(curves),
        thin=np.array([table.is_thin(name) for name in types]),
        offset=np.zeros((N_KPIS, n_types)),
        fit=np.zeros((N_KPIS, n_types)),
        pair_weight=np.zeros((N_KPIS, n_types, n_types)),
        pair_sum=np.zeros((N_KPIS, n_types)),
        pair_squares=np.zeros(N_KPIS),
        pair_count=np.zeros(N_KPIS),
        last_value=np.zeros((N_KPIS, n_networks)),
        last_type=np.full((N_KPIS, n_networks), -1, dtype=np.int64),
    )
