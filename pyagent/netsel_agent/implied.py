"""What an application would see, if only the paper's three KPIs are known of its flow."""

import numpy as np

from netsel_agent.reference_models import MESSAGE_ROUND_TRIPS, round_trip_with_retries_s
from netsel_bridge.traffic_types import TrafficType

# What the sources of transfers fetch, on average.
MEAN_DOWNLOAD_MB = {"pages": 0.275, "file": 2.0, "messages": 0.0005}
_PACKET_BYTES = 1400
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
        frame_bytes = max(traffic.down_mbps, traffic.up_mbps) * 1e6 / 8 / traffic.frames_hz
        columns["late_share"] = 1 - (1 - late) ** np.ceil(frame_bytes / _PACKET_BYTES)
        data_mb = (traffic.down_mbps + traffic.up_mbps) * duration_s / 8 * (1 - loss_rate)
    elif traffic.is_on_demand:
        playing = np.where(silent, 0, np.minimum(throughput_mbps / traffic.down_mbps, 1))
        columns["stall_s"] = duration_s * (1 - playing)
        data_mb = traffic.down_mbps * duration_s / 8 * playing
    else:
        size_mb = traffic.download_mb or MEAN_DOWNLOAD_MB[traffic.source]
        waiting_s = 8 * size_mb / np.maximum(throughput_mbps, _LEAST_MBPS)
        if not traffic.is_download:
            waiting_s = MESSAGE_ROUND_TRIPS * round_trip_with_retries_s(delay_s, loss_rate)
        columns["completion_s"] = np.where(silent, np.nan, waiting_s)
        data_mb = size_mb * duration_s / np.maximum(waiting_s, duration_s)
    return columns | {"data_mb": np.where(silent, 0.0, data_mb)}
