"""The radio and packets traces of whole runs, against theory."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from small_worlds import LTE, WIFI, scenario

import netsel
from netsel import (
    Backhaul,
    Load,
    Lte,
    Outage,
    Propagation,
    Still,
    Traffic,
    Waypoints,
    Wifi,
    replace,
)

TRACES = ["packets", "radio"]
STEADY = Propagation(fading="none")
SLOW_WIFI = Wifi(name="wifi", rate_control="constant", mcs=0)
SLOW_LTE = replace(LTE, bandwidth_mhz=1.4, rlc_buffer_kb=20)
UPLOAD = Traffic(name="upload", like="meeting-video", down_mbps=0.05, up_mbps=12)


def record(network, traffic="live-video", **fields):
    fields = {"flows": 1, "flow_duration_s": 1, "traffic_types": [traffic]} | fields
    return netsel.record(scenario(networks=[network], **fields), traces=TRACES)


def places(packets):
    return set(packets["lost_at"].dropna())


def test_wifi_load_is_the_airtime_of_the_neighbours_frames_and_not_of_the_users():
    load = [Load(terminals=1, down_mbps=2)]
    cell = replace(SLOW_WIFI, load=load, max_ampdu_bytes=0, burst_packets=1)
    radio = record(cell, flow_duration_s=10).radio
    # 1,542 bytes are 106 symbols of 13.6 µs at MCS 0. Its preamble and its ACK take 44 µs each.
    frames = 2e6 / 12_000 * (106 * 13.6 + 44 + 44) * 1e-6
    assert radio["load"].mean() == pytest.approx(frames, rel=0.07)
    assert radio["down_transmissions"].sum() > 1000 and set(radio["down_mcs"].dropna()) == {0}


@pytest.mark.parametrize("network", [LTE, WIFI], ids=["lte", "wifi"])
def test_sinr_follows_the_link_budget_and_a_lone_user_sees_no_load(network):
    result = record(replace(network, propagation=STEADY), "meeting-video")
    loss_db = network.max_loss_db - result.flows["signal_db"][0]
    width_hz, noise_figure_db = (15 * 180e3, 9) if network is LTE else (20e6, 7)
    snr_db = network.power_dbm - loss_db + 174 - 10 * np.log10(width_hz) - noise_figure_db
    radio = result.radio
    for column in "sinr_db", "down_sinr_db":
        assert radio[column].count() > 8
        np.testing.assert_allclose(radio[column].dropna(), snr_db, atol=0.1)
    if network is WIFI:  # The terminal is 3 dB weaker.
        np.testing.assert_allclose(radio["up_sinr_db"].dropna(), snr_db - 3, atol=0.1)
    assert radio["load"].max() < 0.01 and (radio["cell"] == 0).all()
    idle = radio.iloc[-1]
    assert idle[["down_mcs", "up_mcs", "down_sinr_db", "up_sinr_db"]].isna().all()
    assert (idle[["down_transmissions", "up_transmissions", "up_queue_bytes"]] == 0).all()


@pytest.mark.parametrize("split", [True, False])
def test_each_user_sees_the_others_flows_as_load(split):
    users = [Still(position_m=(10, 0)), Still(position_m=(0, 10))]
    world = scenario(networks=[LTE, SLOW_WIFI], users=users, flows=1, traffic_types=["live-video"])
    radio = netsel.run(world, "fixed:lte", traces=["radio"], split=split).radio
    load = radio.pivot(index="time_s", columns=["network", "user"], values="load")
    # The second user starts halfway through the first one's flow.
    assert load["lte", 0].iloc[:3].max() == 0 and load["lte", 1].iloc[:3].mean() > 0.1
    assert load["lte", 0].max() > 0.1 and load["wifi"].max().max() < 0.01


@pytest.mark.parametrize("ofdma", [False, True])
def test_a_users_flow_is_no_load_on_another_cell_of_the_channel(ofdma):
    networks = [replace(SLOW_WIFI, name=name, ofdma=ofdma) for name in "ab"]
    world = scenario(networks=networks, flows=1, flow_duration_s=1, traffic_types=["meeting-video"])
    radio = netsel.run(world, "fixed:a", traces=["radio"]).radio
    assert radio["up_transmissions"].sum() > 100 and radio["load"].max() < 0.02


def test_a_recording_has_the_context_of_a_run():
    load = [Load(terminals=2, down_mbps=1.5)]
    world = scenario(networks=[replace(LTE, load=load), Wifi(name="wifi", load=load)], drain_s=0.5)
    run, recording = netsel.run(world, "random", seed=3).flows, netsel.record(world, seed=3).flows
    both = run.merge(recording, on=["flow", "network"])
    assert both["network"].nunique() == 2 and both["load_x"].min() > 0.01
    np.testing.assert_allclose(both["load_x"], both["load_y"], atol=0.02, equal_nan=False)
    np.testing.assert_allclose(both["sinr_db_x"], both["sinr_db_y"], atol=0.2, equal_nan=False)


def test_the_radio_trace_joins_the_flows_and_the_oracle_leaves_it_alone():
    world = scenario(flows=4)
    plain = netsel.run(world, "random")
    traced, forked = (netsel.run(world, "random", traces=TRACES, oracle_share=x) for x in (0, 1))
    assert_frame_equal(traced.flows, plain.flows, check_exact=True)
    assert_frame_equal(forked.radio, traced.radio, check_exact=True)
    joined = traced.radio.merge(plain.flows, on=["flow", "network"])
    assert (joined["time_s"] - joined["start_s"]).between(0.001, 0.8).all()
    assert joined["down_transmissions"].sum() == traced.radio["down_transmissions"].sum() > 0


@pytest.mark.parametrize("network", [LTE, WIFI], ids=["lte", "wifi"])
def test_an_outage_loses_packets_on_the_air_and_leaves_nothing_to_measure(network):
    down = replace(network, outages=[Outage(at_fraction=0.1, duration_s=2)])
    result = record(down, "voice-call", flow_duration_s=4)
    dark = result.radio.query("1.6 < time_s < 3.4")
    assert dark[["load", "sinr_db", "down_sinr_db", "up_sinr_db"]].isna().all().all()
    assert dark["cell"].isna().any() == (network is WIFI)
    lost = result.packets.dropna(subset="lost_at")
    assert lost["sent_s"].between(1.35, 3.8).all()
    assert {"air", "not-associated" if network is WIFI else "air"} <= places(lost)
    assert not places(lost) & {"unknown", "in-transit"}


@pytest.mark.parametrize(
    "network", [SLOW_WIFI, SLOW_LTE, replace(SLOW_LTE, rlc_mode="am")], ids=["wifi", "um", "am"]
)
def test_an_overloaded_uplink_loses_packets_in_the_terminals_queue(network):
    small = replace(network, queue_packets=50) if network is SLOW_WIFI else network
    result = record(small, UPLOAD)
    assert places(result.packets) == {"terminal-queue-full"}
    assert result.radio["up_queue_bytes"].max() > 15_000 > result.radio["down_queue_bytes"].max()


@pytest.mark.parametrize("technology", ["lte", "wifi"])
def test_a_lost_packet_never_arrives_and_one_in_transit_is_not_lost_yet(technology):
    fading = Propagation(fading="rayleigh", doppler_hz=10)
    fields = {"flows": 1, "flow_duration_s": 8, "traffic_types": ["meeting-video"]}
    if technology == "lte":
        edge = replace(SLOW_LTE, position_m=(-700, 0), power_dbm=32, scheduler="round-robin")
        rival = replace(edge, name="rival", position_m=(900, 0))
        networks = [replace(x, propagation=fading) for x in (edge, rival)]
    else:
        far = Backhaul(delay_ms=50)
        networks = [Wifi(name="wifi", rate_control="minstrel", propagation=fading, backhaul=far)]
        there_and_back = [(10, 0), (200, 0)]
        fields["users"] = [Waypoints(points_m=there_and_back, speed_mps=60, pauses_s=[2, 0])]
    early, late = (
        netsel.run(
            scenario(networks=networks, drain_s=x, **fields), f"fixed:{technology}", traces=TRACES
        ).packets["lost_at"]
        for x in (0.01, 5)
    )
    in_transit = early == "in-transit"
    assert in_transit.any() and (early == "air").sum() > 20
    assert early[~in_transit].equals(late[~in_transit])
    assert late[in_transit].isna().any() and not late.isin(["in-transit", "unknown"]).any()


def test_a_slow_link_inside_the_core_is_named():
    slow = {"ns3::PointToPointEpcHelper::S1uLinkDataRate": "1Mbps"}
    assert "core-queue" in places(record(LTE, flow_duration_s=3, attributes=slow).packets)


def test_a_lost_handshake_shows():
    dead = replace(WIFI, backhaul=Backhaul(loss_rate=1))
    packets = record(dead, "web-browsing", flow_duration_s=1.5).packets
    syns = packets.query("kind == 'syn'")
    assert syns["sent_s"].tolist() == [1, 2] and places(syns) == {"backhaul-loss"}
    assert not packets["measured"].any()


def test_the_measured_packets_give_the_kpis_of_flows_with_a_lead_in():
    lossy = Backhaul(down_mbps=20, loss_rate=0.03)
    world = scenario(
        networks=[Wifi(name="wifi", backhaul=lossy), Lte(name="lte", bandwidth_mhz=3)],
        traffic_types=["live-video", "web-browsing"],
        flows=2,
        flow_duration_s=None,
    )
    result = netsel.record(world, traces=["packets"])
    packets, flows = result.packets, result.flows.set_index(["flow", "network"]).sort_index()
    assert {"data", "syn", "syn-ack", "ack", "rst"} == set(packets["kind"])
    assert not packets.query("kind == 'data'")["measured"].all()
    assert (packets["lost_at"].isna() == packets["delay_s"].notna()).all()
    delays_s = packets.query("measured").groupby(["flow", "network"])["delay_s"]
    np.testing.assert_allclose(delays_s.mean(), flows["delay_s"], rtol=1e-12)
    np.testing.assert_allclose(1 - delays_s.count() / delays_s.size(), flows["loss_rate"])
    lost = packets.query("network == 'wifi'")["lost_at"] == "backhaul-loss"
    assert lost.mean() == pytest.approx(0.03, rel=0.3)
