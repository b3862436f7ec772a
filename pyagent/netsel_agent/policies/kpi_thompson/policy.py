"""kpi-thompson: scores each network by what all flows' KPIs say about it, and takes the best.

It predicts from the MOS curves, so the reward must be the MOS, less any charges.
docs/kpi-thompson.md describes the method. Calls alone teach it which network suits a game:

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("kpi-thompson", n_networks=2), Flow(0, "voice-call")
>>> for _ in range(10):
...     policy.update(flow, 0, Outcome(0.1, delay_s=0.4, loss_rate=0.0, mos=3.0))
...     policy.update(flow, 1, Outcome(0.1, delay_s=0.02, loss_rate=0.0, mos=4.0))
>>> policy.choose(Flow(1, "online-game"))
1
"""

from math import isnan, sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from netsel_agent.charges import usual_charges
from netsel_agent.jit.compiler import compiled, kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream, normal
from netsel_agent.jit.sensed import PREVIOUS
from netsel_agent.outcome_table import is_switch
from netsel_agent.parameters import NonNegative, PolicyParameters
from netsel_agent.policies.kpi_thompson.lookahead import prospect_of, worth
from netsel_agent.policies.kpi_thompson.network_model import NetworkModel, new_network_model
from netsel_agent.policies.kpi_thompson.segments import FRESH
from netsel_bridge.ranges import BEST_MOS
from netsel_bridge.reward_terms import RewardTerms

_PROGRESS = np.dtype([("step", "i8"), ("events", "i8"), ("last_event", "i8")])
_DEMAND = np.dtype([("flows", "f8"), ("ceiling", "f8"), ("is_paced", "?")])

_STEPS_BEFORE_FIRST_CHANGE = 170.0
_CHANGES_TOGETHER = 0.5  # the chance that another network changed when one did
_AMPLE_MBPS = 1e4
_REACH = 0.8  # the share of the way to the ceiling that a draw can go


@kernel
class KpiSampler(NamedTuple):
    spread: float
    optimism: float
    hazard: float
    switch_cost: float
    charges: np.ndarray  # [traffic type, network]
    sensed: np.ndarray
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
        demand = self.demand[traffic_type]
        share = (demand.flows + 1) / (progress.step + len(self.demand))
        flows_ahead = self.optimism * share / change_rate
        self.model.prepare(traffic_type)
        for network in range(len(available)):
            self.model.segments.doubt(network, self.hazard * change_rate)
            if not available[network]:
                continue
            if self.model.types_differ[0]:
                # Each type now rests on few flows, where looking ahead wastes fewer than draws do.
                self.scores[network] = self.worth_of(network, traffic_type, flows_ahead)
            else:
                self.scores[network] = self.draw_score(network, traffic_type)
            self.scores[network] -= self.charges[traffic_type, network]
            if self.switch_cost and is_switch(self.sensed[PREVIOUS], network):
                self.scores[network] -= self.switch_cost
        return best_available(self.scores, available, self.stream)

    def worth_of(self, network: int, traffic_type: int, flows_ahead: float) -> float:
        model, ceiling = self.model, self.demand[traffic_type].ceiling
        doubt = model.segments.probability[network, FRESH]
        unchanged = model.own_mos(network, model.segments.likeliest(network), traffic_type, ceiling)
        changed = model.own_mos(network, FRESH, traffic_type, ceiling)
        return worth(
            prospect_of(1.0 - doubt, unchanged), prospect_of(doubt, changed), ceiling, flows_ahead
        )

    def draw_score(self, network: int, traffic_type: int) -> float:
        model, segments = self.model, self.model.segments
        ceiling = self.demand[traffic_type].ceiling
        hypothesis = segments.draw_hypothesis(network, self.stream)
        mean, variance = model.shared_mos(network, hypothesis, traffic_type)
        bonus = self.spread * normal(self.stream) * sqrt(variance)
        if bonus > 0.0:
            room = _REACH * max(ceiling - mean, 0.0)
            bonus *= room / sqrt(bonus * bonus + room * room)
        score = min(mean, ceiling) + bonus
        if hypothesis == FRESH:
            # A network that may have got worse is still used: that is how to find out.
            before, _ = model.shared_mos(network, segments.likeliest(network), traffic_type)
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
        rate_mbps = _AMPLE_MBPS
        if demand.is_paced and not isnan(sample.offered_mbps):
            rate_mbps = sample.offered_mbps
        ideal = sample.mos
        for network in range(len(self.scores)):  # each technology can have its own curve
            flawless = transfer.curve_at(network, sample.traffic_type, rate_mbps, 0.0, 0.0)
            ideal = max(ideal, transfer.reported(flawless))
        demand.flows += 1.0
        demand.ceiling += (ideal - demand.ceiling) / demand.flows


def _estimate(sampler: KpiSampler, estimates: np.ndarray) -> None:
    model = sampler.model
    for network in range(estimates.shape[0]):
        hypothesis = model.segments.likeliest(network)
        for traffic_type in range(estimates.shape[1]):
            if model.types_differ[0]:
                ceiling = sampler.demand[traffic_type].ceiling
                mean = model.own_mos(network, hypothesis, traffic_type, ceiling)[0]
            else:
                mean = model.shared_mos(network, hypothesis, traffic_type)[0]
            estimates[network, traffic_type] = mean


class KpiThompson(KernelPolicy):
    summary = "learns each network from every flow's KPIs and detects its changes"

    class Parameters(PolicyParameters, frozen=True):
        spread: NonNegative = 0.3
        optimism: NonNegative = 0.6
        hazard: Annotated[float, Meta(ge=1e-6, le=1)] = 0.1
        mismatch: Annotated[float, Meta(ge=1e-3, le=1e6)] = 0.3

    @classmethod
    def why_unfit(cls, reward: RewardTerms) -> str | None:
        if reward.function or reward.score != "mos":
            return f"it predicts the MOS from its curves, not {reward.function or reward.score}"
        return None

    def needs_context(self) -> bool:
        return self.problem.reward.switch_cost > 0

    def build_kernel(self, parameters: Parameters) -> KpiSampler:
        n_networks = len(self.problem.networks)
        types = map(self.problem.traffic_of, self.problem.traffic_types)
        demand = [(0, BEST_MOS, bool(traffic and not traffic.is_download)) for traffic in types]
        return KpiSampler(
            *(parameters.spread, parameters.optimism, parameters.hazard),
            switch_cost=float(self.problem.reward.switch_cost),
            charges=usual_charges(self.problem),
            sensed=self.sensed,
            model=new_network_model(self.problem, parameters.mismatch),
            progress=np.zeros(1, _PROGRESS),
            demand=np.array(demand, _DEMAND),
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
