"""When flows start and what they are: a function of the scenario and the seed alone."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr

from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import TRAFFIC_TYPES, plain_spelling
from netsel_ns3.scenario.lengths import Lengths, lengths_of
from netsel_ns3.scenario.record import Many, Record, microseconds
from netsel_ns3.scenario.reward import Reward, as_reward
from netsel_ns3.scenario.traffic import Length, MixEntry, Traffic

MAX_RUN_S = 2_000_000  # The paper's 120,000 flows fit, whatever their built-in types.
MAX_FLOWS_AT_ONCE = 20


@dataclass(frozen=True)
class Schedule:
    """One entry for each flow, in order of start. A flow's id is its position."""

    start_us: np.ndarray
    user: np.ndarray
    traffic_type: list[str]
    duration_us: np.ndarray  # Its measured length, or its time-out.
    finish_us: np.ndarray  # The end of its drain gap.


class Workload(Record, frozen=True):
    """The flows of each user, and how they are scored."""

    flows: Annotated[int, Meta(ge=1, le=1_000_000)] = 300
    traffic_types: Many[str | Traffic] = TRAFFIC_TYPES
    flow_duration_s: Length | None = None
    drain_s: Annotated[float, Meta(ge=0.01, le=60)] = 1
    arrivals: Literal["sequential", "poisson"] = "sequential"
    arrival_rate_hz: Annotated[float, Meta(gt=0, le=100)] | None = None
    warmup_s: Annotated[float, Meta(ge=1, le=1000)] = 3
    mos_table: str | tuple[dict[str, str | float | None], ...] | None = None
    round_mos: bool = True
    reward: Reward | str = "mos"

    def __post_init__(self) -> None:
        force_setattr(self, "reward", as_reward(self.reward))
        spelt = (plain_spelling(x) if isinstance(x, str) else x for x in self.traffic_types)
        force_setattr(self, "traffic_types", tuple(spelt))
        for traffic_type in self.traffic_types or [""]:
            if isinstance(traffic_type, str) and traffic_type not in TRAFFIC_TYPES:
                raise unknown_name("traffic type", traffic_type, [*TRAFFIC_TYPES, "a Traffic"])
        if (self.arrivals == "poisson") != (self.arrival_rate_hz is not None):
            raise InputError("arrival_rate_hz and arrivals 'poisson' go together")
        if (self.arrival_rate_hz or 0) * self.mean_lifetime_s > MAX_FLOWS_AT_ONCE:
            raise InputError(
                f"arrival_rate_hz gives a user over {MAX_FLOWS_AT_ONCE} flows at once, as a flow "
                f"and its drain gap take {self.mean_lifetime_s:.3g} s on average; lower it, or "
                "set flow_duration_s"
            )
        if self.end_s > MAX_RUN_S:
            raise InputError(f"flows: the run would last over {MAX_RUN_S:,} simulated seconds")

    @property
    def mix(self) -> dict[str, MixEntry]:
        """The traffic types that have flows, by name."""
        return self._lengths.mix

    @property
    def distinct_traffic_types(self) -> tuple[str, ...]:
        return tuple(self.mix)

    @property
    def mean_lifetime_s(self) -> float:
        """A flow's lifetime is its lead-in, its length and the drain gap."""
        return self._lengths.mean_lifetime_us / 1e6

    @property
    def longest_lifetime_s(self) -> float:
        return self._lengths.longest_lifetime_us / 1e6

    @property
    def span_s(self) -> float:
        """The time over which flows start. It is the same for every seed."""
        if self.arrival_rate_hz:
            return self.flows / self.arrival_rate_hz
        return self._lengths.room_us(self.flows) / 1e6

    @property
    def end_s(self) -> float:
        return self.warmup_s + self.span_s + self.longest_lifetime_s

    def time_at_s(self, fraction: float) -> float:
        """The simulated time at a fraction of the run."""
        return microseconds(self.warmup_s + fraction * self.span_s) / 1e6

    def schedule(self, users: int, seed: int) -> Schedule:
        arrival_rng, type_rng = np.random.default_rng(seed).spawn(2)
        types, duration_us, lifetime_us = self._lengths.draw(type_rng, self.flows, users)
        span_us, user = microseconds(self.span_s), np.tile(np.arange(users), self.flows)
        if self.arrival_rate_hz:
            # Given their number, Poisson arrivals are uniform.
            start_us = arrival_rng.integers(span_us, size=types.shape)
        else:
            spare_us = span_us - lifetime_us.sum(axis=0)
            start_us = lifetime_us.cumsum(axis=0) - lifetime_us
            start_us += np.arange(self.flows)[:, None] * spare_us // self.flows
            start_us += np.arange(users) * span_us // (self.flows * users)
        order = np.argsort(start_us, axis=None, kind="stable")
        start_us = start_us.ravel()[order] + microseconds(self.warmup_s)
        return Schedule(
            start_us,
            user[order],
            [self._lengths.names[index] for index in types.ravel()[order]],
            duration_us.ravel()[order],
            start_us + lifetime_us.ravel()[order],
        )

    @property
    def _lengths(self) -> Lengths:
        return lengths_of(self.traffic_types, self.flow_duration_s, self.drain_s)
