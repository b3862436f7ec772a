"""What the application saw, on bare links whose answers follow from arithmetic."""

import numpy as np
import pytest
from msgspec.structs import replace
from wires import send_over_wires

from netsel_agent.implied import implied_columns
from netsel_bridge.traffic_types import BUILT_IN

WIRE_BYTES = 1430  # 1400 of payload, and the headers of UDP, IP and the link.
TCP_SHARE = 1448 / 1502


def link(mbps=1000, **fields):
    return {"down_mbps": mbps, "up_mbps": mbps, "delay_ms": 10} | fields


def by_default(traffic_type, wire, **fields):
    traffic = BUILT_IN[traffic_type]
    times = {"duration_s": traffic.mean_duration_s, "drain_s": 1}
    lead_in = {} if traffic.is_transfer else {"lead_in_s": traffic.lead_in_s}
    return {"link": wire, "traffic_type": traffic_type} | times | lead_in | fields


def ten_packet_frames(wire, **fields):
    frames = {"source": "constant", "down_mbps": 14_000 * 8 * 20 / 1e6, "frames_hz": 20}
    return {"link": wire, "traffic_type": "live-video", **frames, **fields}


CASES = {
    # A packet takes 1 ms, so those of a frame arrive after 11, 12, ... 20 ms.
    "in time": ten_packet_frames(link(WIRE_BYTES * 8e-3), deadline_ms=20.5),
    "late tail": ten_packet_frames(link(WIRE_BYTES * 8e-3), deadline_ms=17.5),
    "late one way": ten_packet_frames(link(WIRE_BYTES * 8e-3), deadline_ms=17.5, up_mbps=0.01),
    "lossy frames": ten_packet_frames(link(loss_rate=0.02), duration_s=100),
    "overload": ten_packet_frames(link(1.8, queue_ms=500), lead_in_s=4, duration_s=2, drain_s=1),
    "hidden overload": ten_packet_frames(link(1.8, queue_ms=500)),
    "deep queue": ten_packet_frames(link(1, queue_ms=2000), lead_in_s=4, duration_s=2, drain_s=1),
    "messages": by_default("instant-messaging", link(delay_ms=100)),
    "file": by_default("file-sharing", link(4, queue_ms=2000), download_mb=1),
    "timed out": by_default("file-sharing", link(1), download_mb=5),
    "ample player": by_default("on-demand-video", link(10)),
    "starved player": by_default("on-demand-video", link(1.5, queue_ms=250)),
    "player at once": {
        "link": link(4, up_mbps=1, queue_ms=250, delay_ms=20),
        "traffic_type": "on-demand-video",
        "duration_s": 6,
    },
    "audio player": by_default("on-demand-audio", link(10)),
    # It sends over 65,536 packets, which is all that IP can number, while one waits.
    "flood": ten_packet_frames(
        link(10, queue_ms=2000), down_mbps=500, frames_hz=500, lead_in_s=0.1, duration_s=1.6
    ),
    "dead player": by_default("on-demand-video", link(loss_rate=1)),
    "far call": by_default("voice-call", link(delay_ms=650)),
    "sparse": {"link": link(), "traffic_type": "location", "frames_hz": 0.05, "lead_in_s": 1},
    "own frames": {
        "link": link(),
        "traffic_type": "live-video",
        "frames": [(7.0, 3000, False), (7.1, 500, False), (7.05, 100, True), (7.15, 100, True)],
        "duration_s": 2,
    },
}
HANDSHAKES = [
    by_default("instant-messaging", link(loss_rate=loss_rate / 1000))
    for loss_rate in range(150, 400, 50)
]


@pytest.fixture(scope="module")
def got():
    results = send_over_wires([*CASES.values(), *HANDSHAKES])
    return dict(zip(CASES, results, strict=False)) | {"handshakes": results[len(CASES) :]}


def test_a_frame_is_late_if_its_last_packet_is(got):
    assert got["in time"]["delay_s"] == pytest.approx(0.0155)
    assert got["in time"]["delay_p95_s"] == pytest.approx(0.020)
    assert got["in time"]["late_share"] == got["in time"]["late_packet_share"] == 0
    assert (got["late tail"]["late_share"], got["late tail"]["late_packet_share"]) == (1, 0.3)
    assert got["in time"]["data_mb"] == pytest.approx(200 * 1428e-6)


