"""Completes a scenario's reward: with the text of its function, and with its range."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from netsel_agent.problem import Problem
from netsel_agent.reward_range import reward_range
from netsel_agent.user_files.running import modules_of
from netsel_agent.user_files.sources import UserModule, read_source
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.reward_terms import RewardTerms
from netsel_ns3.scenario.reward import Reward, as_reward


def with_function_read(given: Reward | str, folder: Path) -> Reward:
    reward = as_reward(given)
    if reward.function in reward.sources:
        return reward
    files = {}
    if reward.function:
        path = str(folder / reward.function.rpartition(":")[0])
        main = UserModule(path, read_source(path, "reward's file"))
        files = {reward.function: main} | modules_of(main)
    return replace(reward, sources={name: (x.path, x.source) for name, x in files.items()})


def check_function_is_here(given: Reward | str) -> None:
    """A result may come from a stranger, so code that lies only in its manifest does not run."""
    reward = as_reward(given)
    for path, text in reward.sources.values():
        if text and not (Path(path).is_file() and read_source(path, "reward's file") == text):
            raise InputError(
                f"this recording's reward {reward.function} is code, and {path} is not here as it "
                "was; name a reward with reward=, or trust the stored one with "
                "reward=netsel.load_scenario('DIR/manifest.json').reward"
            )


def with_reward(problem: Problem, given: Reward | str) -> Problem:
    reward, names = with_function_read(given, Path()), problem.network_names
    costs: dict[str, Any] = {}
    for field in "cost_per_mb", "cost_per_flow":
        prices = getattr(reward, field)
        for name in prices:
            if name not in names:
                raise unknown_name(f"network in reward.{field}:", name, names)
        costs[field] = tuple(prices.get(x, 0.0) for x in names) if any(prices.values()) else ()
    terms = RewardTerms(
        score=reward.score, switch_cost=reward.switch_cost, function=reward.function, **costs
    )
    sources = tuple((name, *file) for name, file in reward.sources.items())
    problem = replace(problem, reward=terms, reward_sources=sources)
    lowest, highest = reward_range(problem, reward.bounds)
    terms = replace(terms, lowest=lowest, highest=highest, usual=reward.usual)
    return replace(problem, reward=terms)
