"""The plugin and the builder against ns-3's own figures."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from paths import SUPPORT


def random_trips(n_nodes=40):
    """Late starts, pauses, stops, moves cut short and commands at one time; all end by 190 s."""
    rng, lines = np.random.default_rng(0), []
    for node in range(n_nodes):
        x_m, y_m = rng.uniform(-50, 50, 2).round(2)
        lines += [f"$node_({node}) set {x}" for x in (f"X_ {x_m}", f"Y_ {y_m}", "Z_ 0")]
        at_s = rng.choice([0, 3.5, 40])
        if node % 2:
            lines.append(f'$ns_ at {at_s} "$node_({node}) setdest {x_m} {y_m} 0.00"')
        for gap_s in rng.choice([0, 1, 2.25, 12], rng.integers(1, 7)):
            at_s += gap_s
            x_m, y_m = rng.uniform(-50, 50, 2).round(2)
            speed_mps = rng.choice([0, 2, 7.5, 30])
            lines.append(f'$ns_ at {at_s} "$node_({node}) setdest {x_m} {y_m} {speed_mps}"')
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    (folder / "walk.tcl").write_text(random_trips())
    script = SUPPORT / "probes.py"
    environment = os.environ | {"PYTHONPATH": str(SUPPORT)}
    subprocess.run([sys.executable, script, folder], env=environment, check=True)
    return lambda name: json.loads((folder / f"{name}.json").read_text())


@pytest.mark.parametrize("network", ["lte", "wifi"])
def test_kpis_agree_with_flow_monitor(probe, network):
    for kpi, (ours, theirs) in probe(f"flow-monitor-{network}").items():
        assert ours == pytest.approx(theirs, rel=1e-6) and ours > 0, kpi


def test_the_networks_not_chosen_carry_none_of_the_flow(probe):
    carried = np.array(probe("devices")) > 0
    assert (carried == np.tile(np.eye(4, dtype=bool), (2, 1))).all()


@pytest.mark.parametrize("network", ["lte", "wifi"])
def test_finished_flows_leave_no_sockets_and_little_memory(probe, network):
    left = probe(f"leftovers-{network}")
    assert left["sockets"] == 0
    assert left["bytes_a_flow"] < 10_000


def test_position_and_signal_are_those_that_ns3_sees(probe):
    found = probe("signal")
    assert found["ours"][:2] == pytest.approx(found["ns3"][:2], abs=1e-4)
    assert found["ours"][2] == pytest.approx(found["ns3"][2], abs=0.1)


def test_ns2_nodes_move_as_in_ns3_before_during_and_after_their_trips(probe):
    found = probe("ns2")
    moving = np.diff(found["ns3"], axis=0).any(axis=2)
    assert moving.any(axis=0).sum() > 30 and not moving[0].all() and not moving[-1].any()
    np.testing.assert_allclose(found["ours"], found["ns3"], atol=1e-4)


@pytest.mark.parametrize("kind", ["triggers", "to_several", "from_several", "multi_station_acks"])
def test_ofdma_frames_are_on_the_air_only_in_an_ofdma_cell(probe, kind):
    assert probe("ofdma")[kind] > 5
    assert probe("no-ofdma")[kind] == 0 and probe("no-ofdma")["all"] > 200
