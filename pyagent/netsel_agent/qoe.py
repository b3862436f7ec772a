"""The quality of experience: a flow's score from what its application saw."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netsel_agent.implied import implied_waiting_s
from netsel_agent.reference_models import Experience, reference_score
from netsel_bridge.ranges import WORST_MOS
from netsel_bridge.traffic_types import TrafficType

_LEAST_MBPS = 1e-12
_LEAST_WAIT_S = 1e-6


def qoe(traffic: TrafficType, flows: Mapping[str, Any], modelled: bool = False) -> Any:
    """From 1 to 5, unrounded. `flows` has the columns of one type, as numbers or arrays.

    If they are `modelled`, the offered rate says nothing of a transfer's size.
    """
    throughput_mbps, delay_s = flows["throughput_mbps"], flows["delay_s"]
    if traffic.is_stream:
        # A receiver waits for all but its slowest packets, and never past the deadline.
        played_s = np.minimum(flows["delay_p95_s"], traffic.deadline_ms / 1e3)
        seen = Experience(played_s, flows["late_packet_share"], video_mbps=throughput_mbps)
    elif traffic.is_on_demand:
        playing = np.where(flows["stall_s"] > 0, 1 - flows["stall_s"] / flows["duration_s"], np.inf)
        headroom = np.minimum(throughput_mbps / traffic.down_mbps, playing)
        seen = Experience(delay_s, flows["loss_rate"], headroom=headroom)
    else:
        # A transfer that timed out would have gone on at the same rate.
        if modelled:
            needed_s = implied_waiting_s(traffic, throughput_mbps, delay_s, flows["loss_rate"])
        else:
            slowness = flows["offered_mbps"] / np.maximum(throughput_mbps, _LEAST_MBPS)
            needed_s = flows["duration_s"] * slowness
        waiting_s = np.where(np.isnan(flows["completion_s"]), needed_s, flows["completion_s"])
        seen = Experience(
            delay_s, flows["loss_rate"], waiting_s=np.maximum(waiting_s, _LEAST_WAIT_S)
        )
    return np.where(np.isnan(delay_s), WORST_MOS, reference_score(traffic.like, seen))
