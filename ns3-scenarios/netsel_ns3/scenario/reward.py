"""What policies learn and verdicts judge. It changes no packet of a recording."""

import re
from typing import Annotated, get_args

from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_bridge.ranges import MAX_REWARD
from netsel_bridge.reward_terms import Score
from netsel_ns3.scenario.record import Many, Record

_Cost = Annotated[float, Meta(ge=0, le=1e6)]
_Bound = Annotated[float, Meta(ge=-MAX_REWARD, le=MAX_REWARD)]


class Reward(Record, frozen=True, kw_only=True):
    """A score less some charges, or a function of your own. docs/rewards.md explains each field."""

    score: Score = "mos"
    cost_per_mb: dict[str, _Cost] = {}  # noqa: RUF012 (msgspec copies it)
    cost_per_flow: dict[str, _Cost] = {}  # noqa: RUF012
    switch_cost: _Cost = 0.0
    function: str | None = None
    bounds: Annotated[Many[_Bound], Meta(min_length=2, max_length=2)] | None = None
    usual: Annotated[Many[_Bound], Meta(min_length=2, max_length=2)] | None = None
    # Loading fills in the path and text of the function's file, under the name `function`, and
    # those of the user's modules that it imports.
    sources: dict[str, tuple[str, str]] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        for field, ends in ("bounds", self.bounds), ("usual", self.usual):
            if ends and ends[0] >= ends[1]:
                raise InputError(f"{field} must give the lowest reward and then a higher one")
        if self.function is None:
            return
        if not re.fullmatch(r".+\.py:\w+", self.function):
            raise InputError(f"function must be given as file.py:function, not {self.function!r}")
        for field in "score", "cost_per_mb", "cost_per_flow", "switch_cost":
            if getattr(self, field) not in ("mos", {}, 0):
                raise InputError(f"{field} does not go with a function, which is the whole reward")


def as_reward(given: Reward | str) -> Reward:
    """Text stands for a score, or for a function."""
    if isinstance(given, Reward):
        return given
    if not isinstance(given, str) or not (".py" in given or given.lower() in get_args(Score)):
        raise InputError(f"reward must be mos, qoe, file.py:function or a Reward, not {given!r}")
    return Reward(**{"function" if ".py" in given else "score": given})  # type: ignore[arg-type]
