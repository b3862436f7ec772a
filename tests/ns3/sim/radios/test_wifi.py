"""Wi-Fi cells carry the flows that they are available to, and finish their runs."""

import random

import pytest
from small_worlds import scenario

import netsel
from netsel import Load, Outage, Propagation, Still, Waypoints, Wifi
from netsel_ns3.scenario.world import loss_at_1m_db

CHANNELS = [(2.4, 1, 20), (2.4, 6, 40), (5, 36, 20), (5, 42, 80), (6, 15, 160)]


def idle_cell_and_a_walk(seed):
    """A user walks between a strong signal and the edge of coverage, or beyond it."""
    draw = random.Random(seed)
    band_ghz, channel, width_mhz = draw.choice(CHANNELS)
    rate_control = ["ideal", "minstrel", "thompson", "constant"][seed % 4]
    ofdma = draw.random() < 0.3
    cell = Wifi(
        name="cell",
        height_m=1.5,
        band_ghz=band_ghz,
        channel=channel,
        width_mhz=width_mhz,
        power_dbm=draw.choice([20, draw.randint(5, 45)]),
        terminal_power_dbm=draw.choice([17, draw.randint(0, 25)]),
        sensitivity_dbm=draw.choice([-82, draw.randint(-105, -75)]),
        spatial_streams=draw.randint(1, 4),
        rate_control=rate_control,
        mcs=draw.randint(0, 11) if rate_control == "constant" else None,
        max_ampdu_bytes=65_535 if ofdma or draw.random() < 0.7 else 0,
        ofdma=ofdma,
        propagation=Propagation(exponent=draw.choice([1.5, 2, 3]), fading="none"),
    )
    spare_db = cell.max_loss_db - loss_at_1m_db(cell)
    reach_m = 10 ** (spare_db / 10 / cell.propagation.exponent)
    drain_s = draw.choice([0.5, 3, 10])
    far_m = reach_m * draw.choice([0.99, 1.5])
    speed_mps = far_m / (0.5 + drain_s) / draw.uniform(1, 4)
    return netsel.Scenario(
        name="walk",
        networks=[cell],
        users=[Waypoints(points_m=[(reach_m / 30, 0), (far_m, 0)], speed_mps=min(speed_mps, 150))],
        traffic_types=["location", "live-audio", "instant-messaging", "online-game"],
        flows=12,
        flow_duration_s=0.5,
        drain_s=drain_s,
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_flow_is_lost_whole_on_an_idle_available_cell(seed):
    flows = netsel.run(idle_cell_and_a_walk(seed), "random").flows.query("available")
    assert len(flows) > 2 and flows["loss_rate"].max() < 1


@pytest.mark.parametrize("rate_control", ["ideal", "minstrel", "thompson"])
@pytest.mark.parametrize("max_ampdu_bytes", [0, 65_535])
def test_nothing_is_lost_after_a_move_during_a_rest(rate_control, max_ampdu_bytes):
    cell = Wifi(
        name="cell",
        rate_control=rate_control,
        max_ampdu_bytes=max_ampdu_bytes,
        propagation=Propagation(fading="none"),
    )
    world = scenario(
        networks=[cell],
        users=[Waypoints(points_m=[(2, 0), (62, 0)], speed_mps=40, pauses_s=[1.5, 1.5])],
        traffic_types=["instant-messaging"],
        flows=6,
        drain_s=2.6,
    )
    flows = netsel.run(world, "random").flows
    assert flows["available"].all() and flows["loss_rate"].max() == 0


def test_coverage_ends_where_the_weaker_direction_does():
    assert Wifi(name="default").max_loss_db == 20 + 82
    assert Wifi(name="loud", power_dbm=40).max_loss_db == 17 + 87
    assert Wifi(name="faint", terminal_power_dbm=0).max_loss_db == 87


def still_user_loss(cell, position_m=(10, 0), **fields):
    fields = {"traffic_types": ["online-game"], "flows": 2} | fields
    world = scenario(networks=[cell], users=[Still(position_m=position_m)], **fields)
    return netsel.run(world, "random").flows["loss_rate"].max()


def test_a_link_of_kilometres_is_acknowledged():
    free_space = Propagation(exponent=2, fading="none")
    cell = Wifi(name="far", power_dbm=45, terminal_power_dbm=45, propagation=free_space)
    assert still_user_loss(cell, (4000, 0), traffic_types=["live-video"]) == 0


def test_a_faint_cell_attaches_and_carries_a_near_user():
    cell = Wifi(name="faint", power_dbm=-24, terminal_power_dbm=-24, height_m=1.5)
    assert still_user_loss(cell, (1, 0)) == 0


def test_a_short_data_queue_does_not_hinder_association():
    idle = [Load(terminals=12)]
    cell = Wifi(name="w", band_ghz=2.4, channel=1, queue_packets=1, queue_ms=1, load=idle)
    assert still_user_loss(cell, warmup_s=1.2) < 1


BUSY = [Load(terminals=4, down_mbps=1, up_mbps=0.5)]


@pytest.mark.parametrize(
    "fields",
    [
        {"band_ghz": 2.4, "channel": 3, "width_mhz": 40},
        {"spatial_streams": 4, "terminal_distance_m": (2, 60), "rate_control": "thompson"},
        {"power_dbm": 44},
    ],
    ids=["after-dsss", "unlike-streams", "over-40-dbm"],
)
def test_an_ofdma_cell_finishes(fields):
    assert still_user_loss(Wifi(name="w", ofdma=True, load=BUSY, **fields), flows=1) < 0.1


def test_ofdma_frames_may_be_cut_short():
    outages = [Outage(at_fraction=(i + 0.5) / 300, duration_s=0.0003) for i in range(300)]
    busy = [Load(terminals=3, down_mbps=2)]
    cell = Wifi(name="w", ofdma=True, load=busy, burst_packets=1, outages=outages)
    assert still_user_loss(cell, flows=2, drain_s=0.1) < 0.1


def test_a_neighbour_may_hear_only_some_ofdma_answers():
    busy = [Load(terminals=6, down_mbps=0.5, up_mbps=0.3)]
    wide = Wifi(name="w", channel=38, width_mhz=40, ofdma=True, load=busy)
    neighbour = Wifi(name="n", position_m=(20, 0), load=[Load(terminals=2, up_mbps=0.1)])
    world = scenario(networks=[wide, neighbour], traffic_types=["online-game"], flows=1)
    assert netsel.run(world, "fixed:w").flows["loss_rate"].max() < 0.1


def test_an_ofdma_cell_ignores_the_answers_in_another():
    busy = [Load(terminals=2, down_mbps=1, up_mbps=0.2)]
    fast = Wifi(name="w", ofdma=True, load=busy, rate_control="constant", mcs=7)
    slow = netsel.replace(fast, name="n", position_m=(5, 0), spatial_streams=4, guard_ns=3200)
    world = scenario(networks=[fast, slow], traffic_types=["online-game"], flows=1)
    assert netsel.run(world, "fixed:w").flows["loss_rate"].max() < 0.1


def test_the_stations_of_cells_on_one_channel_all_attach():
    cells = [Wifi(name=f"w{i}", load=[Load(terminals=4)]) for i in range(5)]
    world = scenario(networks=cells, traffic_types=["online-game"], flows=1)
    assert netsel.run(world, "fixed:w0").flows["loss_rate"].max() == 0
