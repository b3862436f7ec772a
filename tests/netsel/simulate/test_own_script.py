"""`netsel.attach` in users' own topologies."""

import json
import os
import signal
import subprocess
import sys

import msgspec
import pytest
from paths import SUPPORT

import netsel
from netsel_agent.mos import default_table

COMMAND = [sys.executable, SUPPORT / "attached_probes.py"]
THERE, BACK, SERVER = [1, "10.0.1.2", 2], [2, "10.0.1.1", 1], [3, "10.0.2.1", 1]
BROKEN_CHAINS = {
    "no route to the server: node 1 has no route to 10.0.2.2": [BACK, SERVER],
    "no route back from the server: node 3 has no route to 10.0.0.1": [THERE, BACK],
    "no route back from the server: node 2 has no route to 10.0.0.1": [THERE, SERVER],
    "node 3 is in a routing loop towards 10.0.0.1": [THERE, [2, "10.0.2.2", 2], SERVER],
}
MESHES = [("Aodv", 1), ("Aodv", 3), ("Olsr", 3), ("Olsr+static", 3), ("Dsdv", 3)]
BAD_LOADS = [1.5, -0.1, float("nan"), "busy", [0.5]]
SEEDS = [(1, 7), (2, 7), (2, 8)]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    probes = {name: (name, {}) for name in ("unfinished_download", "outage", "server_outside_aodv")}
    probes |= {name: (name, {}) for name in ("multi_link", "own_frames")}
    probes |= {x: ("shared_link", {"gateway": x}) for x in ("10.0.0.2", "10.0.1.1")}
    probes["whole chain"] = "chain", {"routes": [THERE, BACK, SERVER]}
    probes |= {problem: ("chain", {"routes": x}) for problem, x in BROKEN_CHAINS.items()}
    probes |= {f"{x} {n}": ("mesh", {"protocol": x, "hops": n}) for x, n in MESHES}
    probes["early"] = "mesh", {"protocol": "Olsr", "hops": 2, "warmup_s": 1}
    probes["apart"] = "mesh", {"protocol": "Dsdv", "hops": 1, "spacing_m": 500}
    probes |= {f"seed {x} {n}": ("seeded", {"seed": x, "run": n}) for x, n in SEEDS}
    probes |= {f"load {x}": ("context", {"moves": x == 0.25, "load": x}) for x in (0.25, None)}
    probes |= {f"load {x}": ("context", {"moves": False, "load": x}) for x in BAD_LOADS}
    folder = tmp_path_factory.mktemp("attached")
    subprocess.run([*COMMAND, folder], input=json.dumps(probes), text=True, check=True, timeout=300)
    return json.loads((folder / "found.json").read_text())


def test_a_download_that_outlasts_its_flow_is_scored_and_stays_on_its_link(found):
    assert all(2.4 < mbps < 3 for mbps in found["unfinished_download"]["mbps"])
    assert found["unfinished_download"]["strays"] == 0


def test_a_type_of_the_users_own_sends_its_frames_against_its_deadline(found):
    assert found["own_frames"] == pytest.approx([0.8, 1, 0.5])


def test_context_comes_from_the_scripts_functions_and_its_mobility_model(found):
    fields = ["load", "sinr_db", "position_m", "speed_mps"]
    assert [found["load 0.25"][x] for x in fields] == [[0.25], [12], [9, 12], 5]
    assert [found["load None"][x] for x in fields] == [[None], [12], None, None]


@pytest.mark.parametrize("load", BAD_LOADS)
def test_a_load_that_is_no_share_is_refused(found, load):
    wanted = f"network 'a': load must return None or a number from 0 to 1, not {load!r}"
    assert found[f"load {load}"] == wanted


@pytest.mark.parametrize("problem", BROKEN_CHAINS)
def test_a_missing_route_is_an_error_that_names_the_node(found, problem):
    assert problem in found[problem]


