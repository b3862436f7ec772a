"""The scale of a reward function, from rewards that were seen. Its unit could be anything."""

from math import floor, log10, sqrt

import pandas as pd
from msgspec.structs import replace

from netsel_agent.problem import Problem

_DEVIATIONS = 4  # As the MOS has a range of 4, and a deviation of about 1.
_ROUNDING = 1e-9


def usual_rewards(flows: pd.DataFrame) -> tuple[float, float] | None:
    """A range of four standard deviations around the best network's mean, within what was seen.

    Deviations are from each network's own mean, so that a high price on one network does not
    hide what tells the others apart. None if all rewards are the same.
    """
    flows = flows[flows["available"]]
    rewards = flows["reward"]
    least, most = float(rewards.min()), float(rewards.max())
    if not most - least > (rounding := _ROUNDING * rewards.abs().max()):
        return None
    means = rewards.groupby(flows["network"].to_numpy()).transform("mean")
    width = _DEVIATIONS * sqrt(((rewards - means) ** 2).mean())
    width = min(width, most - least) if width > rounding else most - least
    high = max(min(float(means.max()) + width / 2, most), least + width)
    digits = 2 - floor(log10(width))  # Short enough to type.
    return round(high - width, digits), round(high, digits)


def with_usual(problem: Problem, usual: tuple[float, float] | None) -> Problem:
    return replace(problem, reward=replace(problem.reward, usual=usual)) if usual else problem
