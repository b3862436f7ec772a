"""An idle LTE network that is available carries flows both ways."""

import random

import numpy as np
import pytest
from small_worlds import scenario

import netsel
from netsel import Load, Lte, Outage, Propagation, Still, Waypoints, replace

STEADY = Propagation(fading="none")
BOTH_WAYS = ["online-game", "location", "instant-messaging"]


def edge_of_coverage_m(networks):
    """The last metre along the x axis, from the first cell, that is covered."""
    walk = Waypoints(points_m=[(0, 0), (6000, 0)], speed_mps=10)
    world = scenario(networks=networks, users=[walk], flows=3000, flow_duration_s=0.1, drain_s=0.1)
    own = netsel.schedule_of(world, seed=0).query("network == 'a'")
    return 10 * own["start_s"][own["available"].cummin()].max()


def random_cells(draw):
    cell = Lte(
        name="a",
        bandwidth_mhz=draw.choice([1.4, 3, 5, 10, 20]),
        power_dbm=draw.randint(25, 49),
        terminal_power_dbm=draw.randint(5, 26),
        sensitivity_dbm=draw.choice([-112, -125, -140]),
        scheduler=draw.choice(["proportional-fair", "round-robin", "max-throughput"]),
        rlc_mode=draw.choice(["um", "am"]),
        propagation=draw.choice([STEADY, Propagation()]),
    )
    neighbour = replace(
        cell,
        name="b",
        position_m=(draw.randint(500, 1200), 0),
        power_dbm=cell.power_dbm + draw.randint(-6, 6),
        carrier_mhz=2140 + draw.choice([0, 0, 0.3, 0.6]) * cell.bandwidth_mhz,
    )
    return draw.choice([[cell], [cell, neighbour]])


@pytest.mark.parametrize("seed", range(12))
def test_no_flow_dies_just_inside_coverage(seed):
    draw = random.Random(seed)
    networks = random_cells(draw)
    edge_m = edge_of_coverage_m(networks)
    # From far outside, or from beside the cell, with a pause before the flows that count.
    start_m = draw.choice([0, edge_m + 100])
    arrival_s = abs(edge_m - start_m) / 150
    route = netsel.Ns2Trace(points=[(0, start_m, 0), (arrival_s, edge_m, 0), (99, edge_m, 0)])
    drain_s = draw.choice([0.2, 1.1])
    flows = int(arrival_s / (0.4 + drain_s)) + 6
    world = scenario(
        networks=networks, users=[route], traffic_types=BOTH_WAYS, flows=flows, drain_s=drain_s
    )
    sent = netsel.run(world, "fixed:a", seed=seed).flows.query("network == 'a'")
    assert len(sent) >= 4
    # One lost handshake ends a TCP flow this short, so the streams are held to more.
    assert sent.query("traffic_type != 'instant-messaging'")["loss_rate"].max() < 0.6
    assert sent["loss_rate"].median() < 0.1


@pytest.mark.parametrize("measured", ["SRS_UL_CQI", "PUSCH_UL_CQI"])
def test_a_weak_terminal_gets_a_narrow_grant_that_it_can_use(measured):
    # Spread over 10 MHz, its 23 dBm would arrive 7 dB below the noise.
    cell = Lte(name="a", position_m=(1000, 0), sensitivity_dbm=-125, propagation=STEADY)
    attributes = {"ns3::FfMacScheduler::UlCqiFilter": measured}
    world = scenario(networks=[cell], traffic_types=["online-game"], flows=2, attributes=attributes)
    flows = netsel.record(world).flows
    assert flows["available"].all() and (flows["loss_rate"] == 0).all()
    assert (flows["delay_s"] < 0.05).all()


@pytest.mark.parametrize("fields", [{"terminal_power_dbm": 0}, {"power_dbm": 5}])
def test_a_link_that_is_dead_one_way_is_unavailable(fields):
    cell = Lte(name="a", position_m=(500, 0), sensitivity_dbm=-150, **fields)
    flows = netsel.schedule_of(scenario(networks=[cell]), seed=1)
    assert (flows["signal_db"] > 0).all() and not flows["available"].any()


def test_a_drowned_cell_is_available_only_while_its_neighbour_is_off_the_air():
    off = [Outage(at_fraction=0.5, duration_s=99)]
    cells = [Lte(name="a", position_m=(350, 0)), Lte(name="b", position_m=(0, 150), outages=off)]
    world = scenario(networks=cells, traffic_types=["online-game"], flows=4)
    flows = netsel.record(world).flows.query("network == 'a'")
    assert flows["available"].tolist() == [False, False, True, True]
    assert (flows["loss_rate"][flows["available"]] == 0).all()


@pytest.mark.parametrize("terminals", [0, 2])
def test_idle_radios_of_a_co_channel_cell_leave_the_uplink_alone(terminals):
    cell = Lte(name="a", position_m=(150, 0), bandwidth_mhz=3, propagation=STEADY)
    # The user has a radio for it too, and its silent terminals stand near the first cell.
    idle = [Load(at_fraction=1, terminals=terminals)]
    other = replace(cell, name="b", position_m=(600, 0), terminal_distance_m=(440, 460), load=idle)

    def uplink_delay_s(networks):
        world = scenario(
            networks=networks, traffic_types=["meeting-video"], flows=3, sleep_idle_terminals=False
        )
        packets = netsel.run(world, "fixed:a", traces=["packets"]).packets
        return packets.query("uplink")["delay_s"].fillna(1).mean()

    assert uplink_delay_s([cell, other]) == pytest.approx(uplink_delay_s([cell]), rel=0.05)


def test_the_two_directions_fade_apart():
    deep = Propagation(fading="rayleigh", doppler_hz=1)
    cell = Lte(name="a", position_m=(450, 0), bandwidth_mhz=1.4, power_dbm=27, propagation=deep)
    overload = {"traffic_types": ["meeting-video"], "flow_duration_s": 30, "flows": 1}
    world = scenario(networks=[cell], users=[Still(position_m=(0, 0))], **overload)
    packets = netsel.record(world, traces=["packets"]).packets.dropna(subset="delay_s")
    tick = ((packets["sent_s"] + packets["delay_s"]) * 10).astype(int)
    rates = packets.pivot_table("ip_bytes", tick, "uplink", "sum", fill_value=0)
    assert abs(np.corrcoef(rates[True], rates[False])[0, 1]) < 0.3


def test_acknowledged_mode_survives_grants_of_one_block():
    crowd = [Load(terminals=5, down_mbps=0.2)]
    far = {"position_m": (1100, 0), "terminal_distance_m": (1500, 2500), "power_dbm": 35}
    cell = Lte(
        name="a", bandwidth_mhz=1.4, rlc_mode="am", scheduler="round-robin", load=crowd, **far
    )
    world = scenario(networks=[replace(cell, sensitivity_dbm=-130)], flows=4)
    assert netsel.record(world).flows["loss_rate"].min() < 1


def test_terminals_attach_to_a_small_cell_on_a_strong_cells_carrier():
    strong = Lte(name="b", position_m=(900, 0), bandwidth_mhz=5)
    crowd = [Load(at_fraction=1, terminals=16)]
    small = replace(strong, name="a", position_m=(15, 0), height_m=3, power_dbm=15, load=crowd)
    for seed in (1, 2, 3):
        flows = netsel.run(scenario(networks=[small, strong], flows=1), "fixed:a", seed=seed).flows
        assert (flows["network"] == "a").all() and (flows["loss_rate"] < 0.05).all()
