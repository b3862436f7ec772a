"""Works out the reward of outcomes. Runs, replay and every level of a study use this."""

import numpy as np

from netsel_agent.columns import Columns
from netsel_agent.reward_function import called
from netsel_bridge.errors import InputError
from netsel_bridge.ranges import MAX_REWARD


def rewards_of(columns: Columns) -> tuple[np.ndarray, np.ndarray | None]:
    """Each outcome's reward, and its reward after a switch, or None if that is the same."""
    plain, after_switch = called(columns) if columns.problem.reward.function else _charged(columns)
    return _finished(plain, columns), (
        None if after_switch is None else _finished(after_switch, columns)
    )


def _charged(columns: Columns) -> tuple[np.ndarray, np.ndarray | None]:
    terms = columns.problem.reward
    reward = columns[terms.score]
    if terms.cost_per_flow:
        reward = reward - np.take(terms.cost_per_flow, columns["network"])
    if terms.cost_per_mb:
        reward = reward - np.take(terms.cost_per_mb, columns["network"]) * columns["data_mb"]
    return reward, reward - terms.switch_cost if terms.switch_cost else None


def _finished(rewards: np.ndarray, columns: Columns) -> np.ndarray:
    terms = columns.problem.reward
    rewards = np.where(columns["network"] < 0, terms.lowest, rewards)
    if len(bad := np.flatnonzero(~(np.abs(rewards) <= MAX_REWARD))):
        nulls = "".join(f"; its {name} is null (NaN)" for name in columns.nulls(bad[0]))
        raise InputError(
            f"reward {terms.function or terms.score} is {rewards.flat[bad[0]]} for "
            f"{columns.describe(bad[0])}; it must be finite, and within ±{MAX_REWARD:g}{nulls}"
        )
    return rewards
