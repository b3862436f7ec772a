"""What a traffic type is, and the 11 that are built in. Both sides of the bridge know them."""

from typing import Any, Literal

from msgspec import Struct

StreamSource = Literal["voice", "game", "video", "constant"]
Source = Literal[StreamSource, "frames", "segments", "pages", "file", "messages"]


class TrafficType(Struct, frozen=True, kw_only=True):
    """A `Traffic` with every field filled in. docs/traffic.md explains the fields."""

    name: str
    like: str
    source: Source
    duration_s: tuple[float, float]  # The shortest and the longest.
    deadline_ms: float
    lead_in_s: float = 0.0
    down_mbps: float = 0.0
    up_mbps: float = 0.0
    frames_hz: float = 0.0
    segment_s: float = 0.0
    download_mb: float | None = None

    @property
    def is_stream(self) -> bool:
        """It sends UDP at a pace of its own."""
        return not (self.is_on_demand or self.is_transfer)

    @property
    def is_on_demand(self) -> bool:
        """A player fetches it over TCP, a segment at a time."""
        return self.source == "segments"

    @property
    def is_transfer(self) -> bool:
        """It runs until it has finished, and `duration_s` is its time-out."""
        return self.source in ("pages", "file", "messages")

    @property
    def is_download(self) -> bool:
        """It goes as fast as TCP lets it, so its goodput shows what the network can carry."""
        return not self.is_stream and self.source != "messages"

    @property
    def mean_duration_s(self) -> float:
        return sum(self.duration_s) / 2


def _built_in(name: str, source: Source, duration_s: float, **fields: Any) -> TrafficType:
    return TrafficType(
        name=name, like=name, source=source, duration_s=(duration_s, duration_s), **fields
    )


def _transfer(name: str, source: Source, timeout_s: float) -> TrafficType:
    return _built_in(name, source, timeout_s, deadline_ms=300.0)


def _stream(
    name: str,
    source: Source,
    mbps: tuple[float, float],
    frames_hz: float,
    times_s: tuple[float, float],
    deadline_ms: float = 400.0,
) -> TrafficType:
    rates = {"down_mbps": mbps[0], "up_mbps": mbps[1], "frames_hz": frames_hz}
    lead_in_s, duration_s = times_s
    return _built_in(
        name, source, duration_s, lead_in_s=lead_in_s, deadline_ms=deadline_ms, **rates
    )


def _on_demand(
    name: str, media_mbps: float, segment_s: float, times_s: tuple[float, float]
) -> TrafficType:
    media = {"down_mbps": media_mbps, "segment_s": segment_s}
    lead_in_s, duration_s = times_s
    return _built_in(name, "segments", duration_s, lead_in_s=lead_in_s, deadline_ms=300.0, **media)


# `times_s` are the lead-in and the measured length, as benchmarks/flow_lengths.py finds them.
_TYPES = (
    _transfer("web-browsing", "pages", timeout_s=6.0),
    _transfer("instant-messaging", "messages", timeout_s=4.0),
    _stream("voice-call", "voice", (0.006775, 0.006775), 50.0, times_s=(0.0, 0.5)),
    _stream("online-game", "game", (0.0298, 0.0176), 66.0, times_s=(0.0, 1.0), deadline_ms=200.0),
    _stream("meeting-video", "video", (1.87, 1.87), 30.0, times_s=(2.0, 3.0)),
    _on_demand("on-demand-audio", 0.256, segment_s=4.0, times_s=(2.0, 2.0)),
    _transfer("file-sharing", "file", timeout_s=8.0),
    _stream("location", "constant", (0.0, 0.008), 10.0, times_s=(0.0, 0.5), deadline_ms=2000.0),
    _stream("live-audio", "constant", (0.128, 0.0), 50.0, times_s=(2.5, 1.0)),
    _on_demand("on-demand-video", 2.5, segment_s=2.0, times_s=(6.0, 6.0)),
    _stream("live-video", "video", (2.81, 0.0), 30.0, times_s=(2.0, 6.0)),
)

BUILT_IN = {traffic.name: traffic for traffic in _TYPES}
TRAFFIC_TYPES = tuple(BUILT_IN)
# These send too little to reveal a network's capacity, so the shipped MOS table is calibrated to
# ignore their throughput.
THIN_TYPES = frozenset({"instant-messaging", "voice-call", "online-game", "location"})


def plain_spelling(name: str) -> str:
    """`live-video` for `Live Video` or `live_video`."""
    return "-".join(name.lower().replace("_", " ").split())
