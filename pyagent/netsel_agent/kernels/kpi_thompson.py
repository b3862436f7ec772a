"""kpi-thompson: draws from what all flows' KPIs say about each network, and takes the best."""

from math import isnan, log, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.kernels.base import KernelPolicy, Sample
from netsel_agent.kernels.jit import compiled, kernel
from netsel_agent.kernels.network_model import MOS, NetworkModel, new_network_model, own_block
from netsel_agent.kernels.sampling import best_available, new_stream, normal, uniform
from netsel_agent.kernels.segments import COUNT, FRESH
from netsel_agent.problem import BEST_MOS

_PROGRESS = np.dtype([("step", "i8"), ("events", "i8"), ("last_event", "i8")])
_DEMAND = np.dtype([("flows", "f8"), ("rate_mbps", "f8"), ("best_mos", "f8"), ("ceiling", "f8")])

_STEPS_BEFORE_FIRST_CHANGE = 170.0
_CHANGES_TOGETHER = 0.5  # the chance that another network changed when one did
_CEILING_HEADROOM = 1.4  # times a type's mean offered rate
_UNKNOWN_DEMAND_MBPS = 1e4
_CEILING_DOUBT = 0.2  # over the step: the chance to ignore the ceiling
_REACH = 0.8  # the share of the way to the ceiling that a bonus can go
_UNTRIED_BONUS = 3.0  # in deviations of the mismatch


@kernel
class KpiSampler(NamedTuple):
    spread: float
    optimism: float
    hazard: float
    model: NetworkModel
    progress: np.ndarray
    demand: np.ndarray  # [traffic type]
    detected: np.ndarray  # [network]
    scores: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        progress = self.progress[0]
        progress.step += 1
        change_rate = (progress.events + 1) / (progress.step + _STEPS_BEFORE_FIRST_CHANGE)
        ceiling = self.demand[traffic_type].ceiling
        if uniform(self.stream) * (progress.step + 10) < _CEILING_DOUBT:
            ceiling = BEST_MOS
        self.model.prepare(traffic_type)
        for network in range(len(available)):
            self.model.segments.doubt(network, self.hazard * change_rate)
            if available[network]:
                self.scores[network] = self.draw_score(network, traffic_type, ceiling)
        return best_available(self.scores, available, self.stream)

    def draw_score(self, network: int, traffic_type: int, ceiling: float) -> float:
        model, segments = self.model, self.model.segments
        hypothesis = segments.draw_hypothesis(network, self.stream)
        mean, variance = model.expected_mos(network, hypothesis, traffic_type)
        deviations = self.spread * normal(self.stream)
        if model.types_differ[0] and hypothesis != FRESH:
            # Each type now rests on few flows, where a steady bonus wastes fewer than draws do.
            deviations = deviations / 3 + self.optimism * log(self.progress[0].step + 10)
        bonus = deviations * sqrt(variance)
        own_flows = segments.moments[network, own_block(traffic_type) + MOS, COUNT]
        if model.types_differ[0] and own_flows[segments.leader[network]] == 0:
            bonus += _UNTRIED_BONUS * sqrt(model.mos_mismatch)
        if bonus > 0.0:
            room = _REACH * max(ceiling - mean, 0.0)
            bonus *= room / sqrt(bonus * bonus + room * room)
        score = min(mean, ceiling) + bonus
        if hypothesis == FRESH:
            # A network that may have got worse is still used: that is how to find out.
            before, _ = model.expected_mos(network, segments.likeliest(network), traffic_type)
            score = max(score, min(before, ceiling))
        return score

    def update(self, sample: Sample) -> None:
        self.learn_ceiling(sample)
        progress = self.progress[0]
        began = self.model.observe(sample, progress.step)
        if began < 0:
            return
        self.detected[sample.network] += 1
        if began >= progress.last_event:  # not the event that another network has shown
            progress.events += 1
            progress.last_event = progress.step
            for other in range(len(self.detected)):
                if other != sample.network:
                    self.model.segments.doubt(other, _CHANGES_TOGETHER)

    def learn_ceiling(self, sample: Sample) -> None:
        """A stream scores no better than its own rate allows, so there is no more to look for."""
        demand, transfer = self.demand[sample.traffic_type], self.model.transfer
        rate_mbps = _UNKNOWN_DEMAND_MBPS if isnan(sample.offered_mbps) else sample.offered_mbps
        demand.flows += 1.0
        demand.rate_mbps += (rate_mbps - demand.rate_mbps) / demand.flows
        demand.best_mos = max(demand.best_mos, sample.mos)
        ample_mbps = _CEILING_HEADROOM * demand.rate_mbps
        ideal = transfer.curve_at(sample.network, sample.traffic_type, ample_mbps, 0.0, 0.0)
        demand.ceiling = max(demand.best_mos, transfer.reported(ideal))


def _estimate(sampler: KpiSampler, estimates: np.ndarray) -> None:
    model = sampler.model
    for network in range(estimates.shape[0]):
        hypothesis = model.segments.likeliest(network)
        for traffic_type in range(estimates.shape[1]):
            mean, _ = model.expected_mos(network, hypothesis, traffic_type)
            estimates[network, traffic_type] = mean


class KpiThompson(KernelPolicy):
    def build_kernel(
        self, spread: float, optimism: float, hazard: float, mismatch: float
    ) -> KpiSampler:
        n_networks = len(self.problem.networks)
        demand = np.zeros(len(self.problem.traffic_types), _DEMAND)
        demand["ceiling"] = BEST_MOS
        return KpiSampler(
            *(spread, optimism, hazard),
            model=new_network_model(self.problem, mismatch**2),
            progress=np.zeros(1, _PROGRESS),
            demand=demand,
            detected=np.zeros(n_networks, dtype=np.int64),
            scores=np.zeros(n_networks),
            stream=new_stream(self.rng),
        )

    def state(self) -> dict[str, float]:
        model = self.kernel.model
        estimates = np.empty((len(self.problem.networks), len(self.problem.traffic_types)))
        compiled(_estimate, self.kernel, estimates)(self.kernel, estimates)
        return {
            "types_differ": float(model.types_differ[0]),
            **self.per_network("changes", self.kernel.detected),
            **self.per_network("doubt", model.segments.probability[:, FRESH]),
            **self.per_network("estimate", estimates),
        }
