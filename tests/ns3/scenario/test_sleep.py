"""A domain's load pauses only while no flow could meet it."""

import numpy as np
import pytest
from random_scenarios import random_scenario
from small_worlds import scenario

import netsel
from netsel import Backhaul, Load, Still, Waypoints, Wifi, replace
from netsel_ns3.scenario.load import rate_changes
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.sleep import idle_periods_s, pauses_s
from netsel_ns3.scenario.world import World, loss_at_1m_db

HOTSPOT = Wifi(name="hotspot", height_m=1.5, load=[Load(terminals=2, down_mbps=1)])
REACH_M = 10 ** ((HOTSPOT.max_loss_db - loss_at_1m_db(HOTSPOT)) / 30)


def walk_past(*networks, **fields):
    """The user is in reach from 100 s until the far side, at 2 m/s."""
    walk = Waypoints(points_m=[(-REACH_M - 200, 0), (1000, 0)], speed_mps=2)
    defaults = {"networks": networks, "users": [walk], "flows": 400}
    return scenario(**defaults | fields)


def test_the_load_runs_from_ten_seconds_before_the_reach_until_the_last_flow_has_ended():
    world = walk_past(HOTSPOT)
    pauses = pauses_s(World(world), [0])
    expected = [(0.5, 90), (100 + REACH_M + 0.7, world.end_s)]
    assert np.array(pauses) == pytest.approx(np.array(expected), abs=0.11)
    asleep = idle_periods_s(world, rate_changes(world, HOTSPOT), 0, pauses)
    assert asleep == [(0.5, pauses[0][1] - 1), (pauses[1][0] + 3, world.end_s)]


@pytest.mark.parametrize("queue", [{"queue_ms": 2000}, {"backhaul": Backhaul(queue_ms=2000)}])
def test_a_long_queue_gets_longer_to_fill(queue):
    (_, until_s), _ = pauses_s(World(walk_past(replace(HOTSPOT, **queue))), [0])
    assert until_s == pytest.approx(60, abs=0.11)


@pytest.mark.parametrize(
    "world",
    [
        walk_past(HOTSPOT, fast_neighbours=False),
        walk_past(replace(HOTSPOT, load=[Load(terminals=1, down_mbps=1, transport="tcp")])),
        walk_past(HOTSPOT, users=[Still(position_m=(900, 0)), Still(position_m=(9, 0))]),
        walk_past(HOTSPOT, Wifi(name="b", position_m=(90, 0)), users=[Still(position_m=(99, 0))]),
    ],
    ids=["switched off", "tcp", "another user", "another cell on the channel"],
)
def test_the_load_never_pauses(world):
    assert pauses_s(World(world), range(len(world.networks))) == []


def test_no_flow_of_a_random_scenario_is_covered_in_or_just_after_a_pause():
    paused_flows = 0
    for seed in range(150):
        world = World(replace(random_scenario(seed), flows=100))
        schedule = world.scenario.schedule(len(world.tracks), seed)
        start_s, lifetime_s = schedule.start_us / 1e6, world.scenario.lifetime_us / 1e6
        for domain in radio_domains(world.scenario.networks):
            covered = np.any([world.covered(x, schedule.user, start_s) for x in domain], axis=0)
            for from_s, until_s in pauses_s(world, domain):
                meets = (start_s + lifetime_s > from_s) & (start_s < until_s + 9.9)
                assert not covered[meets].any()
                paused_flows += meets.sum()
    assert paused_flows > 1000


def test_a_user_who_arrives_meets_the_load_that_a_cell_without_pauses_has():
    overload = [Load(terminals=2, down_mbps=3)]
    cell = replace(HOTSPOT, load=overload, rate_control="constant", mcs=0, queue_packets=100)
    drive = Waypoints(points_m=[(-REACH_M - 300, 0), (0, 0)], speed_mps=20, pauses_s=[0, 100])
    cell = replace(cell, backhaul=Backhaul(down_mbps=5))
    world = walk_past(cell, users=[drive], flows=36, traffic_types=["live-audio"])
    assert pauses_s(World(world), [0])
    fast, full = (
        netsel.record(replace(world, fast_neighbours=x)).flows.query("available")["delay_s"]
        for x in (True, False)
    )
    assert len(fast) > 10 and fast.min() > 0.05
    assert fast.mean() == pytest.approx(full.mean(), rel=0.05)
