"""The reward is what a policy learns to make large. It is the flow's MOS.

What a policy sees before it chooses is another matter, which `context` holds.
"""

from typing import Any

from netsel_bridge.ranges import BEST_MOS, WORST_MOS

WORST_REWARD = WORST_MOS
BEST_REWARD = BEST_MOS
MIDDLE_REWARD = (WORST_REWARD + BEST_REWARD) / 2
REWARD_SPAN = BEST_REWARD - WORST_REWARD


def reward_of(outcome: Any) -> Any:
    """The reward of an `Outcome`, or all those of an `OutcomeTable`."""
    return outcome.mos
