"""When flows start and what they are: a function of the scenario and the seed alone."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr

from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import TRAFFIC_TYPES
from netsel_ns3.scenario.record import Many, Record

MAX_RUN_S = 1_000_000
MAX_FLOWS_AT_ONCE = 20


def microseconds(seconds: float) -> int:
    """Times are whole microseconds, so that one flow's end equals the next one's start exactly."""
    return round(seconds * 1e6)


@dataclass(frozen=True)
class Schedule:
    """One entry for each flow, in order of start. A flow's id is its position."""

    start_us: np.ndarray
    user: np.ndarray
    traffic_type: list[str]


class Workload(Record, frozen=True):
    """The flows of each user, and how they are scored."""

    flows: Annotated[int, Meta(ge=1, le=1_000_000)] = 300
    traffic_types: Many[str] = TRAFFIC_TYPES
    flow_duration_s: Annotated[float, Meta(ge=0.1, le=600)] = 1
    drain_s: Annotated[float, Meta(ge=0.01, le=60)] = 0.5
    arrivals: Literal["sequential", "poisson"] = "sequential"
    arrival_rate_hz: Annotated[float, Meta(gt=0, le=100)] | None = None
    warmup_s: Annotated[float, Meta(ge=1, le=1000)] = 3
    mos_table: str | tuple[dict[str, str | float | None], ...] | None = None
    round_mos: bool = True

    def __post_init__(self) -> None:
        spelt = ("-".join(x.lower().replace("_", " ").split()) for x in self.traffic_types)
        force_setattr(self, "traffic_types", tuple(spelt))
        for traffic_type in self.traffic_types or [""]:
            if traffic_type not in TRAFFIC_TYPES:
                raise unknown_name("traffic type", traffic_type, TRAFFIC_TYPES)
        if (self.arrivals == "poisson") != (self.arrival_rate_hz is not None):
            raise InputError("arrival_rate_hz and arrivals 'poisson' go together")
        if (self.arrival_rate_hz or 0) * self.lifetime_us / 1e6 > MAX_FLOWS_AT_ONCE:
            raise InputError(f"arrival_rate_hz gives a user over {MAX_FLOWS_AT_ONCE} flows at once")
        if self.end_s > MAX_RUN_S:
            raise InputError(f"flows: the run would last over {MAX_RUN_S:,} simulated seconds")

    @property
    def distinct_traffic_types(self) -> tuple[str, ...]:
        """A type listed twice is drawn twice as often."""
        return tuple(dict.fromkeys(self.traffic_types))

    @property
    def lifetime_us(self) -> int:
        return microseconds(self.flow_duration_s) + microseconds(self.drain_s)

    @property
    def span_s(self) -> float:
        """The time over which flows start."""
        if self.arrival_rate_hz:
            return self.flows / self.arrival_rate_hz
        return self.flows * self.lifetime_us / 1e6

    @property
    def end_s(self) -> float:
        return self.warmup_s + self.span_s + self.lifetime_us / 1e6

    def time_at_s(self, fraction: float) -> float:
        """The simulated time at a fraction of the run."""
        return microseconds(self.warmup_s + fraction * self.span_s) / 1e6

    def schedule(self, users: int, seed: int) -> Schedule:
        arrival_rng, type_rng = np.random.default_rng(seed).spawn(2)
        total = self.flows * users
        user = np.arange(total) % users
        if self.arrival_rate_hz:
            # Given their number, Poisson arrivals are uniform.
            start_us = arrival_rng.integers(microseconds(self.span_s), size=total)
        else:
            start_us = np.arange(total) * self.lifetime_us // users
        order = np.argsort(start_us, kind="stable")
        types = type_rng.integers(len(self.traffic_types), size=total)
        return Schedule(
            start_us[order] + microseconds(self.warmup_s),
            user[order],
            [self.traffic_types[index] for index in types],
        )
