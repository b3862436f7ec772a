"""ns-2 routes against positions worked out by hand. tests/packets compares them with ns-3."""

import json

import msgspec
import numpy as np
import pytest

import netsel
from netsel.scenarios.loading import load_scenario
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.world import World


def node(number, *commands, start_m=(0, 0)):
    lines = [f"$node_({number}) set {axis}_ {x}" for axis, x in zip("XY", start_m, strict=True)]
    lines += [f'$ns_ at {at_s} "$node_({number}) {command}"' for at_s, command in commands]
    return "\n".join(lines) + "\n"


def vehicle(number, departure_s):
    """As SUMO writes it. It drives 80 m along x, from 1 s to 9 s after its departure."""
    steps = [(departure_s + step, f"setdest {10 * step} 0 10") for step in range(9)]
    return node(number, *steps)


@pytest.fixture
def load(tmp_path):
    def load(text, *routes, **options):
        path = tmp_path / "trace.tcl"
        path.write_text(text)
        users = [netsel.Ns2Trace(path=path, **route) for route in routes or [{}]]
        scenario = netsel.Scenario(name="x", networks=[netsel.Lte(name="a")], users=users, flows=40)
        return load_scenario(scenario, **options)

    return load


def positions_m(scenario, *times_s, user=0):
    return World(scenario).tracks[user].positions_m(np.array(times_s, float)).round(4).tolist()


def x_m(scenario, *times_s, user=0):
    return [x for x, _ in positions_m(scenario, *times_s, user=user)]


def test_a_node_waits_for_its_trip_and_parks_after_it(load):
    scenario = load(node(0, (4, "setdest 30 0 5")) + node(10, start_m=(9, 9)))
    assert x_m(scenario, 0, 4, 7, 10, 16, 60) == [0, 0, 15, 30, 30, 30]
    round_trip = load(node(0, (0, "setdest 30 0 10"), (3, "setdest 0 0 10")))
    assert x_m(round_trip, 3, 6, 9) == [30, 0, 0]


def test_a_jump_takes_no_time_and_ends_the_move_under_way(load):
    jumps = [(8, "set X_ 70"), (8, "set Y_ 20"), (8, "setdest 90 20 2"), (12, "set Y_ 0")]
    expected = [[0, 0], [0, 0], [70, 20], [74, 20], [78, 0], [78, 0]]
    assert positions_m(load(node(0, *jumps)), 4, 7.999, 8, 10, 12, 30) == expected
    assert x_m(load(node(0, (0, "set X_ 5"))), 0, 9) == [5, 5]


def test_the_run_starts_when_a_vehicle_departs(load):
    assert x_m(load(vehicle(0, 900)), 0, 1, 5, 9, 50) == [0, 0, 40, 80, 80]


def test_users_of_one_file_keep_their_timing(load):
    text = vehicle(0, 100) + vehicle(1, 920) + vehicle(2, 900)
    scenario = load(text, {"node": 1}, {"node": 2}, {"node": 0, "start_s": 103})
    assert [x_m(scenario, 5, 25, user=user) for user in range(3)] == [[0, 40], [40, 80], [70, 80]]


def test_overrides_choose_the_start_and_never_a_node_that_was_not_read(load, tmp_path):
    text = vehicle(0, 900) + vehicle(1, 50)
    assert x_m(load(text, overrides=["users.0.start_s=904"]), 0, 2) == [30, 50]
    other = ["users.0.node=1", f"users.0.path={tmp_path / 'trace.tcl'}"]
    assert x_m(load(text, overrides=other), 5) == [40]
    with pytest.raises(InputError, match="set path again"):
        load(text, overrides=other[:1])


def test_a_trip_that_the_run_would_miss_is_refused_unless_asked_for(load):
    text = node(0, (500, "setdest 30 0 5"))
    with pytest.raises(InputError, match=r"first moves at 500 s.*start_s"):
        load(text)
    assert x_m(load(text, {"start_s": 0}), 60) == [0]
    assert x_m(load(text, {"start_s": 500}), 2) == [10]
    assert x_m(load(node(0, start_m=(3, 4))), 60) == [3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (node(0, (0, "setdest 5 5 5 1")), "line 3.*3D"),
        (node(0, (0, "setdest 5 5 -1")), "line 3.*negative"),
        (node(10), r"\$node_\(0\)"),
    ],
)
def test_a_bad_trace_names_its_fault(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_manifest_gives_the_same_route_and_one_of_format_1_loads(load, tmp_path):
    scenario = load(vehicle(3, 900), {"node": 3})
    fields, manifest = msgspec.to_builtins(scenario), tmp_path / "manifest.json"
    manifest.write_text(json.dumps({"format_version": 1, "scenario": fields}))
    assert x_m(load_scenario(manifest), 5) == [40]
    fields["users"] = [{k: fields["users"][0][k] for k in ("kind", "path", "node", "points")}]
    manifest.write_text(json.dumps({"format_version": 1, "scenario": fields}))
    assert x_m(load_scenario(manifest), 5) == [0]


def test_a_last_leg_may_outlast_the_longest_run(load):
    crawl = node(0, (1, "setdest 500 0 0.0004"))  # ns-2's setdest tool draws speeds down to 0.
    assert x_m(load(crawl), 1, 51) == [0, 0.02]