def test_the_routers_far_address_is_no_gateway(found):
    assert found["10.0.0.2"] == 0
    assert "node 0 routes through 10.0.1.1, which is on another link" in found["10.0.1.1"]


def test_a_device_with_several_channels_carries_flows(found):
    assert found["multi_link"] == 0


def test_routes_may_be_added_after_attaching(found):
    assert found["whole chain"] == 0


def test_packets_without_a_route_during_an_outage_are_lost(found):
    assert found["outage"] == pytest.approx(0.5, abs=0.021)


@pytest.mark.parametrize(("protocol", "hops"), MESHES)
def test_a_mesh_carries_every_flow(found, protocol, hops):
    assert found[f"{protocol} {hops}"]["flows"] == [{"network": "mesh", "loss_rate": 0}] * 6


def test_the_default_warm_up_waits_for_routes_and_a_given_one_does_not(found):
    assert found["Aodv 3"]["warmup_s"] == 3 < found["Olsr 3"]["warmup_s"]
    assert found["early"]["warmup_s"] == 1
    first, *_, last = found["early"]["flows"]
    assert first["network"] is None and last == {"network": "mesh", "loss_rate": 0}


def test_a_mesh_that_cannot_reach_the_server_is_an_error(found):
    assert "has no route to 10.0.0.2 after 120 s" in found["apart"]
    assert "node 0 runs AODV, and 10.0.1.2 does not" in found["server_outside_aodv"]


def test_both_the_seed_and_the_run_number_decide_the_schedule(found):
    runs = [found[f"seed {seed} {run}"] for seed, run in SEEDS]
    assert [(x["manifest"]["ns3_seed"], x["manifest"]["ns3_run"]) for x in runs] == SEEDS
    assert len({x["manifest"]["seed"] for x in runs}) == len({str(x["types"]) for x in runs}) == 3
    assert runs[0]["manifest"]["seed"] == 7


def test_the_manifest_holds_the_settings_that_ns3_took_from_the_environment(found, tmp_path):
    assert "ns3_environment" not in found["seed 1 7"]["manifest"]
    settings = {
        "NS_ATTRIBUTE_DEFAULT": "ns3::TcpSocket::InitialCwnd=4",
        "NS_GLOBAL_VALUE": "ChecksumEnabled=true",
    }
    probes = json.dumps({"out": ["seeded", {"seed": 1, "run": 1}]}).encode()
    subprocess.run(
        [*COMMAND, tmp_path], input=probes, env=os.environ | settings, check=True, timeout=300
    )
    assert netsel.load(tmp_path / "out").manifest["ns3_environment"] == settings


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGHUP), (os.killpg, signal.SIGTERM)]
)
def test_an_ending_signal_keeps_the_finished_flows_with_their_sources(tmp_path, send, number):
    policy = (
        "import netsel, choice\n"
        "class P(netsel.Policy):\n"
        "    def choose(self, flow):\n"
        "        if flow.id == 5:\n"
        "            print('five flows', flush=True)\n"
        "        return choice.NETWORK\n"
    )
    (tmp_path / "p.py").write_text(policy)
    (tmp_path / "choice.py").write_text("NETWORK = 1\n")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "."], cwd=tmp_path, start_new_session=True, **pipes) as script:
        script.stdin.write(json.dumps({"out": ["endless", {"policy": "p.py:P"}]}))
        script.stdin.close()
        assert "five flows\n" in script.stderr
        send(script.pid, number)
        assert script.wait(60) == 128 + number
        # Read at once: a batch system kills what is left when the script has ended.
        result = netsel.load(tmp_path / "out", allow_incomplete=True)
    assert len(result.flows) >= 5 and not result.manifest["complete"]
    assert result.manifest["policy"]["source"] == policy
    assert result.manifest["policy"]["modules"]["choice"]["source"] == "NETWORK = 1\n"
    rows = result.manifest["scenario"]["mos_table"]
    assert rows == msgspec.json.decode(msgspec.json.encode(default_table().rows))
