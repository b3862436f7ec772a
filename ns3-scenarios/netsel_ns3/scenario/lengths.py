"""Draws the types and the lengths of a user's flows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.traffic import MixEntry, Traffic, traffic_mix


class Lengths:
    """The types side by side on the line from 0 to 1, each as wide as its share.

    A user's flows are evenly spaced points on that line, in random order. Their total length then
    hardly depends on the seed, so that changes of load can keep their times.
    """

    def __init__(self, mix: dict[str, MixEntry], drain_s: float) -> None:
        self.mix = mix
        entries = sorted(mix.values(), key=lambda x: x.type.lead_in_s + x.type.duration_s[0])
        self.names = [x.type.name for x in entries]
        self._shares = np.array([x.share for x in entries])
        self._durations_us = np.array([[*map(microseconds, x.type.duration_s)] for x in entries])
        self._unmeasured_us = np.array([microseconds(x.type.lead_in_s) for x in entries])
        self._unmeasured_us += microseconds(drain_s)
        self._lifetimes_us = self._durations_us + self._unmeasured_us[:, None]
        self.mean_lifetime_us = float(self._shares @ self._lifetimes_us.mean(axis=1))
        self.longest_lifetime_us = int(self._lifetimes_us.max())

    def room_us(self, flows: int) -> int:
        """What any draw fits in. By Koksma's inequality, the variation bounds its excess."""
        variation_us = np.abs(np.diff(self._lifetimes_us.ravel())).sum()
        bound_us = math.ceil(flows * self.mean_lifetime_us + variation_us)
        return min(bound_us, flows * self.longest_lifetime_us)

    def draw(self, rng: np.random.Generator, flows: int, users: int) -> tuple[np.ndarray, ...]:
        """The index in `names`, the length and the lifetime, each as [flow, user]."""
        points = rng.permuted((np.arange(flows)[:, None] + rng.random(users)) / flows, axis=0)
        starts = self._shares.cumsum() - self._shares
        types = np.searchsorted(starts, points, side="right") - 1
        along = ((points - starts[types]) / self._shares[types]).clip(max=1)
        shortest_us, longest_us = self._durations_us.T
        duration_us = shortest_us[types] + (along * (longest_us - shortest_us)[types]).astype(int)
        return types, duration_us, duration_us + self._unmeasured_us[types]


@dataclass(frozen=True)
class _Listed:
    """Compared by identity, as a type may hold half a million frames."""

    identity: int
    types: Sequence[str | Traffic] = field(compare=False)


def lengths_of(types: Sequence[str | Traffic], length_s: float | None, drain_s: float) -> Lengths:
    return _remembered(_Listed(id(types), types), length_s, drain_s)


@lru_cache(maxsize=16)
def _remembered(listed: _Listed, length_s: float | None, drain_s: float) -> Lengths:
    return Lengths(traffic_mix(listed.types, length_s), drain_s)
