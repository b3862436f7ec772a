"""The plugin and the builder against ns-3's own figures."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

WALK = """$node_(0) set X_ 10.0
$node_(0) set Y_ 5.0
$node_(0) set Z_ 0.0
$ns_ at 1.0 "$node_(0) setdest 40.0 45.0 10.0"
$ns_ at 4.0 "$node_(0) setdest 0.0 29.0 7.0"
$ns_ at 12.0 "$node_(0) setdest 0.0 0.0 5.0"
$ns_ at 14.0 "$node_(0) setdest 0.0 0.0 0.0"
$ns_ at 16.0 "$node_(0) setdest 30.0 19.0 2.0"
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    (folder / "walk.tcl").write_text(WALK)
    script = Path(__file__).with_name("probes.py")
    environment = os.environ | {"PYTHONPATH": str(script.parents[1])}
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


def test_an_ns2_trace_is_read_as_ns3_reads_it(probe):
    found = probe("ns2")
    assert len(found["ns3"]) > 20
    np.testing.assert_allclose(found["ours"], found["ns3"], atol=1e-4)
