"""The scores that the default MOS table is fitted to.

Each traffic type has a function from (throughput, one-way delay, loss) to a target score, and a
grid of KPIs on which the fit meets it. Where no ITU-T figure exists the target is our own, and
its comment says so.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from netsel_bridge.traffic_types import THIN_TYPES

Target = Callable[[float, float, float], float]

_DELAYS_S = (0.005, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.65, 1.0)
_LOSSES = (0.0, 0.001, 0.01, 0.03, 0.05, 0.1, 0.2, 0.4, 1.0)
# A video's whole fall lies between 0 and 3% loss.
_VIDEO_LOSSES = (0.0, 0.001, 0.005, 0.01, 0.015, 0.02, 0.03, 0.1, 1.0)
_GOODPUTS_MBPS = (0.3, 0.6, 1.2, 2.5, 3.75, 5.0, 10.0, 25.0)

# G.1070, H.264 VGA at 30 frames/s: Mbit/s -> score without loss. The rates above 2 Mbit/s are
# ours, and continue its last step with diminishing returns.
_VIDEO = {0.512: 3.05, 1.0: 3.80, 2.0: 4.19, 3.0: 4.35, 6.0: 4.5}
# G.1070 at 2 Mbit/s: loss -> score. The last point is ours. G.1070 scores a slower stream higher
# under loss, which no monotone curve can, so every rate loses the same share as this one.
_VIDEO_LOSS = {0.0: 4.19, 0.01: 2.19, 0.03: 1.17, 0.1: 1.0}
# G.1072's delay term: round trip in seconds -> score. The last two points are ours.
_GAME = {0.0: 4.62, 0.05: 4.47, 0.1: 4.14, 0.2: 3.17, 0.4: 2.04, 0.65: 1.3, 1.0: 1.0}
# Ours: goodput over media rate -> score. A player needs headroom to keep its buffer full.
_HEADROOM = {0.25: 1.0, 0.5: 2.0, 1.0: 3.5, 1.5: 4.2, 2.0: 4.5, 4.0: 4.8, 10.0: 4.9}

# Ours: codec and jitter buffer add this to the network's delay, mouth to ear.
_TERMINAL_DELAY_S = 0.04
_RETRY_TIMEOUT_S = 1.0

# What the sources of the streams with a throughput term send, on average.
SOURCE_MBPS = {"live-audio": 0.128, "meeting-video": 2.0, "live-video": 3.0}
# A stream gains nothing beyond its fastest anchor, where its curve would go on rising.
MAX_MBPS = {"live-audio": SOURCE_MBPS["live-audio"]}
MAX_MBPS |= dict.fromkeys(("meeting-video", "live-video"), max(_VIDEO))
# Ours: at these goodputs a stream is unusable, even with no delay and no loss.
_STARVED_MBPS = {"live-audio": 0.001, "meeting-video": 0.05, "live-video": 0.05}
# Ours: a thin type's score ignores throughput, so it starves in a queue.
_STARVED_DELAY_S = 10.0
_PAPER_MBPS = 3.0
UNUSABLE_MOS = 1.4


def e_model(mouth_to_ear_s: float, loss_rate: float, *, listening: bool = False) -> float:
    """The MOS of G.107, for G.711 with loss concealment."""
    threshold_s, power = (0.15, 2.4) if listening else (0.1, 6.0)
    x = math.log2(max(mouth_to_ear_s / threshold_s, 1.0))
    delay_term = 25 * (
        (1 + x**power) ** (1 / power) - 3 * (1 + (x / 3) ** power) ** (1 / power) + 2
    )
    percent = 100 * loss_rate
    loss_term = 95 * percent / (percent + 25.1)
    r = max(93.2 - delay_term - loss_term, 0.0)
    return 1 + 0.035 * r + 7e-6 * r * (r - 60) * (100 - r)


def _lowered(score: float, factor: float) -> float:
    """Keep `factor` of the score's height above 1."""
    return 1 + (score - 1) * factor


def _lookup(x: float, points: dict[float, float]) -> float:
    return float(np.interp(x, list(points), list(points.values())))


def _tcp_loss_factor(loss_rate: float) -> float:
    """Ours: TCP repairs loss and goodput shows the cost, so only extreme loss counts again."""
    return 1 - loss_rate**3


def _voice_call(throughput_mbps: float, delay_s: float, loss_rate: float) -> float:
    return e_model(delay_s + _TERMINAL_DELAY_S, loss_rate)


def _live_audio(throughput_mbps: float, delay_s: float, loss_rate: float) -> float:
    return e_model(delay_s + _TERMINAL_DELAY_S, loss_rate, listening=True)


def _online_game(throughput_mbps: float, delay_s: float, loss_rate: float) -> float:
    # Ours: each 5% of loss halves the score's height.
    return _lowered(_lookup(2 * delay_s, _GAME), 0.5 ** (loss_rate / 0.05))


