"""What a network is worth to one flow, given that its outcome also guides the next `flows`.

The worth is the sure score w at which trying the network breaks even:

    w = E[x] + flows · E[max(x − w, 0)]

where x is the network's mean as it will be believed after this one try, capped at a ceiling.
"""

from math import erfc, exp, pi, sqrt
from typing import NamedTuple

from netsel_agent.jit.compiler import jitable, kernel

_TOLERANCE_MOS = 1e-4
_MOST_STEPS = 30


@kernel
class Prospect(NamedTuple):
    """With probability `weight`, x is normal with this mean and deviation."""

    weight: float
    mean: float
    deviation: float

    def chance_above(self, level: float) -> float:
        return self.weight * erfc((level - self.mean) / (self.deviation * sqrt(2.0))) / 2

    def excess_over(self, level: float) -> float:
        """This case's share of E[max(x − level, 0)], without the cap."""
        density = exp(-(((level - self.mean) / self.deviation) ** 2) / 2) / sqrt(2 * pi)
        tail = (self.mean - level) * self.chance_above(level)
        return self.weight * self.deviation * density + tail


@jitable
def prospect_of(weight: float, belief: tuple[float, float, float]) -> Prospect:
    """From a belief's mean and variance, and the variance of one outcome around the truth."""
    mean, variance, noise = belief
    return Prospect(weight, mean, variance / sqrt(variance + noise))


@jitable
def worth(first: Prospect, second: Prospect, ceiling: float, flows: float) -> float:
    """The two weights sum to 1."""
    over_ceiling = first.excess_over(ceiling) + second.excess_over(ceiling)
    level = expected = first.weight * first.mean + second.weight * second.mean - over_ceiling
    for _ in range(_MOST_STEPS):  # Newton's method, which a convex equation keeps from overshooting
        gain = first.excess_over(level) + second.excess_over(level) - over_ceiling
        slope = 1.0 + flows * (first.chance_above(level) + second.chance_above(level))
        step = (expected + flows * gain - level) / slope
        level += step
        if step < _TOLERANCE_MOS:
            break
    return level
