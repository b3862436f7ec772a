"""Describes traffic types to the plugin, which draws each flow's content from them."""

from collections.abc import Sequence
from typing import Any

from netsel_bridge.traffic_types import TrafficType
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.traffic import Frame, period_s
from netsel_ns3.scenario.workload import Workload
from netsel_ns3.sim.bindings import plugin


def new_source(traffic: TrafficType, frames: Sequence[Frame] = ()) -> Any:
    source = plugin.TrafficSource()
    source.model = traffic.source
    source.downMbps, source.upMbps = traffic.down_mbps, traffic.up_mbps
    source.framesHz, source.segmentS = traffic.frames_hz, traffic.segment_s
    source.downloadBytes = round((traffic.download_mb or 0) * 1e6)
    source.leadInUs = microseconds(traffic.lead_in_s)
    source.deadlineUs = microseconds(traffic.deadline_ms / 1e3)
    if frames:
        source.framesPeriodS, first_s = period_s(frames), min(frames)[0]
        for at_s, uplink, size_bytes in sorted((at_s, up, size) for at_s, size, up in frames):
            source.AddFrame(at_s - first_s, size_bytes, uplink)
    return source


def sources_of(workload: Workload) -> dict[str, Any]:
    return {name: new_source(entry.type, entry.frames) for name, entry in workload.mix.items()}
