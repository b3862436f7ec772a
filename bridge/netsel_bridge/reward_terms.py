"""What a policy is told about the reward. Both sides of the bridge know it."""

from typing import Literal

from msgspec import Struct

from netsel_bridge.errors import InputError
from netsel_bridge.ranges import BEST_MOS, MAX_REWARD, WORST_MOS

Score = Literal["mos", "qoe"]


class RewardTerms(Struct, frozen=True, kw_only=True):
    """A `Reward` for the networks of one problem. docs/rewards.md explains the fields.

    A cost has an entry for each network, or none if all are free. `function` is only a name.
    """

    score: Score = "mos"
    cost_per_mb: tuple[float, ...] = ()
    cost_per_flow: tuple[float, ...] = ()
    switch_cost: float = 0.0
    function: str | None = None
    lowest: float = WORST_MOS  # It is also the reward of a flow with no network.
    highest: float = BEST_MOS
    usual: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for low, high in (self.lowest, self.highest), self.scale:
            if not -MAX_REWARD <= low < high <= MAX_REWARD:
                raise InputError(f"a reward cannot range from {low:g} to {high:g}")

    @property
    def scale(self) -> tuple[float, float]:
        """The rewards that stand for a MOS of 1 and of 5."""
        return self.usual or (self.lowest, self.highest)

    @property
    def is_mos(self) -> bool:
        return self == PLAIN_MOS

    @property
    def mos_point(self) -> float:
        """How much of the reward counts as one point of MOS. A function has a unit of its own."""
        low, high = self.scale
        return (high - low) / (BEST_MOS - WORST_MOS) if self.function else 1.0


PLAIN_MOS = RewardTerms()
