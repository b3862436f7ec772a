"""The protocol's messages and their MessagePack form. docs/protocol.md describes the exchange."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from netsel_bridge.errors import BridgeError, NetselError
from netsel_bridge.ranges import MAX_KPI, RANGES
from netsel_bridge.reward_terms import PLAIN_MOS, RewardTerms
from netsel_bridge.traffic_types import TrafficType

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 1 << 20

Count = Annotated[int, Meta(ge=0)]
Time = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Decibels = Annotated[float, Meta(ge=-1e4, le=1e4)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
_RANGE_OF = {name: Meta(ge=lowest, le=highest) for name, (lowest, highest) in RANGES.items()}


class Offer(msgspec.Struct, frozen=True):
    name: Name
    technology: str


class Report(msgspec.Struct, frozen=True):
    """What one flow measured on one network."""

    flow: Count
    network: Count
    finish_s: Time
    offered_mbps: Annotated[float, _RANGE_OF["offered_mbps"]]
    throughput_mbps: Annotated[float, _RANGE_OF["throughput_mbps"]]
    delay_s: Annotated[float, _RANGE_OF["delay_s"]] | None
    jitter_s: Annotated[float, _RANGE_OF["jitter_s"]] | None
    loss_rate: Annotated[float, _RANGE_OF["loss_rate"]]
    mos: Annotated[float, _RANGE_OF["mos"]] | None = None
    counterfactual: bool = False
    duration_s: Time | None = None
    delay_p95_s: Time | None = None
    late_share: Share | None = None
    late_packet_share: Share | None = None
    completion_s: Time | None = None
    stall_s: Time | None = None
    data_mb: Annotated[float, Meta(ge=0, le=MAX_KPI)] | None = None
    qoe: Annotated[float, _RANGE_OF["mos"]] | None = None
    switched: bool = False
    reward: Annotated[float, _RANGE_OF["reward"]] | None = None


class Message(msgspec.Struct, frozen=True, tag_field="type", tag=str.lower):
    pass


class Hello(Message, frozen=True):
    """Opens a run. Network indices in later messages refer to `networks`."""

    version: int
    networks: Annotated[tuple[Offer, ...], Meta(min_length=1, max_length=64)]
    traffic_types: Annotated[tuple[Name, ...], Meta(min_length=1)]
    flows: Annotated[int, Meta(ge=1, le=10**7)]
    seed: Count = 0
    users: Annotated[int, Meta(ge=1, le=1000)] = 1
    shared_agent: bool = False
    changes: Count | None = None
    mos_table: dict[str, Any] | None = None
    traffic: tuple[TrafficType, ...] = ()
    reward: RewardTerms = PLAIN_MOS


class Welcome(Message, frozen=True):
    version: int
    policy: str = "external"


class Request(Message, frozen=True):
    """Asks for a flow's network, and brings the outcomes that finished by `time_s`."""

    flow: Count
    user: Count
    time_s: Time
    traffic_type: Name
    available: tuple[bool, ...]
    signal_db: tuple[Decibels | None, ...]
    outcomes: tuple[Report, ...] = ()
    load: tuple[Share | None, ...] | None = None
    sinr_db: tuple[Decibels | None, ...] | None = None
    position_m: tuple[float, float] | None = None
    speed_mps: Annotated[float, Meta(ge=0)] | None = None


class Choice(Message, frozen=True):
    flow: Count
    network: int | None


class Done(Message, frozen=True):
    outcomes: tuple[Report, ...] = ()


class Goodbye(Message, frozen=True):
    pass


class Error(Message, frozen=True):
    message: str


class _Versioned(msgspec.Struct):
    version: int = PROTOCOL_VERSION


encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(
    Hello | Welcome | Request | Choice | Done | Goodbye | Error
).decode
_decode_version = msgspec.msgpack.Decoder(_Versioned).decode


def decode(data: bytes) -> Message:
    """Decode one message, or raise a BridgeError that says what is wrong with it."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise BridgeError(f"oversized message: {len(data)} bytes, limit {MAX_MESSAGE_BYTES}")
    try:
        try:
            message: Message = _decode(data)
        except msgspec.ValidationError:
            # Another version's message may have other fields; the version is the real cause.
            _check_version(_decode_version(data).version)
            raise
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BridgeError(f"malformed message: {error}") from None
    if isinstance(message, (Hello, Welcome)):
        _check_version(message.version)
    return message


def unexpected(message: Message, peer: str, expected: str) -> BridgeError:
    """Build the error for a message that is out of turn, or that reports the peer's failure."""
    if isinstance(message, Error):
        return BridgeError(f"the {peer} failed: {message.message}")
    return BridgeError(f"the {peer} sent {type(message).__name__.lower()}, expected {expected}")


def _check_version(version: int) -> None:
    if version != PROTOCOL_VERSION:
        raise BridgeError(f"the peer speaks protocol version {version}, not {PROTOCOL_VERSION}")


def describe(error: BaseException) -> str:
    """Put an exception in words for an error message."""
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, NetselError) else f"{type(error).__name__}: {error}"
