"""The reward is what a policy learns to make large. It is the flow's MOS.

What a policy sees before it chooses is another matter, which `context` holds.
"""

from operator import attrgetter

from netsel_bridge.ranges import BEST_MOS, WORST_MOS

reward_of = attrgetter("mos")  # of an Outcome, or of a whole OutcomeTable

WORST_REWARD = WORST_MOS
BEST_REWARD = BEST_MOS
MIDDLE_REWARD = (WORST_REWARD + BEST_REWARD) / 2
REWARD_SPAN = BEST_REWARD - WORST_REWARD
