"""A long run is worked out a stretch at a time."""

import tracemalloc

import numpy as np
import pytest

import netsel
from netsel import Load, Waypoints, Wifi
from netsel_ns3.scenario.world import STEP_S, World

THERE_AND_BACK_S = 400


def walk(flows, users=1):
    """Out of a hotspot's reach and back, again and again."""
    return netsel.Scenario(
        name="walk",
        flows=flows,
        flow_duration_s=0.5,
        networks=[Wifi(name="wifi", load=[Load(at_fraction=0.5, backhaul_down_mbps=1)])],
        users=[Waypoints(points_m=[(0, 0), (200, 0)], speed_mps=1)] * users,
    )


def test_epochs_start_where_geometry_says_however_long_the_walk():
    scenario = walk(flows=8000)
    world = World(scenario)
    ground_m = np.arange(0, 200, STEP_S)
    reach_m = ground_m[world.covers(0, np.column_stack([ground_m, 0 * ground_m]))].max()
    laps_s = np.arange(30) * THERE_AND_BACK_S
    leaves_s, returns_s = laps_s + reach_m + STEP_S, laps_s + THERE_AND_BACK_S - reach_m
    expected_s = np.sort([scenario.warmup_s, scenario.time_at_s(0.5), *leaves_s, *returns_s])
    assert world.epoch_starts(0)[0] == pytest.approx(expected_s, abs=1e-6)


def test_finding_the_epochs_takes_less_memory_than_one_table_of_path_loss():
    world = World(walk(flows=100_000))
    tracemalloc.start()
    world.epoch_starts(0)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < world.user_loss_db(0, 0).nbytes / 2


def test_the_limit_on_turns_is_for_all_users_together():
    pacing = Waypoints(points_m=[(0, 0), (1, 0)], speed_mps=100)
    World(netsel.replace(walk(flows=2000), users=[pacing]))
    with pytest.raises(netsel.InputError, match="turns"):
        World(netsel.replace(walk(flows=2000), users=[pacing] * 8))
