"""Traffic sources, radio options, load and coverage, on real ns-3 packets."""

import math

import pytest
from small_worlds import LTE, WIFI, scenario

import netsel
from netsel import Backhaul, Load, Obstacle, Outage, Waypoints, replace
from netsel.scenarios.shipped import shipped_scenarios

OPEN_WIFI = replace(WIFI, backhaul=Backhaul())
VIDEO_MBPS_PER_2 = 6950 * math.gamma(1 + 1 / 0.8099) * 30 * 8e-6
EULER = 0.5772


@pytest.mark.parametrize(
    ("traffic_type", "flows", "down_kbps", "up_kbps", "tolerance"),
    [
        ("voice-call", 60, (33 / 20 + 7 / 160) * 4, (33 / 20 + 7 / 160) * 4, 0.25),
        (
            "online-game",
            6,
            8 * (50 + 11 * EULER) / (13 + 3.7 * EULER),
            8 * (38 + 3.7 * EULER) / (15 + 5.7 * EULER),
            0.05,
        ),
        ("meeting-video", 8, 1e3 * VIDEO_MBPS_PER_2, 1e3 * VIDEO_MBPS_PER_2, 0.2),
        ("live-video", 8, 1.5e3 * VIDEO_MBPS_PER_2, 0, 0.2),
        ("live-audio", 2, 128, 0, 1e-9),
        ("location", 2, 0, 8, 1e-9),
        ("instant-messaging", 40, 4, 4, 0.1),
        ("on-demand-audio", 2, 4 * 256, 2.624, 0.01),
        ("on-demand-video", 2, 2 * 2500, 2.624, 0.01),
        ("file-sharing", 5, 8e-3 * math.exp(14.45 + 0.35**2 / 2), 2.624, 0.35),
    ],
)
def test_sources_send_what_their_models_say(traffic_type, flows, down_kbps, up_kbps, tolerance):
    world = scenario(
        networks=[OPEN_WIFI], traffic_types=[traffic_type], flows=flows, flow_duration_s=1
    )
    packets = netsel.record(world, traces=["packets"]).packets.query("kind == 'data'")
    tcp = traffic_type in (
        "instant-messaging",
        "on-demand-audio",
        "on-demand-video",
        "file-sharing",
    )
    kilobits = (packets["ip_bytes"] - (52 if tcp else 28)) * 8e-3
    sent_kbps = [kilobits[packets["uplink"] == up].sum() / flows for up in (False, True)]
    assert sent_kbps == pytest.approx([down_kbps, up_kbps], rel=tolerance)


def test_web_goodput_follows_the_round_trip():
    far = replace(OPEN_WIFI, name="far", channel=44, backhaul=Backhaul(delay_ms=20))
    world = scenario(networks=[OPEN_WIFI, far], traffic_types=["web-browsing"], flow_duration_s=1)
    goodput = netsel.record(world).flows.pivot(
        index="flow", columns="network", values="throughput_mbps"
    )
    assert (goodput["wifi"] / goodput["far"]).median() == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(
    "network",
    [
        WIFI,
        replace(WIFI, rate_control="minstrel"),
        replace(WIFI, rate_control="thompson", band_ghz=2.4, channel=1, max_ampdu_bytes=0),
        replace(WIFI, ofdma=True, load=[Load(terminals=2, down_mbps=0.1, up_mbps=0.1)]),
        replace(WIFI, band_ghz=6, channel=7, width_mhz=80, spatial_streams=2),
        LTE,
        replace(LTE, rlc_mode="am", scheduler="round-robin"),
        replace(LTE, scheduler="max-throughput", carrier_mhz=806, bandwidth_mhz=1.4),
        replace(LTE, load=[Load(terminals=1, down_mbps=0.2, up_mbps=0.1, transport="tcp")]),
    ],
)
def test_coverage_is_lost_and_regained(network):
    world = scenario(
        networks=[network],
        users=[Waypoints(points_m=[(5, 0), (5, 20)], speed_mps=4)],
        obstacles=[Obstacle(centre_m=(5, 20), radius_m=8, loss_db=90)],
        traffic_types=["online-game"],
        flows=16,
    )
    flows = netsel.run(world, "random").flows
    in_hole = flows["start_s"].between(3, 7)
    assert flows.loc[in_hole, "network"].isna().all() and not flows.loc[in_hole, "available"].any()
    assert (flows.loc[in_hole, ["mos", "loss_rate"]] == 1).all(axis=None)
    clear = flows[~flows["start_s"].between(2.3, 8)]
    assert clear["available"].all() and clear["loss_rate"].mean() < 0.05
    assert flows["epoch"].max() == 2 and flows["condition"].iloc[-1] == 0


