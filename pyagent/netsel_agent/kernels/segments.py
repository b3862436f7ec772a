from math import sqrt
from typing import NamedTuple

import numpy as np

from netsel_agent.kernels.jit import jitable, kernel
from netsel_agent.kernels.sampling import uniform

N_KPIS = 3
DELAY, THROUGHPUT, LOSS = range(N_KPIS)
N_CLASSES = 4
COUNT, SUM, SQUARES, NOISE = range(4)
N_HYPOTHESES = 8
FRESH = N_HYPOTHESES  # a slot that stays empty: "it changed since the last flow"


@kernel
class Segments(NamedTuple):
    tune: np.ndarray
    moments: np.ndarray  # [network, channel, moment, hypothesis]
    classes: np.ndarray  # [network, class, hypothesis]
    class_totals: np.ndarray
    probability: np.ndarray  # [network, hypothesis]
    began: np.ndarray  # [network, hypothesis]: the last step before it could have begun
    last_seen: np.ndarray  # [network]
    leader: np.ndarray  # [network]: the hypothesis that stands for the current segment
    ended: np.ndarray  # [channel, moment]: the means of the segments that are over
    noise: np.ndarray  # [channel, (count, squares)]: residuals inside segments
    guess: np.ndarray  # [channel, (mean, spread², noise²)]: before any outcome
    prior: np.ndarray  # [channel, (mean, spread², noise²)]

    def summary(self, channel: int, count: float, total: float):
        error = self.prior[channel, 2] / count
        weight = (self.prior[channel, 1] / (self.prior[channel, 1] + error)) ** 2
        mean = total / count
        return weight, weight * mean, weight * (mean * mean - error)

    def refit(self, channel: int) -> None:
        guess, prior = self.guess[channel], self.prior[channel]
        prior[2] = (guess[2] + self.noise[channel, 1]) / (1.0 + self.noise[channel, 0])
        count, total, squares = (
            self.ended[channel, 0],
            self.ended[channel, 1],
            self.ended[channel, 2],
        )
        for network in range(len(self.leader)):
            moments, leader = self.moments[network, channel], self.leader[network]
            if moments[COUNT, leader] > 0.0:
                a, b, c = self.summary(channel, moments[COUNT, leader], moments[SUM, leader])
                count, total, squares = count + a, total + b, squares + c
        mean = (total + self.tune[0] * guess[0]) / (count + self.tune[0])
        scatter = max(squares - 2.0 * mean * total + count * mean**2, 0.0)
        prior[0] = mean
        prior[1] = (scatter + self.tune[1] * guess[1]) / (max(count - 1.0, 0.0) + self.tune[1])

    def posterior(self, network: int, hypothesis: int, channel: int):
        moments, prior = self.moments[network, channel], self.prior[channel]
        count, total, noise = moments[COUNT, hypothesis], moments[SUM, hypothesis], prior[2]
        if count > 1.0:
            scatter = moments[SQUARES, hypothesis] - total * total / count
            noise = (self.tune[11] * noise + scatter) / (self.tune[11] + count - 1.0)
        prior_weight = noise / prior[1]
        share = 1.0 / (count + prior_weight)
        return (total + prior_weight * prior[0]) * share, noise * share, noise

    def doubt(self, network: int, chance: float) -> None:
        """The network changed just now with probability `chance`."""
        for hypothesis in range(FRESH + 1):
            self.probability[network, hypothesis] *= 1.0 - chance
        self.probability[network, FRESH] += chance

    def draw_hypothesis(self, network: int, stream: np.ndarray) -> int:
        left = uniform(stream)
        for hypothesis in range(N_HYPOTHESES):
            left -= self.probability[network, hypothesis]
            if left < 0.0:
                return hypothesis
        return FRESH

    def weigh(self, network: int, values: np.ndarray, loss_class: int) -> None:
        probability = self.probability[network]
        for kpi in range(2):
            if values[kpi] != values[kpi]:
                continue
            self.refit(kpi)
            for hypothesis in range(FRESH + 1):
                mean, variance, noise = self.posterior(network, hypothesis, kpi)
                variance = variance + noise * self.tune[2]
                tail = 1.0 + (values[kpi] - mean) ** 2 / (15.0 * variance)
                probability[hypothesis] /= tail**8 * sqrt(variance)
        share = self.class_totals[loss_class] / self.class_totals.sum()
        for hypothesis in range(FRESH + 1):
            probability[hypothesis] *= (
                self.classes[network, loss_class, hypothesis] + self.tune[13] * share
            ) / (self.moments[network, DELAY, COUNT, hypothesis] + self.tune[13])

    def extend(self, network: int, step: int, values: np.ndarray, loss_class: int) -> int:
        """Add an outcome. If that shows a change, return the last step before it, else -1."""
        probability, leader = self.probability[network], self.leader[network]
        self.open_hypothesis(network)
        self.last_seen[network] = step
        self.class_totals[loss_class] += 1.0
        for hypothesis in range(N_HYPOTHESES):
            self.classes[network, loss_class, hypothesis] += 1.0
        for channel in range(len(values)):
            value = values[channel]
            if value != value:
                continue
            moments = self.moments[network, channel]
            count = moments[COUNT, leader]
            if count > 0.0:
                residual = value - moments[SUM, leader] / count
                self.noise[channel, 0] += probability[leader]
                self.noise[channel, 1] += probability[leader] * residual**2 * count / (count + 1.0)
            for hypothesis in range(N_HYPOTHESES):
                moments[COUNT, hypothesis] += 1.0
                moments[SUM, hypothesis] += value
                moments[SQUARES, hypothesis] += value * value
        if probability[leader] > self.tune[3]:
            return -1
        self.leader[network] = successor = np.argmax(probability)
        began = self.began[network]
        if began[successor] <= began[leader]:
            return -1
        for channel in range(len(values)):
            moments = self.moments[network, channel]
            count = moments[COUNT, leader] - moments[COUNT, successor]
            if count > 0.0:
                a, b, c = self.summary(
                    channel, count, moments[SUM, leader] - moments[SUM, successor]
                )
                self.ended[channel, 0] += a
                self.ended[channel, 1] += b
                self.ended[channel, 2] += c
        return began[successor]

    def open_hypothesis(self, network: int) -> None:
        """Give the fresh hypothesis the slot of the least likely one, and normalise."""
        probability, began = self.probability[network], self.began[network]
        slot = (self.leader[network] + 1) % N_HYPOTHESES
        for hypothesis in range(N_HYPOTHESES):
            if hypothesis != self.leader[network] and probability[hypothesis] < probability[slot]:
                slot = hypothesis
        # The one that began next after it inherits its probability.
        heir = FRESH
        began[FRESH] = self.last_seen[network]
        for hypothesis in range(N_HYPOTHESES):
            if began[slot] < began[hypothesis] < began[heir]:
                heir = hypothesis
        probability[heir] += probability[slot] * self.tune[14]
        probability[slot], probability[FRESH] = probability[FRESH], 0.0
        began[slot] = began[FRESH]
        self.moments[network, :, :, slot] = 0.0
        self.classes[network, :, slot] = 0.0
        total = probability.sum()
        for hypothesis in range(N_HYPOTHESES):
            probability[hypothesis] /= total


def new_segments(n_networks: int, guess: np.ndarray, tune) -> Segments:
    probability = np.zeros((n_networks, FRESH + 1))
    probability[:, 0] = 1.0
    return Segments(
        tune,
        moments=np.zeros((n_networks, len(guess), 3, FRESH + 1)),
        classes=np.zeros((n_networks, N_CLASSES, FRESH + 1)),
        class_totals=np.ones(N_CLASSES),
        probability=probability,
        began=np.zeros((n_networks, FRESH + 1), dtype=np.int64),
        last_seen=np.zeros(n_networks, dtype=np.int64),
        leader=np.zeros(n_networks, dtype=np.int64),
        ended=np.zeros((len(guess), 3)),
        noise=np.zeros((len(guess), 2)),
        guess=guess,
        prior=guess.copy(),
    )
