from math import log, nan, sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.kernels.base import KernelPolicy, Sample
from netsel_agent.kernels.jit import kernel
from netsel_agent.kernels.sampling import best_available, new_stream, normal
from netsel_agent.kernels.segments import *
from netsel_agent.kernels.transfer import Transfer, new_transfer

TUNE = np.zeros(40)
for k, v in {
    0: 0.05,
    1: 0.3,
    2: 1,
    3: 0.005,
    4: 1,
    5: 0.3,
    6: 4,
    7: 0.4,
    8: 100,
    9: 0.5,
    10: 0.2,
    11: 10,
    12: 0.5,
    13: 20,
    14: 0,
    15: 0,
    16: 0.05,
    17: 4,
}.items():
    TUNE[k] = v
_PROGRESS = np.dtype([("step", "i8"), ("events", "i8"), ("last_event", "i8"), ("mismatch", "f8")])
_MISMATCHES = (0.0, 0.05**2, 0.15**2, 0.4**2, 1.0)


@kernel
class KpiPosterior(NamedTuple):
    tune: np.ndarray
    segments: Segments
    transfer: Transfer
    progress: np.ndarray
    evidence: np.ndarray
    detected: np.ndarray
    values: np.ndarray
    scores: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray, signal_db: np.ndarray) -> int:
        progress = self.progress[0]
        progress.step += 1
        hazard = self.tune[12] * (progress.events + 1) / (progress.step + self.tune[8])
        for part in range(4):
            self.segments.refit(N_KPIS + 4 * traffic_type + part)
        for network in range(len(available)):
            self.segments.doubt(network, hazard)
            if available[network]:
                hypothesis = self.segments.draw_hypothesis(network, self.stream)
                mean, variance = self.belief(network, hypothesis, traffic_type, progress.mismatch)
                self.scores[network] = mean + self.tune[7] * sqrt(variance) * normal(self.stream)
        return best_available(self.scores, available, self.stream)

    def belief(self, network, hypothesis, traffic_type, mismatch) -> tuple[float, float]:
        mean = variance = 0.0
        first = N_KPIS + 4 * traffic_type
        for channel in range(first, first + 3):
            a, b, _ = self.segments.posterior(network, hypothesis, channel)
            mean, variance = mean + a, variance + b
        own = self.segments.moments[network, first + 3]
        count = own[COUNT, hypothesis]
        if mismatch == 0.0 or count == 0.0:
            return mean, variance + mismatch
        error = self.segments.posterior(network, hypothesis, first + 3)[2] / count
        gain = mismatch / (mismatch + error)
        return mean + gain * (own[SUM, hypothesis] / count - mean), (
            1 - gain
        ) ** 2 * variance + gain * error

    def update(self, sample: Sample) -> None:
        network, values, progress = sample.network, self.values, self.progress[0]
        n_types = len(self.transfer.thin)
        self.transfer.align(sample, 1.0 - self.segments.probability[network, FRESH], values)
        typical = self.segments.prior[THROUGHPUT, 0]
        for traffic_type in range(n_types):
            self.transfer.score(
                sample, traffic_type, values, typical, values[N_KPIS + 4 * traffic_type :]
            )
        self.learn_mismatch(sample)
        loss_class = int(values[LOSS] > 0.07) + int(values[LOSS] > 0.2) + int(values[LOSS] > 0.5)
        self.segments.weigh(network, values, loss_class)
        began = self.segments.extend(network, progress.step, values, loss_class)
        if began >= 0:
            self.detected[network] += 1
            if began >= progress.last_event:
                progress.events += 1
                progress.last_event = progress.step
                for other in range(len(self.detected)):
                    if other != network:
                        self.segments.doubt(other, self.tune[9])

    def learn_mismatch(self, sample: Sample) -> None:
        leader = self.segments.leader[sample.network]
        for index, mismatch in enumerate(_MISMATCHES):
            mean, _ = self.belief(sample.network, leader, sample.traffic_type, mismatch)
            self.evidence[index] -= (sample.mos - mean) ** 2
        self.progress[0].mismatch = _MISMATCHES[np.argmax(self.evidence)]


class KpiThompson(KernelPolicy):
    def build_kernel(self) -> KpiPosterior:
        n_networks, n_types = len(self.problem.networks), len(self.problem.traffic_types)
        tune = TUNE.copy()
        guess = [(-2.0, 0.3, 0.1), (1.0, 0.3, 0.3), (0.05, 0.01, 0.01)]
        for name in self.problem.traffic_types:
            thin = self.problem.mos_table.is_thin(name)
            guess += [
                (4.0, tune[10], 0.05),
                (0, 1e-9 if thin else tune[16], 1e-9 if thin else 0.1),
                (0, tune[16], 0.2),
                (4.0, tune[10], 0.3),
            ]
        return KpiPosterior(
            tune,
            new_segments(n_networks, np.array(guess), tune),
            new_transfer(self.problem, tune),
            progress=np.zeros(1, _PROGRESS),
            evidence=np.array([0, -1, -1.5, -2, -3.0]),
            detected=np.zeros(n_networks, dtype=np.int64),
            values=np.zeros(len(guess)),
            scores=np.zeros(n_networks),
            stream=new_stream(self.rng),
        )

    def state(self) -> dict[str, float]:
        return self.per_network("changes", self.kernel.detected)
