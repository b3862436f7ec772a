"""The records that any kind of network is made of."""

from typing import Annotated, Literal

from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import Decibels, Fraction, Rate, Record, Seconds

Capacity = Annotated[float, Meta(ge=0.01, le=100_000)]
Milliseconds = Annotated[float, Meta(ge=0, le=10_000)]


class Backhaul(Record, frozen=True):
    """The wired link between a network and the server."""

    down_mbps: Capacity = 100
    up_mbps: Capacity = 40
    delay_ms: Milliseconds = 10
    queue_ms: Milliseconds = 100
    loss_rate: Fraction = 0


class Propagation(Record, frozen=True):
    """Free-space loss at 1 m, then log-distance loss, shadowing and flat fading."""

    exponent: Annotated[float, Meta(ge=1, le=8)] = 3
    extra_loss_db: Decibels = 0
    shadowing_db: Annotated[float, Meta(ge=0, le=20)] = 0
    shadowing_distance_m: Annotated[float, Meta(ge=1, le=10_000)] = 30
    fading: Literal["none", "rician", "rayleigh"] = "rician"
    rician_k_db: Decibels = 9
    doppler_hz: Annotated[float, Meta(gt=0, le=1000)] = 5


class Load(Record, frozen=True):
    """The background load from one point of the run until the next `Load`."""

    at_fraction: Fraction = 0
    ramp_fraction: Fraction = 0
    terminals: Annotated[int, Meta(ge=0)] = 0
    down_mbps: Rate = 0
    up_mbps: Rate = 0
    transport: Literal["udp", "tcp"] = "udp"
    backhaul_down_mbps: Rate = 0
    backhaul_up_mbps: Rate = 0

    def __post_init__(self) -> None:
        if not self.terminals and (self.down_mbps or self.up_mbps):
            raise InputError("down_mbps and up_mbps are per terminal, and terminals is 0")


class Outage(Record, frozen=True):
    """The cell is off the air."""

    at_fraction: Fraction
    duration_s: Seconds
