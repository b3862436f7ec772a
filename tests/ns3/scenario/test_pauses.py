"""A domain's load pauses only while no flow could meet it."""

import numpy as np
import pytest
from random_scenarios import random_scenario
from small_worlds import scenario

import netsel
from netsel import Backhaul, Load, Lte, Outage, Still, Waypoints, Wifi, replace
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.pauses import unobserved_periods_s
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
    expected = [(0.5, 90), (100 + REACH_M + 0.7, world.end_s)]
    found = unobserved_periods_s(World(world), [0])
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.11)


def test_a_change_of_load_and_each_end_of_an_outage_start_a_new_period():
    load = [*HOTSPOT.load, Load(at_fraction=0.1, terminals=1, up_mbps=1)]
    outages = [Outage(at_fraction=0.2, duration_s=15)]
    found = unobserved_periods_s(
        World(walk_past(replace(HOTSPOT, load=load, outages=outages))), [0]
    )
    assert found[:3] == [(0.5, 29), (29, 57), (57, 72)]


@pytest.mark.parametrize(
    "world",
    [
        walk_past(HOTSPOT, fast_neighbours=False),
        walk_past(replace(HOTSPOT, rate_control="minstrel")),
        walk_past(HOTSPOT, users=[Still(position_m=(900, 0)), Still(position_m=(9, 0))]),
        walk_past(HOTSPOT, Wifi(name="b", position_m=(90, 0)), users=[Still(position_m=(99, 0))]),
    ],
    ids=["switched off", "minstrel", "another user", "another cell on the channel"],
)
def test_the_load_never_pauses(world):
    assert unobserved_periods_s(World(world), range(len(world.networks))) == []


def test_no_flow_of_a_random_scenario_is_covered_in_or_just_after_a_pause():
    paused_flows = 0
    for seed in range(150):
        world = World(replace(random_scenario(seed), flows=100))
        schedule = world.scenario.schedule(len(world.tracks), seed)
        start_s, lifetime_s = schedule.start_us / 1e6, world.scenario.longest_lifetime_s
        for domain in radio_domains(world.scenario.networks):
            covered = np.any([world.covered(x, schedule.user, start_s) for x in domain], axis=0)
            for from_s, until_s in unobserved_periods_s(world, domain):
                meets = (start_s + lifetime_s > from_s) & (start_s < until_s + 9.9)
                assert not covered[meets].any()
                paused_flows += meets.sum()
    assert paused_flows > 1000


SLOW = replace(HOTSPOT, rate_control="constant", mcs=0)  # It carries about 7.5 Mbit/s.
MICRO = Lte(name="micro", bandwidth_mhz=1.4, power_dbm=20, sensitivity_dbm=-95)
FALLING = [Load(terminals=6, down_mbps=2), Load(at_fraction=0.15, terminals=6, down_mbps=0.6)]


def arrivals(cell, away_s=30, seed=1):
    """The delays that a user meets on arriving, with the short cuts and without."""
    drive = Waypoints(points_m=[(-400, 0), (5, 0)], speed_mps=150, pauses_s=[away_s, 100])
    world = walk_past(
        cell, users=[drive], flows=round(away_s / 0.7) + 13, traffic_types=["live-audio"]
    )
    assert unobserved_periods_s(World(world), [0])
    runs = (netsel.record(replace(world, fast_neighbours=x), seed=seed) for x in (True, False))
    return [run.flows.query("available")["delay_s"].to_numpy() for run in runs]


def test_a_user_who_arrives_after_a_pause_meets_the_load():
    (fast, full), (idle, _) = (
        arrivals(replace(SLOW, load=[Load(terminals=2, down_mbps=x)])) for x in (2, 0.001)
    )
    assert len(fast) > 5 and (fast != full).any()
    assert fast.mean() == pytest.approx(full.mean(), abs=0.001)
    assert fast.mean() > idle.mean() + 0.003


@pytest.mark.parametrize(
    "cell",
    [
        replace(
            SLOW,
            load=[Load(backhaul_down_mbps=9.9)],
            backhaul=Backhaul(down_mbps=10, queue_ms=2000),
        ),
        replace(SLOW, load=[Load(terminals=2, down_mbps=4)], queue_ms=5000),
        replace(SLOW, load=[Load(terminals=1, down_mbps=1, transport="tcp")]),
        replace(MICRO, terminal_distance_m=(5, 20), load=FALLING),
    ],
    ids=["nearly full backhaul", "slight overload", "tcp", "backlog of an overload"],
)
def test_a_load_with_a_long_memory_keeps_running(cell):
    fast, full = arrivals(cell)
    assert len(fast) > 5 and np.array_equal(fast, full, equal_nan=True)


@pytest.mark.parametrize("seed", [12, 19])
def test_a_queue_near_its_capacity_never_passes_for_short_in_a_long_absence(seed):
    backhaul = Backhaul(down_mbps=2, queue_ms=2000)
    cell = replace(SLOW, load=[Load(backhaul_down_mbps=1.96)], backhaul=backhaul)
    fast, full = arrivals(cell, away_s=900, seed=seed)
    assert len(fast) > 5 and np.array_equal(fast, full, equal_nan=True)
