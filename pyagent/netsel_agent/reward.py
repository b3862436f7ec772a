"""The scale on which kernels see the reward. Its usual range is mapped onto that of the MOS.

So a policy's priors and parameters mean the same whatever the reward's unit is.
"""

from netsel_bridge.ranges import BEST_MOS, WORST_MOS
from netsel_bridge.reward_terms import RewardTerms

WORST_REWARD = WORST_MOS
BEST_REWARD = BEST_MOS
MIDDLE_REWARD = (WORST_REWARD + BEST_REWARD) / 2
REWARD_SPAN = BEST_REWARD - WORST_REWARD


def scale_and_shift(terms: RewardTerms) -> tuple[float, float]:
    """A kernel sees `reward * scale + shift`. Now and then that lies beyond the scale's ends."""
    low, high = terms.scale
    scale = REWARD_SPAN / (high - low)
    return scale, WORST_REWARD - low * scale
