"""A user's own traffic type, and the mix of types that a scenario sends."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta
from msgspec.structs import force_setattr

from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import BUILT_IN, StreamSource, TrafficType, plain_spelling
from netsel_ns3.scenario.record import Fraction, Many, Record, Seconds

MAX_FRAMES = 500_000
MAX_MBPS = 500
MAX_FLOW_MB = 2000
MAX_TYPES = 100

Length = Annotated[float, Meta(ge=0.1, le=600)]
# Not tuple[Length, Length]: in a union with Length, that crashes msgspec 0.23.
_LengthRange = Annotated[Many[Length], Meta(min_length=2, max_length=2)]
_Mbps = Annotated[float, Meta(ge=0, le=MAX_MBPS)]
# Its time in seconds, its size in bytes, and whether the terminal sends it.
Frame = tuple[Seconds, Annotated[int, Meta(ge=1, le=100_000_000)], bool]

_LEAST_FRAME_BYTES = 8  # Below it, rounding to whole bytes would change the rate.
_SHARE_TOLERANCE = 0.011  # Three shares of 0.33 will do.
_RATES = ("down_mbps", "up_mbps", "frames_hz")
_STREAM_FIELDS = ("source", *_RATES, "frames", "lead_in_s")
_ON_DEMAND_FIELDS = ("down_mbps", "segment_s", "lead_in_s")
_TRANSFER_FIELDS = ("download_mb",)
_COMMON_FIELDS = ("name", "like", "share", "duration_s", "deadline_ms")


class Traffic(Record, frozen=True, kw_only=True):
    """What it leaves out is as in the built-in type `like`. docs/traffic.md explains each field."""

    name: Annotated[str, Meta(pattern=r"^\w([\w .+-]{0,38}[\w+])?\Z")]
    like: str | None = None
    share: Fraction | None = None
    duration_s: Length | _LengthRange | None = None
    lead_in_s: Annotated[float, Meta(ge=0, le=600)] | None = None
    deadline_ms: Annotated[float, Meta(gt=0, le=60_000)] | None = None
    down_mbps: _Mbps | None = None
    up_mbps: _Mbps | None = None
    frames_hz: Annotated[float, Meta(ge=0.01, le=2000)] | None = None
    source: StreamSource | None = None
    frames: str | Annotated[Many[Frame], Meta(min_length=2, max_length=MAX_FRAMES)] | None = None
    segment_s: Annotated[float, Meta(ge=0.1, le=20)] | None = None
    download_mb: Annotated[float, Meta(ge=1e-6, le=MAX_FLOW_MB)] | None = None

    def __post_init__(self) -> None:
        if plain_spelling(self.name) in BUILT_IN:
            force_setattr(self, "name", plain_spelling(self.name))
        elif self.like is None:
            raise InputError(
                f"like must name the built-in type that {self.name!r} starts from: "
                f"{', '.join(BUILT_IN)}"
            )
        if plain_spelling(like := self.like or self.name) not in BUILT_IN:
            raise unknown_name("traffic type in like:", like, BUILT_IN)
        force_setattr(self, "like", plain_spelling(like))
        if self.name in BUILT_IN and self.like != self.name:
            raise InputError(f"name {self.name!r} is a built-in type, and not like {self.like}")
        self._check_fields_apply()
        if self.name in BUILT_IN and self.down_mbps and BUILT_IN[self.name].is_on_demand:
            raise InputError(
                f"down_mbps needs a name of its own, as the curves of {self.name} are for its rate"
            )
        _check_amounts(self.filled())

    def filled(self, length_s: float | None = None) -> TrafficType:
        """`length_s` replaces its own length, and its lead-in too."""
        fields = {x: y for x, y in self._given().items() if x not in ("share", "frames")}
        if length_s is not None:
            fields |= {"duration_s": length_s, "lead_in_s": 0.0}
        if isinstance(duration_s := fields.get("duration_s"), (int, float)):
            fields["duration_s"] = (duration_s, duration_s)
        if self.frames and not isinstance(self.frames, str):
            fields |= _rates_of(self.frames) | {"source": "frames"}
        return msgspec.structs.replace(BUILT_IN[fields["like"]], **fields)

    def _given(self) -> dict[str, Any]:
        return {x: y for x, y in msgspec.structs.asdict(self).items() if y is not None}

    def _check_fields_apply(self) -> None:
        given, model = self._given(), BUILT_IN[self.like or self.name]
        own: tuple[str, ...] = _TRANSFER_FIELDS
        if not model.is_transfer:
            own = _STREAM_FIELDS if model.is_stream else _ON_DEMAND_FIELDS
        for field in given:
            if field not in (*own, *_COMMON_FIELDS):
                raise InputError(
                    f"{field} does not apply to a type like {model.name}, "
                    f"which takes {', '.join(own)}"
                )
            if "frames" in given and field in (*_RATES, "source"):
                raise InputError(f"{field} does not go with frames, which say what is sent")


def period_s(frames: Sequence[Frame]) -> float:
    """The time after which frames repeat: their span, and one more of their mean gaps.

    The gaps are those of the faster direction. A few frames the other way have very long ones.
    """
    ways = [[frame for frame in frames if frame[2] == uplink] for uplink in (False, True)]
    ways.sort(key=lambda way: -sum(size for _, size, _ in way))
    for times_s in ({at_s for at_s, _, _ in way} for way in ways):
        if len(times_s) > 1:
            own_s = (max(times_s) - min(times_s)) * len(times_s) / (len(times_s) - 1)
            return max(own_s, max(frames)[0] - min(frames)[0])
    raise InputError("frames needs two different times in one direction")


def _rates_of(frames: Sequence[Frame]) -> dict[str, float]:
    down, up = ([size for _, size, x in frames if x == uplink] for uplink in (False, True))
    rates = sum(down) * 8e-6, sum(up) * 8e-6, len(max(down, up, key=sum))
    every_s = period_s(frames)
    return {field: rate / every_s for field, rate in zip(_RATES, rates, strict=True)}


def _check_amounts(traffic: TrafficType) -> None:
    shortest_s, longest_s = traffic.duration_s
    if shortest_s > longest_s:
        raise InputError("duration_s must give the shorter length first")
    if traffic.is_transfer:
        return
    rates_mbps = {"down_mbps": traffic.down_mbps, "up_mbps": traffic.up_mbps}
    if not any(rates_mbps.values()):
        raise InputError("down_mbps is 0, and the type sends nothing")
    parts_hz = traffic.frames_hz or 1 / traffic.segment_s
    for field, mbps in rates_mbps.items():
        if mbps > MAX_MBPS:
            raise InputError(f"frames hold {mbps:g} Mbit/s, and the limit is {MAX_MBPS}")
        if 0 < mbps * 1e6 / 8 / parts_hz < _LEAST_FRAME_BYTES and traffic.source != "frames":
            raise InputError(f"{field} gives frames of under {_LEAST_FRAME_BYTES} bytes")
    if sum(rates_mbps.values()) * (traffic.lead_in_s + longest_s) / 8 > MAX_FLOW_MB:
        raise InputError(f"duration_s gives {traffic.name!r} flows of over {MAX_FLOW_MB} MB")


class MixEntry(NamedTuple):
    type: TrafficType
    share: float
    frames: Sequence[Frame]


def traffic_mix(listed: Sequence[str | Traffic], length_s: float | None) -> dict[str, MixEntry]:
    """The types that have flows, by name. A type that is listed twice has twice the share."""
    records = [Traffic(name=x) if isinstance(x, str) else x for x in listed]
    mix: dict[str, MixEntry] = {}
    for record, share in zip(records, _shares(records), strict=True):
        if not share:
            continue
        frames = () if isinstance(record.frames, str) else record.frames or ()
        entry = MixEntry(record.filled(length_s), share, frames)
        _check_amounts(entry.type)
        if earlier := mix.get(record.name):
            if earlier._replace(share=share) != entry:
                raise InputError(f"traffic_types: two different ones are named {record.name!r}")
            entry = entry._replace(share=share + earlier.share)
        mix[record.name] = entry
    if len(mix) > MAX_TYPES:
        raise InputError(f"traffic_types: a scenario may have {MAX_TYPES}")
    return mix


def _shares(records: Sequence[Traffic]) -> list[float]:
    """Those that state no share divide equally what the others leave."""
    stated = sum(x.share or 0 for x in records)
    others = [x.name for x in records if x.share is None]
    if others and stated > 1 - 1e-9:
        raise InputError(f"traffic_types: shares of {stated:g} in all leave none for {others[0]}")
    if not others and abs(stated - 1) > _SHARE_TOLERANCE:
        raise InputError(f"traffic_types: the shares add up to {stated:g}, not 1")
    shares = [(1 - stated) / len(others) if x.share is None else x.share for x in records]
    return [share / sum(shares) for share in shares]
