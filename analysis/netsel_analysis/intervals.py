"""Student intervals over seeds, with Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

ALPHA = 0.05
MARGIN_MOS = 0.05
_POWER = 0.8
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds. Its standard error is NaN when the seeds are too few to give one."""

    mean: float
    standard_error: float
    seeds: int

    def interval(self, confidence: float = 1 - ALPHA) -> tuple[float, float]:
        half_width = float(stdtrit(self.seeds - 1, (1 + confidence) / 2)) * self.standard_error
        return self.mean - half_width, self.mean + half_width

    @property
    def p_value(self) -> float:
        """Two-sided, against a true mean of zero."""
        if math.isnan(self.standard_error) or self.mean == 0:
            return 1.0
        if self.standard_error == 0:
            return 0.0
        return float(2 * stdtr(self.seeds - 1, -abs(self.mean) / self.standard_error))

    def more_seeds(self, alpha: float, margin: float = MARGIN_MOS) -> int:
        """Guess the further seeds that give an 80% chance to clear zero or fit in the margin."""
        if math.isnan(self.standard_error):
            return max(3 - self.seeds, 1)
        room = max(abs(self.mean), margin - abs(self.mean))
        spread = self.standard_error * math.sqrt(self.seeds)
        totals = np.arange(self.seeds + 1, self.seeds + 10_001)
        reach = (stdtrit(totals - 1, 1 - alpha / 2) + ndtri(_POWER)) * spread / np.sqrt(totals)
        return min(int(np.count_nonzero(reach > room)) + 1, len(totals))


def estimate(values: ArrayLike, pooled: int = 1) -> Estimate:
    """Estimate the mean of one value per seed. NaN values are left out.

    Where each value rests on `pooled` of the seeds' recordings, the values overlap and vary less
    than independent ones would. The standard error is then the delete-d jackknife's.
    """
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    seeds = len(sample)
    if seeds <= pooled:
        return Estimate(float(sample.mean()) if seeds else math.nan, math.nan, seeds)
    mean, spread = (
        float(value) if abs(value) > _ROUNDING else 0.0
        for value in (sample.mean(), sample.std(ddof=1))
    )
    if seeds == 2 and spread == 0:  # means of rounded MOS tie by chance too often to trust
        return Estimate(mean, math.nan, seeds)
    overlap = pooled * (seeds - 1) / (seeds - pooled)
    return Estimate(mean, spread * math.sqrt(overlap / seeds), seeds)


@dataclass(frozen=True)
class Judged:
    """An estimate with its interval after Holm's correction, which has the level `alpha`."""

    estimate: Estimate
    low: float
    high: float
    alpha: float

    @property
    def sign(self) -> int:
        """+1 or -1 if the interval is clear of zero on that side, else 0."""
        return int(self.low > 0) - int(self.high < 0)

    def within(self, margin: float) -> bool:
        return -margin < self.low and self.high < margin


def holm(estimates: Sequence[Estimate], alpha: float = ALPHA) -> list[Judged]:
    """Widen each interval so that it excludes zero exactly when Holm's procedure rejects zero.

    Libraries give Holm's decisions, but not the level of each test, which its interval needs.
    """
    p_values = [each.p_value for each in estimates]
    judged = {}
    undecided = len(estimates)
    for index in sorted(range(len(estimates)), key=p_values.__getitem__):
        level = alpha / undecided
        judged[index] = Judged(estimates[index], *estimates[index].interval(1 - level), level)
        if p_values[index] < level:
            undecided -= 1
    return [judged[index] for index in range(len(estimates))]
