"""Bayesian online change-point detection, one filter per network.

Each network keeps a few hypotheses on when its current segment began. A hypothesis holds the
count, sum and sum of squares of every channel (a measured number) since then. The prior of a new
segment is fitted to the segments seen so far, on all networks.
"""

from math import isnan
from typing import NamedTuple

import numpy as np

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.sampling import uniform

N_HYPOTHESES = 8
FRESH = N_HYPOTHESES  # one more, which stays empty: "it changed since its last flow"
COUNT, SUM, SQUARES = range(3)
MEAN, SPREAD, NOISE = range(3)  # of segment means, their variance, and the variance inside one

_GUESSED_MEAN_WEIGHT = 0.4  # in segments
_GUESSED_SPREAD_WEIGHT = 1.0
_POOLED_NOISE_WEIGHT = 25.0  # in outcomes
_OUTLIER_SHARE = 0.02  # so that one odd flow cannot condemn a network
_REFUTED = 0.005


@kernel
class Segments(NamedTuple):
    moments: np.ndarray  # [network, channel, moment, hypothesis]
    probability: np.ndarray  # [network, hypothesis]
    began: np.ndarray  # [network, hypothesis]: the step of the network's last flow before it
    leader: np.ndarray  # [network]: the hypothesis that stands until it is refuted
    ended: np.ndarray  # [channel, moment] of the means of the segments that are over
    residuals: np.ndarray  # [channel, moment] inside segments
    guess: np.ndarray  # [channel, MEAN | SPREAD | NOISE] before any outcome
    prior: np.ndarray  # the same, fitted

    def posterior(self, network: int, hypothesis: int, channel: int) -> tuple[float, float, float]:
        """The channel's mean in that segment, the variance of that, and the noise variance."""
        moments, prior = self.moments[network, channel], self.prior[channel]
        count, total, noise = moments[COUNT, hypothesis], moments[SUM, hypothesis], prior[NOISE]
        if count > 1.0:
            scatter = max(moments[SQUARES, hypothesis] - total * total / count, 0.0)
            noise = (_POOLED_NOISE_WEIGHT * noise + scatter) / (_POOLED_NOISE_WEIGHT + count - 1.0)
        prior_weight = noise / prior[SPREAD]
        share = 1.0 / (count + prior_weight)
        return (total + prior_weight * prior[MEAN]) * share, noise * share, noise

    def refit(self, channel: int) -> None:
        """Fit the channel's prior by moments."""
        guess, prior, ended = self.guess[channel], self.prior[channel], self.ended[channel]
        residuals = self.residuals[channel]
        prior[NOISE] = (guess[NOISE] + residuals[SQUARES]) / (1.0 + residuals[COUNT])
        count, total, squares = ended[COUNT], ended[SUM], ended[SQUARES]
        for network, leader in enumerate(self.leader):
            moments = self.moments[network, channel]
            more = self.summarise(channel, moments[COUNT, leader], moments[SUM, leader])
            count, total, squares = count + more[0], total + more[1], squares + more[2]
        mean = (total + _GUESSED_MEAN_WEIGHT * guess[MEAN]) / (count + _GUESSED_MEAN_WEIGHT)
        scatter = max(squares - 2.0 * mean * total + count * mean * mean, 0.0)
        scatter += _GUESSED_SPREAD_WEIGHT * guess[SPREAD]
        prior[MEAN] = mean
        prior[SPREAD] = scatter / (max(count - 1.0, 0.0) + _GUESSED_SPREAD_WEIGHT)

    def summarise(self, channel: int, count: float, total: float) -> tuple[float, float, float]:
        """What one segment adds to the prior's moments: less if its mean is mostly noise."""
        if count <= 0.0:
            return 0.0, 0.0, 0.0
        mean, error = total / count, self.prior[channel, NOISE] / count
        weight = (self.prior[channel, SPREAD] / (self.prior[channel, SPREAD] + error)) ** 2
        return weight, weight * mean, weight * (mean * mean - error)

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

    def likeliest(self, network: int) -> int:
        return int(np.argmax(self.probability[network, :N_HYPOTHESES]))

    def weigh(self, network: int, step: int, likelihood: np.ndarray) -> None:
        """Apply Bayes' rule, and move the fresh hypothesis into the least likely one's slot."""
        probability, leader = self.probability[network], self.leader[network]
        for hypothesis in range(FRESH + 1):
            probability[hypothesis] *= likelihood[hypothesis] + _OUTLIER_SHARE * likelihood[FRESH]
        slot = (leader + 1) % N_HYPOTHESES
        for hypothesis in range(N_HYPOTHESES):
            if hypothesis != leader and probability[hypothesis] < probability[slot]:
                slot = hypothesis
        probability[slot], probability[FRESH] = probability[FRESH], 0.0
        self.began[network, slot], self.began[network, FRESH] = self.began[network, FRESH], step
        self.moments[network, :, :, slot] = 0.0
        total = probability.sum()
        for hypothesis in range(N_HYPOTHESES):
            probability[hypothesis] /= total

    def extend(self, network: int, values: np.ndarray) -> None:
        """Add one value per channel to every hypothesis. NaN is no value."""
        leader = self.leader[network]
        trust = self.probability[network, leader]
        for channel, value in enumerate(values):
            if isnan(value):
                continue
            moments = self.moments[network, channel]
            count = moments[COUNT, leader]
            if count > 0.0:
                residual = value - moments[SUM, leader] / count
                self.residuals[channel, COUNT] += trust
                self.residuals[channel, SQUARES] += trust * residual**2 * count / (count + 1.0)
            for hypothesis in range(N_HYPOTHESES):
                moments[COUNT, hypothesis] += 1.0
                moments[SUM, hypothesis] += value
                moments[SQUARES, hypothesis] += value * value

    def find_change(self, network: int) -> int:
        """If a later hypothesis has refuted the leader, the last step before it; else -1."""
        leader = self.leader[network]
        if self.probability[network, leader] > _REFUTED:
            return -1
        self.leader[network] = successor = self.likeliest(network)
        if self.began[network, successor] <= self.began[network, leader]:
            return -1
        for channel in range(len(self.ended)):
            moments = self.moments[network, channel]
            count = moments[COUNT, leader] - moments[COUNT, successor]
            total = moments[SUM, leader] - moments[SUM, successor]
            for moment, amount in enumerate(self.summarise(channel, count, total)):
                self.ended[channel, moment] += amount
        return self.began[network, successor]


def new_segments(n_networks: int, guess: np.ndarray) -> Segments:
    probability = np.zeros((n_networks, FRESH + 1))
    probability[:, 0] = 1.0
    return Segments(
        moments=np.zeros((n_networks, len(guess), 3, FRESH + 1)),
        probability=probability,
        began=np.zeros((n_networks, FRESH + 1), dtype=np.int64),
        leader=np.zeros(n_networks, dtype=np.int64),
        ended=np.zeros_like(guess),
        residuals=np.zeros_like(guess),
        guess=guess,
        prior=guess.copy(),
    )
