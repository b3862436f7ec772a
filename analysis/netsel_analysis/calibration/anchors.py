"""The scores that the default MOS table is fitted to: each type's reference model on a grid."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from netsel_agent.implied import MEAN_DOWNLOAD_MB
from netsel_agent.reference_models import (
    MESSAGE_ROUND_TRIPS,
    STARVED_VIDEO_MBPS,
    VIDEO,
    Experience,
    reference_score,
    round_trip_with_retries_s,
)
from netsel_bridge.traffic_types import BUILT_IN, THIN_TYPES

_DELAYS_S = (0.005, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.65, 1.0)
_LOSSES = (0.0, 0.001, 0.01, 0.03, 0.05, 0.1, 0.2, 0.4, 1.0)
# A video's whole fall lies between 0 and 3% loss.
_VIDEO_LOSSES = (0.0, 0.001, 0.005, 0.01, 0.015, 0.02, 0.03, 0.1, 1.0)
_GOODPUTS_MBPS = (0.3, 0.6, 1.2, 2.5, 3.75, 5.0, 10.0, 25.0)
_ANY_RATE = (1.0,)
_VIDEO_TYPES = ("meeting-video", "live-video")

# The nominal rates of the streams that have a throughput term.
SOURCE_MBPS = {"live-audio": 0.128, "meeting-video": 2.0, "live-video": 3.0}
# A stream gains nothing beyond its fastest anchor, where its curve would go on rising.
MAX_MBPS = {"live-audio": SOURCE_MBPS["live-audio"]} | dict.fromkeys(_VIDEO_TYPES, max(VIDEO))
# Ours: at these goodputs a stream is unusable, even with no delay and no loss.
_STARVED_MBPS = {"live-audio": 0.001} | dict.fromkeys(_VIDEO_TYPES, STARVED_VIDEO_MBPS)
# Ours: a thin type's score ignores throughput, so it starves in a queue.
_STARVED_DELAY_S = 10.0
_PAPER_MBPS = 3.0
UNUSABLE_MOS = 1.4

_THROUGHPUTS_MBPS: dict[str, Iterable[float]] = {
    **dict.fromkeys(THIN_TYPES, _ANY_RATE),
    **dict.fromkeys(_VIDEO_TYPES, VIDEO),
    "on-demand-audio": (0.064, 0.128, *_GOODPUTS_MBPS),
    "live-audio": (SOURCE_MBPS["live-audio"],),
}
# A flow's five pages, and the largest NGMN file.
_DOWNLOAD_MB = {"web-browsing": MEAN_DOWNLOAD_MB["pages"], "file-sharing": 5.0}


def anchors(traffic_type: str) -> NDArray[np.float64]:
    """One row for each anchor: throughput_mbps, delay_s, loss_rate and the target score."""
    losses = _VIDEO_LOSSES if traffic_type in _VIDEO_TYPES else _LOSSES
    rates_mbps = _THROUGHPUTS_MBPS.get(traffic_type, _GOODPUTS_MBPS)
    grid = np.array(list(itertools.product(rates_mbps, _DELAYS_S, losses)))
    mbps, delay_s, loss_rate = grid.T
    if traffic_type in _DOWNLOAD_MB:
        waiting_s = 8 * _DOWNLOAD_MB[traffic_type] / mbps
    else:
        waiting_s = MESSAGE_ROUND_TRIPS * round_trip_with_retries_s(delay_s, loss_rate)
    headroom = mbps / (BUILT_IN[traffic_type].down_mbps or np.nan)
    seen = Experience(delay_s, loss_rate, mbps, headroom, waiting_s)
    return np.column_stack([grid, reference_score(traffic_type, seen)])


def unusable_kpis(traffic_type: str) -> NDArray[np.float64]:
    """Rows of throughput_mbps, delay_s and loss_rate that may score `UNUSABLE_MOS` at most."""
    if traffic_type in THIN_TYPES:
        return np.array([(*_ANY_RATE, _STARVED_DELAY_S, 0.0)])
    if traffic_type not in _STARVED_MBPS:
        return np.empty((0, 3))
    # The second row is for synthetic draws, which can be far faster than a stream's anchors.
    return np.array([(_STARVED_MBPS[traffic_type], 0.0, 0.0), (_PAPER_MBPS, 0.0, 1.0)])
