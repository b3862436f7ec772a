"""What kpi-thompson believes about each network, and how an outcome changes that.

A network has channels shared by all traffic types and, for each type, the parts of the MOS that it
would have got from every flow, and the values that its own flows did get. While the KPIs seem to
depend on the type, a type's own values can depart from the shared ones by a `mismatch`.
"""

from math import isnan, log, nan, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import jitable, kernel
from netsel_agent.jit.kernel_policy import Sample
from netsel_agent.policies.kpi_thompson.segments import (
    COUNT,
    FRESH,
    MEAN,
    SUM,
    Segments,
    new_segments,
)
from netsel_agent.policies.kpi_thompson.transfer import (
    DELAY,
    N_KPIS,
    N_PARTS,
    THROUGHPUT,
    Transfer,
    new_transfer,
)
from netsel_agent.problem import Problem
from netsel_bridge.ranges import WORST_MOS

# Loss is mostly 0 and now and then large, so change detection sees only its class.
_LOSS_CLASS_EDGES = (0.003, 0.04, 0.25)
_N_CLASSES = len(_LOSS_CLASS_EDGES) + 1
_SHARED_CLASS_WEIGHT = 30.0  # of the classes' usual shares, in outcomes
_OWN_CLASS_WEIGHT = 2.5

# A block of channels is DELAY, THROUGHPUT, MOS and the loss classes. The shared block comes first
# (with the loss level in place of MOS); then each type has its own, followed by its parts.
MOS = 2
_BLOCK = N_KPIS + _N_CLASSES

_KPI_MISMATCH = (0.5**2, 0.9**2)  # variances of log delay and log throughput
_EVIDENCE_FOR_SHARED = 5.0  # log likelihood ratio
_LARGE_OFFSET = 0.3

_DOWNLOAD_MOS_PER_LOG_DELAY = 1.2  # a short TCP transfer is paced by its round trips
_MIDSCALE_NOISE = 0.2  # of the variance that scores of only 1 and the ceiling would have
_FORECAST_WEIGHT = 0.5  # in outcomes, when guessing where on the scale a mean lies

# (mean, variance between segments, variance within one) before any outcome
_KPI_GUESSES = [(-2.0, 0.3, 0.1), (1.0, 0.3, 0.3)]
_OWN_GUESSES = [(-2.0, 0.3, 0.1), (1.0, 0.3, 0.1), (4.0, 0.3, 0.5)]
_PART_GUESSES = [(4.0, 0.3, 0.05), (0.0, 0.2, 0.1), (0.0, 0.2, 0.2)]
_UNUSED = (0.0, 1e-9, 1e-9)


@jitable
def own_block(traffic_type: int) -> int:
    return _BLOCK + traffic_type * (_BLOCK + N_PARTS)


@jitable
def _student(error: float, variance: float) -> float:
    """Proportional to the density of Student's t with 5 degrees of freedom."""
    return 1.0 / ((1.0 + error * error / (5.0 * variance)) ** 3 * sqrt(variance))


