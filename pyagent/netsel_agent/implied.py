"""What an application would see, if only the paper's three KPIs are known of its flow."""

import numpy as np

from netsel_agent.reference_models import MESSAGE_ROUND_TRIPS, round_trip_with_retries_s
from netsel_bridge.traffic_types import TrafficType

# What the sources of transfers fetch, on average.
MEAN_DOWNLOAD_MB = {"pages": 0.275, "file": 2.0, "messages": 0.0005}
_PACKET_BYTES = 1400
_UDP_HEADER_BYTES = 28
_TCP_BYTES_PER_PAYLOAD_BYTE = 1500 / 1448
_LEAST_MBPS = 1e-6


def implied_columns(
    traffic: TrafficType, throughput_mbps: np.ndarray, delay_s: np.ndarray, loss_rate: np.ndarray
) -> dict[str, np.ndarray]:
    """Every packet has the mean delay, losses are independent, and the rate is steady."""
    duration_s, silent = traffic.mean_duration_s, np.isnan(delay_s)
    late = np.where(delay_s <= traffic.deadline_ms / 1e3, loss_rate, 1.0)
    columns = {
        "duration_s": np.full_like(late, duration_s),
        "delay_p95_s": delay_s,
        "late_share": late,
        "late_packet_share": late,
        "completion_s": np.full_like(late, np.nan),
        "stall_s": np.full_like(late, np.nan),
    }
    if traffic.is_stream:
        frame_bytes = np.array([traffic.down_mbps, traffic.up_mbps]) * 1e6 / 8 / traffic.frames_hz
        packets = np.ceil(frame_bytes / _PACKET_BYTES)
        columns["late_share"] = 1 - (1 - late) ** packets.max()
        bytes_per_s = (frame_bytes + packets * _UDP_HEADER_BYTES).sum() * traffic.frames_hz
        data_mb = bytes_per_s / 1e6 * duration_s * (1 - loss_rate)
    elif traffic.is_on_demand:
        playing = np.where(silent, 0, np.minimum(throughput_mbps / traffic.down_mbps, 1))
        columns["stall_s"] = duration_s * (1 - playing)
        fetched_mb = np.minimum(_segments_mb(traffic), throughput_mbps * duration_s / 8)
        data_mb = fetched_mb * _TCP_BYTES_PER_PAYLOAD_BYTE
    else:
        waiting_s = implied_waiting_s(traffic, throughput_mbps, delay_s, loss_rate)
        columns["completion_s"] = np.where(silent | (waiting_s > duration_s), np.nan, waiting_s)
        fetched_mb = _download_mb(traffic) * duration_s / np.maximum(waiting_s, duration_s)
        data_mb = fetched_mb * _TCP_BYTES_PER_PAYLOAD_BYTE
    return columns | {"data_mb": np.where(silent, 0.0, data_mb)}


def implied_waiting_s(
    traffic: TrafficType, throughput_mbps: np.ndarray, delay_s: np.ndarray, loss_rate: np.ndarray
) -> np.ndarray:
    """How long a transfer would take if it had no time-out."""
    fetching_s = 8 * _download_mb(traffic) / np.maximum(throughput_mbps, _LEAST_MBPS)
    if traffic.is_download:
        return fetching_s
    talking_s = MESSAGE_ROUND_TRIPS * round_trip_with_retries_s(delay_s, loss_rate)
    return np.fmax(talking_s, fetching_s) if traffic.download_mb else talking_s


def _download_mb(traffic: TrafficType) -> float:
    return traffic.download_mb or MEAN_DOWNLOAD_MB[traffic.source]


def _segments_mb(traffic: TrafficType) -> float:
    """A player asks for whole segments, also for one that outlasts the flow."""
    shortest_s, longest_s = traffic.duration_s
    lengths_s = np.linspace(shortest_s, longest_s, 100)
    segments = np.ceil((lengths_s - 1e-6) / traffic.segment_s).mean()
    return float(segments * traffic.segment_s * traffic.down_mbps / 8)
