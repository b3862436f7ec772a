"""Thompson sampling draws each network's mean reward from its posterior, and takes the highest.

The prior is normal around mid-scale, and rewards have normal noise of deviation σ. Thompson,
Biometrika 25, 1933.

>>> from netsel import Flow, Outcome, make_policy
>>> policy, flow = make_policy("thompson,sigma=2", n_networks=2), Flow(0, "voice-call")
>>> policy.update(flow, 0, Outcome(0.1, 0.05, 0.0, mos=5.0))
>>> policy.state()["estimate/0"]  # the prior, 3 ± 2, counts as much as this one outcome
4.0
"""

from math import sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from netsel_agent.jit.compiler import kernel
from netsel_agent.jit.kernel_policy import KernelPolicy, Sample
from netsel_agent.jit.sampling import best_available, new_stream, normal
from netsel_agent.parameters import PolicyParameters
from netsel_agent.reward import MIDDLE_REWARD, REWARD_SPAN

_PRIOR_VARIANCE = (REWARD_SPAN / 2) ** 2


@kernel
class GaussianPosterior(NamedTuple):
    noise_variance: float
    mean: np.ndarray
    variance: np.ndarray
    scores: np.ndarray
    stream: np.ndarray

    def choose(self, traffic_type: int, available: np.ndarray) -> int:
        for network in range(len(available)):
            spread = sqrt(self.variance[network])
            self.scores[network] = self.mean[network] + spread * normal(self.stream)
        return best_available(self.scores, available, self.stream)

    def update(self, sample: Sample) -> None:
        network = sample.network
        gain = self.variance[network] / (self.variance[network] + self.noise_variance)
        self.mean[network] += gain * (sample.reward - self.mean[network])
        self.variance[network] = gain * self.noise_variance


class Thompson(KernelPolicy):
    summary = "Gaussian Thompson sampling, blind to the traffic type"
    context_free = True
    tuned = "sigma", (0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.5, 2.5)

    class Parameters(PolicyParameters, frozen=True):
        sigma: Annotated[float, Meta(ge=1e-6, le=1e6)] = 1.0

    def build_kernel(self, parameters: Parameters) -> GaussianPosterior:
        n_networks = len(self.problem.networks)
        prior = np.full(n_networks, MIDDLE_REWARD), np.full(n_networks, _PRIOR_VARIANCE)
        scores = np.zeros(n_networks)
        return GaussianPosterior(parameters.sigma**2, *prior, scores, new_stream(self.rng))

    def state(self) -> dict[str, float]:
        deviations = self.per_network("deviation", np.sqrt(self.kernel.variance) / self._scale)
        return self.estimates(self.kernel.mean) | deviations