@kernel
class NetworkModel(NamedTuple):
    least_mismatch_mos: float  # a deviation
    is_download: np.ndarray  # [traffic type]
    segments: Segments
    transfer: Transfer
    log_delay: np.ndarray  # [network]; NaN before its first flow
    usual_log_delay: np.ndarray
    evidence: np.ndarray  # log likelihood ratio for a mismatch
    types_differ: np.ndarray
    class_counts: np.ndarray  # [traffic type, loss class]
    values: np.ndarray  # [channel]
    likelihood: np.ndarray  # [hypothesis]

    def prepare(self, traffic_type: int) -> None:
        """Bring the priors of the type's channels up to date."""
        first = own_block(traffic_type)
        for channel in range(N_KPIS):
            self.segments.refit(first + channel)
        for part in range(N_PARTS):
            self.segments.refit(first + _BLOCK + part)

    def shared_mos(self, network: int, hypothesis: int, traffic_type: int) -> tuple[float, float]:
        """The posterior mean and variance of the type's mean MOS, if all flows count alike."""
        first, mean, variance = own_block(traffic_type), 0.0, 0.0
        for part in range(first + _BLOCK, first + _BLOCK + N_PARTS):
            part_mean, part_variance, _ = self.segments.posterior(network, hypothesis, part)
            mean, variance = mean + part_mean, variance + part_variance
        return mean, variance

    def own_mos(
        self, network: int, hypothesis: int, traffic_type: int, ceiling: float
    ) -> tuple[float, float, float]:
        """The same if other types' flows give only a forecast; also the noise of one outcome."""
        segments, channel = self.segments, own_block(traffic_type) + MOS
        forecast, variance = self.shared_mos(network, hypothesis, traffic_type)
        slower = self.log_delay[network] - self.usual_log_delay[0]
        if self.is_download[traffic_type] and hypothesis != FRESH and not isnan(slower):
            forecast -= _DOWNLOAD_MOS_PER_LOG_DELAY * slower
        forecast = min(max(forecast, WORST_MOS), ceiling)
        # A bad forecast may only show another type's own congestion, so it rules nothing out.
        variance += (self.least_mismatch_mos + ceiling - forecast) ** 2

        # Scores scatter most in mid-scale, which the flows on a flawless network cannot teach.
        moments = segments.moments[network, channel]
        level = moments[SUM, hypothesis] + _FORECAST_WEIGHT * forecast
        level /= moments[COUNT, hypothesis] + _FORECAST_WEIGHT
        noise = segments.posterior(network, hypothesis, channel)[2]
        noise += _MIDSCALE_NOISE * max(ceiling - level, 0.0) * max(level - WORST_MOS, 0.0)
        mean, variance = self.with_own(network, hypothesis, channel, forecast, variance, noise)
        return mean, variance, noise

    def with_own(
        self,
        network: int,
        hypothesis: int,
        channel: int,
        mean: float,
        variance: float,
        noise: float,
    ) -> tuple[float, float]:
        """Correct a belief from all flows by a type's own values."""
        moments = self.segments.moments[network, channel]
        share = 1.0 / (moments[COUNT, hypothesis] + noise / variance)
        return (moments[SUM, hypothesis] + noise / variance * mean) * share, noise * share

    def density(self, sample: Sample, hypothesis: int, kpi: int, types_differ: bool) -> float:
        network, channel = sample.network, own_block(sample.traffic_type) + kpi
        mean, variance, noise = self.segments.posterior(network, hypothesis, kpi)
        mean += self.transfer.offset[kpi, sample.traffic_type]
        if types_differ:
            variance += _KPI_MISMATCH[kpi]
            noise = self.segments.posterior(network, hypothesis, channel)[2]
            mean, variance = self.with_own(network, hypothesis, channel, mean, variance, noise)
        return _student(self.values[channel] - mean, variance + noise)

    def observe(self, sample: Sample, step: int) -> int:
        """Learn from an outcome. If it shows a change, give the last step before it, else -1."""
        loss_class = N_KPIS
        for edge in _LOSS_CLASS_EDGES:
            loss_class += sample.loss_rate > edge
        self.fill_channels(sample, loss_class)
        self.likelihood[:] = 1.0
        for kpi in (DELAY, THROUGHPUT):
            if not isnan(self.values[kpi]):
                self.weigh_kpi(sample, kpi)
        self.judge_types()
        self.weigh_loss(sample, loss_class)
        self.segments.weigh(sample.network, step, self.likelihood)
        self.segments.extend(sample.network, self.values)
        self.note_delay(sample.network)
        return self.segments.find_change(sample.network)

    def note_delay(self, network: int) -> None:
        segments = self.segments
        self.log_delay[network] = segments.posterior(network, segments.likeliest(network), DELAY)[0]
        self.usual_log_delay[0] = np.nanmean(self.log_delay)

    def fill_channels(self, sample: Sample, loss_class: int) -> None:
        values, own = self.values, own_block(sample.traffic_type)
        values[:] = nan
        self.transfer.align(sample, 1.0 - self.segments.probability[sample.network, FRESH], values)
        usual_throughput = self.segments.prior[THROUGHPUT, MEAN]
        for traffic_type in range(len(self.transfer.thin)):
            parts = self.transfer.split_score(sample, traffic_type, values, usual_throughput)
            for part, value in enumerate(parts):
                values[own_block(traffic_type) + _BLOCK + part] = value
        for kpi in (DELAY, THROUGHPUT):
            values[own + kpi] = values[kpi] + self.transfer.offset[kpi, sample.traffic_type]
        values[own + MOS] = sample.mos
        values[loss_class] = values[own + loss_class] = 1.0

    def weigh_kpi(self, sample: Sample, kpi: int) -> None:
        self.segments.refit(kpi)
        for hypothesis in range(FRESH + 1):
            density = self.density(sample, hypothesis, kpi, self.types_differ[0])
            self.likelihood[hypothesis] *= density
        leader = self.segments.leader[sample.network]
        apart = self.density(sample, leader, kpi, True)
        self.evidence[0] += log(apart / self.density(sample, leader, kpi, False))

    def judge_types(self) -> None:
        """Types differ until the KPIs have shown that they do not."""
        self.types_differ[0] = self.evidence[0] > -_EVIDENCE_FOR_SHARED
        for kpi in (DELAY, THROUGHPUT):
            for offset in self.transfer.offset[kpi]:
                self.types_differ[0] |= abs(offset) > _LARGE_OFFSET

    def weigh_loss(self, sample: Sample, loss_class: int) -> None:
        seen = self.class_counts[sample.traffic_type]
        usual_share = seen[loss_class - N_KPIS] / seen.sum()
        seen[loss_class - N_KPIS] += 1.0
        first, weight = 0, _SHARED_CLASS_WEIGHT
        if self.types_differ[0]:
            first, weight = own_block(sample.traffic_type), _OWN_CLASS_WEIGHT
        for hypothesis in range(FRESH + 1):
            counts = self.segments.moments[sample.network, first:, COUNT, hypothesis]
            share = (counts[loss_class] + weight * usual_share) / (counts[DELAY] + weight)
            self.likelihood[hypothesis] *= share


def new_network_model(problem: Problem, least_mismatch_mos: float) -> NetworkModel:
    transfer, types = new_transfer(problem), map(problem.traffic_of, problem.traffic_types)
    guess = [*_KPI_GUESSES, *[_UNUSED] * (1 + _N_CLASSES)]
    for thin in transfer.thin:
        delay, throughput, loss = _PART_GUESSES
        guess += [*_OWN_GUESSES, *[_UNUSED] * _N_CLASSES]
        guess += [delay, _UNUSED if thin else throughput, loss]
    return NetworkModel(
        least_mismatch_mos,
        np.array([bool(traffic and traffic.is_download) for traffic in types]),
        new_segments(len(problem.networks), np.array(guess)),
        transfer,
        log_delay=np.full(len(problem.networks), nan),
        usual_log_delay=np.zeros(1),
        evidence=np.zeros(1),
        types_differ=np.ones(1, dtype=np.bool_),
        class_counts=np.ones((len(problem.traffic_types), _N_CLASSES)),
        values=np.zeros(len(guess)),
        likelihood=np.ones(FRESH + 1),
    )