def test_timely_frames_the_other_way_hide_no_late_ones(got):
    assert got["late one way"]["late_share"] == 1


def test_a_lost_packet_is_late_and_spoils_its_frame(got):
    flow = got["lossy frames"]
    assert flow["late_packet_share"] == flow["loss"] == pytest.approx(0.02, abs=0.003)
    assert flow["late_share"] == pytest.approx(1 - 0.98**10, abs=0.025)


def test_a_lead_in_shows_the_overload_that_a_queue_hides(got):
    carried_mbps = 1.8 * 1400 / WIRE_BYTES
    assert got["hidden overload"]["loss"] == 0
    assert got["overload"]["loss"] == pytest.approx(1 - carried_mbps / 2.24, abs=0.005)
    assert got["overload"]["mbps"] == pytest.approx(carried_mbps, rel=0.01)
    assert got["overload"]["offered"] == pytest.approx(2.24)


def test_goodput_is_the_links_rate_behind_a_queue_longer_than_the_drain_gap(got):
    assert got["deep queue"]["mbps"] == pytest.approx(1400 / WIRE_BYTES, rel=0.01)


def test_messages_take_three_round_trips(got):
    assert got["messages"]["completion_s"] == pytest.approx(0.6, abs=0.001)
    assert got["messages"]["stall_s"] is None


def test_a_lost_handshake_costs_a_second_and_not_the_flow(got):
    finished_s = [x["completion_s"] for x in got["handshakes"] if x["completion_s"]]
    assert max(finished_s) > 1


def test_a_file_runs_until_it_has_arrived_or_its_time_is_up(got):
    assert got["file"]["completion_s"] == pytest.approx(0.04 + 8 / (4 * TCP_SHARE), rel=0.02)
    assert got["file"]["mbps"] == pytest.approx(8 / got["file"]["completion_s"])
    assert got["timed out"]["completion_s"] is None
    assert got["timed out"]["mbps"] == pytest.approx(TCP_SHARE, rel=0.05)
    assert got["timed out"]["offered"] == pytest.approx(40 / 8)


def test_a_player_stalls_for_the_share_that_its_link_lacks(got):
    assert got["ample player"]["stall_s"] == 0 and got["ample player"]["completion_s"] is None
    assert got["ample player"]["mbps"] == pytest.approx(10 * TCP_SHARE, rel=0.1)
    starved = got["starved player"]
    assert starved["mbps"] == pytest.approx(1.5 * TCP_SHARE, rel=0.05)
    assert starved["stall_s"] / 6 == pytest.approx(1 - 1.5 * TCP_SHARE / 2.5, abs=0.07)
    assert got["dead player"]["stall_s"] == 6


def test_a_player_without_a_lead_in_has_a_buffer_too(got):
    assert got["player at once"]["stall_s"] == 0


def test_a_fast_stream_behind_a_deep_queue_has_the_queues_delay(got):
    assert got["flood"]["delay_s"] == pytest.approx(2, rel=0.06)


@pytest.mark.parametrize("case", ["audio player", "ample player", "starved player", "timed out"])
def test_three_kpis_imply_what_a_steady_link_delivers(got, case):
    flow, sent = got[case], CASES[case]
    traffic = replace(BUILT_IN[sent["traffic_type"]], download_mb=sent.get("download_mb"))
    implied = implied_columns(traffic, *np.array([flow["mbps"], flow["delay_s"], flow["loss"]]))
    assert implied["data_mb"] == pytest.approx(flow["data_mb"], rel=0.02)
    assert np.isnan(implied["completion_s"]) and flow["completion_s"] is None


def test_the_papers_delay_is_no_loss(got):
    assert got["far call"]["loss"] == 0 and got["far call"]["late_share"] == 1


def test_a_sparse_stream_always_has_a_packet_to_measure(got):
    assert got["sparse"]["loss"] == 0


def test_a_users_frames_repeat(got):
    assert got["own frames"]["mbps"] == pytest.approx(10 * 3500 * 8e-6 / 2)
    assert got["own frames"]["data_mb"] == pytest.approx(10 * (3700 + 6 * 28) / 1e6)