def _video(throughput_mbps: float, delay_s: float, loss_rate: float, *, listening: bool) -> float:
    loss_factor = (_lookup(loss_rate, _VIDEO_LOSS) - 1) / (_VIDEO_LOSS[0.0] - 1)
    # Ours: delay costs the same share as it does for speech.
    speech = e_model(delay_s + _TERMINAL_DELAY_S, 0.0, listening=listening)
    return _lowered(_VIDEO[throughput_mbps], loss_factor * (speech - 1) / (e_model(0.0, 0.0) - 1))


def _on_demand(
    throughput_mbps: float, delay_s: float, loss_rate: float, *, media_mbps: float
) -> float:
    # Ours: start-up takes three round trips, and G.1010's limit of 10 s halves the height.
    start_up_factor = 0.5 ** ((3 * 2 * delay_s / 10) ** 2)
    score = _lookup(throughput_mbps / media_mbps, _HEADROOM)
    return _lowered(score, start_up_factor * _tcp_loss_factor(loss_rate))


def _download(
    throughput_mbps: float,
    delay_s: float,
    loss_rate: float,
    *,
    megabytes: float,
    g1030: tuple[float, float],
    patience_s: float,
) -> float:
    at_one_second, slope = g1030
    score = at_one_second - slope * math.log(8 * megabytes / throughput_mbps)
    # Ours: name look-up and TLS, which a flow does not simulate, take two round trips first.
    start_up_factor = 0.5 ** (2 * 2 * delay_s / patience_s)
    return _lowered(score, start_up_factor * _tcp_loss_factor(loss_rate))


def _transaction(
    throughput_mbps: float, delay_s: float, loss_rate: float, *, round_trips: int
) -> float:
    # Ours: G.1010's preferred 2 s scores 4 and its acceptable 4 s scores 3. The application
    # takes 0.5 s, and a round trip that loses either packet is tried again after a timeout.
    if loss_rate == 1:
        return 1.0
    retries = 1 / (1 - loss_rate) ** 2 - 1
    waiting_s = 0.5 + round_trips * (2 * delay_s + retries * _RETRY_TIMEOUT_S)
    return 4 - math.log2(waiting_s / 2)


# G.1030's short sessions for a flow's five pages, and its long ones for the largest NGMN file.
_web_browsing = partial(_download, megabytes=0.275, g1030=(4.27, 1.82), patience_s=4.0)
_file_sharing = partial(_download, megabytes=5.0, g1030=(5.72, 0.936), patience_s=60.0)

_ANY_RATE = (1.0,)
_TARGETS: dict[str, tuple[Target, Iterable[float]]] = {
    "web-browsing": (_web_browsing, _GOODPUTS_MBPS),
    "instant-messaging": (partial(_transaction, round_trips=3), _ANY_RATE),
    "voice-call": (_voice_call, _ANY_RATE),
    "online-game": (_online_game, _ANY_RATE),
    "meeting-video": (partial(_video, listening=False), _VIDEO),
    "on-demand-audio": (partial(_on_demand, media_mbps=0.256), (0.064, 0.128, *_GOODPUTS_MBPS)),
    "file-sharing": (_file_sharing, _GOODPUTS_MBPS),
    "location": (partial(_transaction, round_trips=1), _ANY_RATE),
    "live-audio": (_live_audio, (SOURCE_MBPS["live-audio"],)),
    "on-demand-video": (partial(_on_demand, media_mbps=2.5), _GOODPUTS_MBPS),
    "live-video": (partial(_video, listening=True), _VIDEO),
}


def anchors(traffic_type: str) -> NDArray[np.float64]:
    """One row for each anchor: throughput_mbps, delay_s, loss_rate and the target score."""
    target, throughputs_mbps = _TARGETS[traffic_type]
    losses = _VIDEO_LOSSES if throughputs_mbps is _VIDEO else _LOSSES
    grid = itertools.product(throughputs_mbps, _DELAYS_S, losses)
    return np.array([(*kpis, min(max(target(*kpis), 1.0), 5.0)) for kpis in grid])


def unusable_kpis(traffic_type: str) -> NDArray[np.float64]:
    """Rows of throughput_mbps, delay_s and loss_rate that may score `UNUSABLE_MOS` at most."""
    if traffic_type in THIN_TYPES:
        return np.array([(*_ANY_RATE, _STARVED_DELAY_S, 0.0)])
    if traffic_type not in _STARVED_MBPS:
        return np.empty((0, 3))
    # The second row is for synthetic draws, which can be far faster than a stream's anchors.
    return np.array([(_STARVED_MBPS[traffic_type], 0.0, 0.0), (_PAPER_MBPS, 0.0, 1.0)])
