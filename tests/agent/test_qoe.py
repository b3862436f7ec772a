"""`qoe` against the published figures of its reference models."""

import numpy as np
import pytest
from msgspec.structs import replace

from netsel_agent.implied import implied_columns
from netsel_agent.qoe import qoe
from netsel_bridge.traffic_types import BUILT_IN

FLAWLESS = {
    **dict.fromkeys(("delay_s", "delay_p95_s", "loss_rate", "late_packet_share", "stall_s"), 0.0),
    "throughput_mbps": 2.0,
    "offered_mbps": 2.0,
    "duration_s": 6.0,
    "completion_s": np.nan,
}


@pytest.mark.parametrize(
    ("name", "seen", "expected"),
    [
        ("voice-call", {}, 4.409),
        # G.107: R is 80 at 4.05% loss, and 93.2 − 14.76 at 300 ms from mouth to ear.
        ("voice-call", {"late_packet_share": 0.0405}, 4.024),
        ("voice-call", {"delay_p95_s": 0.26}, 3.964),
        ("online-game", {"delay_p95_s": 0.1}, 3.17),
        ("live-video", {"late_packet_share": 0.01}, 2.19),
        ("meeting-video", {"throughput_mbps": 1.0}, 3.80),
        ("web-browsing", {"completion_s": np.e}, 4.27 - 1.82),
        ("file-sharing", {"completion_s": np.e}, 5.72 - 0.936),
        ("file-sharing", {"offered_mbps": 10.0}, 5.72 - 0.936 * np.log(30)),
        ("instant-messaging", {"completion_s": 3.5}, 3),
        ("on-demand-video", {"throughput_mbps": 5.0}, 4.5),
        ("on-demand-video", {"throughput_mbps": 5.0, "stall_s": 3.0}, 2),
    ],
)
def test_it_gives_the_reference_models_score(name, seen, expected):
    assert qoe(BUILT_IN[name], FLAWLESS | seen) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("traffic", BUILT_IN.values(), ids=list(BUILT_IN))
def test_no_worse_kpi_scores_higher_and_nothing_delivered_scores_1(traffic):
    def score(throughput_mbps, delay_s, loss_rate):
        kpis = {"throughput_mbps": throughput_mbps, "delay_s": delay_s, "loss_rate": loss_rate}
        return qoe(traffic, kpis | implied_columns(traffic, **kpis), modelled=True)

    rng = np.random.default_rng(0)
    mbps, delay_s, loss = 10 ** rng.uniform([-3, -3, -4], [3, 1, -0.4], (2000, 3)).T
    scores = score(mbps, delay_s, loss)
    assert scores.min() >= 1 and scores.max() <= 5 and np.ptp(scores) > 2
    for worse in (mbps / 2, delay_s, loss), (mbps, 2 * delay_s, loss), (mbps, delay_s, 2 * loss):
        assert (score(*worse) <= scores + 0.012).all()  # G.107 dips to 0.99 below R = 6.5.
    assert score(np.zeros(1), np.full(1, np.nan), np.ones(1)) == 1


@pytest.mark.parametrize("like", ["file-sharing", "web-browsing", "instant-messaging"])
def test_a_download_takes_its_size_over_its_rate_unless_its_time_is_up(like):
    traffic = replace(BUILT_IN[like], download_mb=3, duration_s=(5, 5))
    kpis = {"throughput_mbps": np.array([8, 4]), "delay_s": np.full(2, 0.01), "loss_rate": 0}
    flows = kpis | implied_columns(traffic, **kpis)
    assert flows["completion_s"] == pytest.approx([3, np.nan], nan_ok=True)
    as_measured = qoe(traffic, flows | {"offered_mbps": np.array([8, 24 / 5])})
    assert qoe(traffic, flows, modelled=True) == pytest.approx(as_measured)
