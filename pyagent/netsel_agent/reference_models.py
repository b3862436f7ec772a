"""How a person would rate each built-in service. `qoe` uses these, and the MOS curves fit them.

Where no ITU-T figure exists the model is our own, and its comment says so.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from netsel_bridge.ranges import BEST_MOS, WORST_MOS

# G.1070, H.264 VGA at 30 frames/s: Mbit/s -> score without loss. The rates above 2 Mbit/s are
# ours, and continue its last step with diminishing returns.
VIDEO = {0.512: 3.05, 1.0: 3.80, 2.0: 4.19, 3.0: 4.35, 6.0: 4.5}
STARVED_VIDEO_MBPS = 0.05  # Ours.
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
MESSAGE_ROUND_TRIPS = 3  # The handshake and two exchanges.


class Experience(NamedTuple):
    """Numbers or arrays. Each model reads only what matters to its service."""

    delay_s: Any
    loss_rate: Any
    video_mbps: Any = np.nan
    headroom: Any = np.nan
    waiting_s: Any = np.nan  # Until a transfer has finished.


def e_model(mouth_to_ear_s: Any, loss_rate: Any, *, listening: bool = False) -> Any:
    """The MOS of G.107, for G.711 with loss concealment."""
    threshold_s, power = (0.15, 2.4) if listening else (0.1, 6.0)
    x = np.log2(np.maximum(mouth_to_ear_s / threshold_s, 1.0))
    delay_term = 25 * (
        (1 + x**power) ** (1 / power) - 3 * (1 + (x / 3) ** power) ** (1 / power) + 2
    )
    percent = 100 * loss_rate
    loss_term = 95 * percent / (percent + 25.1)
    r = np.maximum(93.2 - delay_term - loss_term, 0.0)
    return 1 + 0.035 * r + 7e-6 * r * (r - 60) * (100 - r)


def round_trip_with_retries_s(delay_s: Any, loss_rate: Any) -> Any:
    """Ours: a round trip that loses either packet is tried again after a timeout."""
    retries = 1 / np.maximum(1 - loss_rate, 1e-9) ** 2 - 1
    return 2 * delay_s + retries * _RETRY_TIMEOUT_S


def _lowered(score: Any, factor: Any) -> Any:
    """Keep `factor` of the score's height above 1."""
    return 1 + (score - 1) * factor


def _lookup(x: Any, points: dict[float, float]) -> Any:
    return np.interp(x, list(points), list(points.values()))


def _tcp_loss_factor(loss_rate: Any) -> Any:
    """Ours: TCP repairs loss and goodput shows the cost, so only extreme loss counts again."""
    return 1 - loss_rate**3


def _speech(seen: Experience, *, listening: bool) -> Any:
    return e_model(seen.delay_s + _TERMINAL_DELAY_S, seen.loss_rate, listening=listening)


def _online_game(seen: Experience) -> Any:
    # Ours: each 5% of loss halves the score's height.
    return _lowered(_lookup(2 * seen.delay_s, _GAME), 0.5 ** (seen.loss_rate / 0.05))


def _video(seen: Experience, *, listening: bool) -> Any:
    loss_factor = (_lookup(seen.loss_rate, _VIDEO_LOSS) - 1) / (_VIDEO_LOSS[0.0] - 1)
    # Ours: delay costs the same share as it does for speech.
    speech = e_model(seen.delay_s + _TERMINAL_DELAY_S, 0.0, listening=listening)
    flawless = _lookup(seen.video_mbps, {STARVED_VIDEO_MBPS: WORST_MOS} | VIDEO)
    return _lowered(flawless, loss_factor * np.maximum(speech - 1, 0) / (e_model(0.0, 0.0) - 1))


def _on_demand(seen: Experience) -> Any:
    # Ours: start-up takes three round trips, and G.1010's limit of 10 s halves the height.
    start_up_factor = 0.5 ** ((3 * 2 * seen.delay_s / 10) ** 2)
    score = _lookup(seen.headroom, _HEADROOM)
    return _lowered(score, start_up_factor * _tcp_loss_factor(seen.loss_rate))


def _download(seen: Experience, *, g1030: tuple[float, float], patience_s: float) -> Any:
    at_one_second, slope = g1030
    score = at_one_second - slope * np.log(seen.waiting_s)
    # Ours: name look-up and TLS, which a flow does not simulate, take two round trips first.
    start_up_factor = 0.5 ** (2 * 2 * seen.delay_s / patience_s)
    return _lowered(score, start_up_factor * _tcp_loss_factor(seen.loss_rate))


def _transaction(seen: Experience) -> Any:
    # Ours: G.1010's preferred 2 s scores 4 and its acceptable 4 s scores 3. The application
    # takes 0.5 s.
    return 4 - np.log2((0.5 + seen.waiting_s) / 2)


def _location(seen: Experience) -> Any:
    waiting_s = round_trip_with_retries_s(seen.delay_s, seen.loss_rate)
    return _transaction(seen._replace(waiting_s=waiting_s))


_MODELS: dict[str, Callable[[Experience], Any]] = {
    # G.1030 has one model for short sessions, and one for long ones.
    "web-browsing": partial(_download, g1030=(4.27, 1.82), patience_s=4.0),
    "file-sharing": partial(_download, g1030=(5.72, 0.936), patience_s=60.0),
    "instant-messaging": _transaction,
    "location": _location,
    "voice-call": partial(_speech, listening=False),
    "live-audio": partial(_speech, listening=True),
    "online-game": _online_game,
    "meeting-video": partial(_video, listening=False),
    "live-video": partial(_video, listening=True),
    "on-demand-audio": _on_demand,
    "on-demand-video": _on_demand,
}


def reference_score(built_in_type: str, seen: Experience) -> Any:
    return np.minimum(np.maximum(_MODELS[built_in_type](seen), WORST_MOS), BEST_MOS)