@pytest.mark.parametrize("network", [LTE, OPEN_WIFI], ids=["lte", "wifi"])
def test_a_flow_that_loses_its_network_spoils_no_later_one(network):
    # The outage starts a fifth into flow 1. On LTE the cell goes on sending the buffered video
    # in small PDUs, over 512 of them, which an untended RLC receiver never forgives.
    cut = replace(network, outages=[Outage(at_fraction=(1 + 0.2 / 1.5) / 8, duration_s=3.5)])
    world = scenario(networks=[cut], traffic_types=["live-video"], flow_duration_s=1, drain_s=0.5)
    for seed in (1, 2, 3):
        flows = netsel.record(world, seed=seed).flows
        assert flows["available"].tolist() == [True, True, False, False] + [True] * 4
        assert 0.55 < flows["loss_rate"][1] < 0.97
        assert flows["loss_rate"][4:].max() < 0.15


def test_arp_never_delays_a_first_burst_nor_expires():
    world = scenario(networks=[OPEN_WIFI], traffic_types=["live-video"], flows=4, drain_s=45)
    flows = netsel.record(world).flows
    assert flows["start_s"].max() > 120
    assert (flows["loss_rate"] == 0).all() and (flows["delay_s"] < 0.02).all()


def test_the_rlc_buffer_bounds_the_delay_under_overload():
    def delay_s(buffer_kb):
        slow = replace(
            LTE, bandwidth_mhz=1.4, power_dbm=10, sensitivity_dbm=-140, rlc_buffer_kb=buffer_kb
        )
        world = scenario(networks=[slow], traffic_types=["live-video"], flows=3, flow_duration_s=1)
        return netsel.record(world).flows["delay_s"].mean()

    assert delay_s(200) > 2 * delay_s(10)


@pytest.mark.parametrize(
    ("victim", "apart"),
    [
        (replace(OPEN_WIFI, rate_control="constant", mcs=0), {"channel": 44}),
        (
            replace(OPEN_WIFI, band_ghz=2.4, channel=1, rate_control="constant", mcs=0),
            {"channel": 6},
        ),
        (replace(LTE, bandwidth_mhz=3), {"carrier_mhz": 1840}),
    ],
    ids=["wifi", "wifi-2.4", "lte"],
)
def test_cells_interfere_only_where_their_spectrum_overlaps(victim, apart):
    def delay_s(**changes):
        place_m = (-280, 0) if victim.technology == "lte" else (15, 0)
        busy = [Load(terminals=1, down_mbps=8)]
        neighbour = replace(victim, name="other", position_m=place_m, load=busy, **changes)
        world = scenario(networks=[victim, neighbour], traffic_types=["live-video"], flows=2)
        return netsel.run(world, f"fixed:{victim.name}").flows["delay_s"].mean()

    overlapping = {"channel": 2} if apart == {"channel": 6} else {}
    assert delay_s(**overlapping) > 1.2 * delay_s(**apart)


def test_a_station_that_counts_as_associated_is_heard():
    # In some of these 75 passes the access point misses every acknowledgement of its response.
    fading = netsel.Propagation(extra_loss_db=12, doppler_hz=25)
    world = netsel.Scenario(
        name="passes",
        flows=300,
        flow_duration_s=0.1,
        drain_s=1.9,
        traffic_types=["online-game"],
        users=[Waypoints(points_m=[(2, 0), (66, 0)], speed_mps=16)],
        networks=[netsel.Wifi(name="w", terminal_power_dbm=14, propagation=fading)],
    )
    in_reach = netsel.record(world, seed=1).flows.query("available")
    assert len(in_reach) > 140 and in_reach["loss_rate"].max() < 1


def test_a_ramp_fills_the_backhaul_gradually():
    ramp = [Load(ramp_fraction=1, terminals=4, down_mbps=0.25, backhaul_down_mbps=3.4)]
    world = scenario(networks=[replace(WIFI, load=ramp)], traffic_types=["live-audio"], flows=20)
    thirds = netsel.record(world).flows.groupby(lambda flow: flow // 7)["delay_s"].mean()
    assert thirds.is_monotonic_increasing and thirds[2] > 2 * thirds[0]


def test_more_terminals_than_the_default_sounding_period_allows():
    crowded = replace(LTE, load=[Load(at_fraction=1, terminals=45, down_mbps=0.1)])
    assert netsel.record(scenario(networks=[crowded], flows=1)).flows["loss_rate"].max() < 1


def test_any_attribute_can_be_set_by_name():
    def largest_packet(**fields):
        world = scenario(networks=[WIFI], traffic_types=["on-demand-audio"], flows=1, **fields)
        return netsel.record(world, traces=["packets"]).packets["ip_bytes"].max()

    assert largest_packet() == 1500
    assert largest_packet(attributes={"ns3::TcpSocket::SegmentSize": 500}) == 552
    with pytest.raises(netsel.NetselError, match="no attribute ns3::TcpSocket::Segment,"):
        largest_packet(attributes={"ns3::TcpSocket::Segment": 500})


@pytest.mark.parametrize("name", shipped_scenarios())
def test_shipped_scenarios_run(name):
    world = netsel.load_scenario(name, flows=4, overrides=["flow_duration_s=0.2", "drain_s=0.2"])
    flows = netsel.run(world, "kpi-thompson").flows
    assert len(flows) == 4 * len(world.users) and flows["loss_rate"].min() < 0.5
