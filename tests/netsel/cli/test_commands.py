"""The commands, scripts and examples, in real processes as a user starts them."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile

import msgspec
import pytest
from pandas.testing import assert_frame_equal
from paths import ROOT, SUPPORT
from small_worlds import scenario

import netsel
from netsel_ns3.process.install import ns3_root

NETSEL = [sys.executable, "-m", "netsel"]


def call(*words, cwd):
    return subprocess.run([*map(str, words)], cwd=cwd, capture_output=True, text=True, timeout=300)


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def folder(tmp_path):
    fields = {key: x for key, x in msgspec.to_builtins(scenario()).items() if x is not None}
    for network in fields["networks"]:
        network.pop("mcs", None)
    fields["reward"] = {"cost_per_mb": {"lte": 0.1}, "switch_cost": 0.2}
    (tmp_path / "small.toml").write_bytes(msgspec.toml.encode(fields))
    return tmp_path


def test_a_script_runs_stores_its_result_and_never_overwrites_it(tmp_path):
    # ns-3's own loader stumbles over both of these words in a path.
    folder = tmp_path / "ns3 test"
    folder.mkdir()
    words = [sys.executable, ROOT / "ns3-scenarios/two-cell.py", "--policy", "ucb1,alpha=0.5"]
    words += ["--flows", "4", "--set", "networks.wifi.backhaul.delay_ms=20", "--out", "out"]
    first = call(*words, cwd=folder)
    assert "flows: 4/4" in first.stderr and "over 4 flows" in first.stdout
    result = netsel.load(folder / "out")
    assert result.manifest["policy"]["params"] == {"alpha": 0.5}
    assert result.flows["epoch"].is_monotonic_increasing and result.flows["epoch"].max() > 0
    stored = netsel.load_scenario(folder / "out/manifest.json")
    assert stored.networks[1].backhaul.delay_ms == 20
    assert_frame_equal(netsel.run(stored, "ucb1,alpha=0.5").flows, result.flows, check_exact=True)

    second = call(*words, "--seed", "2", cwd=folder)
    assert second.returncode == 1 and "--overwrite" in second.stderr
    assert netsel.load(folder / "out").manifest["seed"] == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("two-cel --policy ucb1", "'two-cel'; choose from: commute, crowd"),
        ("two-cell --policy ucb", "'ucb'; choose from: ucb1"),
        ("two-cell --policy ucb1 --set drain=1", "'drain'; choose from: flows"),
        ("two-cell --policy fixed:5g", "'5g'; choose from: lte, wifi"),
        ("two-cell --policy ucb1 --trace pcaps", "'pcaps'; choose from: packets"),
        ("two-cell --agent tcp://0.0.0.0:5555", "needs CURVE keys"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, options, named):
    done = call(*NETSEL, "run", *shlex.split(options), "--out", "out", cwd=tmp_path)
    assert done.returncode == 1 and named in done.stderr.splitlines()[-1]
    assert done.stderr.count("netsel: ") == 1 and "Traceback" not in done.stderr
    assert not os.listdir(tmp_path)


def test_light_commands_load_nothing_heavy(tmp_path):
    code = (
        "import sys, netsel.cli\n"
        "netsel.cli.app(['list'], standalone_mode=False)\n"
        "assert not {'cppyy', 'numba', 'pandas'} & set(sys.modules)"
    )
    done = call(sys.executable, "-c", code, cwd=tmp_path)
    assert done.returncode == 0 and "load-shift" in done.stdout and "m-ucb" in done.stdout


@pytest.mark.parametrize("agent_first", [True, False])
def test_an_agent_apart_decides_as_the_same_policy_within(folder, agent_first):
    shared = []
    if agent_first:
        call(*NETSEL, "keys", "keys", cwd=folder)
        shared = ["--keys", "keys"]
    endpoint = free_endpoint()
    commands = [
        [*NETSEL, "agent", "--policy", "thompson", "--listen", endpoint, *shared],
        [*NETSEL, "run", "small.toml", "--agent", endpoint, "--out", "out", *shared],
    ]
    first, second = commands if agent_first else commands[::-1]
    with subprocess.Popen(first, cwd=folder, stderr=subprocess.PIPE, text=True) as waiting:
        assert endpoint in waiting.stderr.readline()
        assert call(*second, cwd=folder).returncode == 0
        assert waiting.wait(60) == 0
    result = netsel.load(folder / "out")
    assert result.manifest["policy"]["name"] == "thompson"
    assert_frame_equal(result.flows, netsel.run(scenario(), "thompson").flows, check_exact=True)


def test_the_example_agent_needs_only_the_protocol(folder):
    endpoint = f"ipc://{folder}/s"
    with subprocess.Popen([sys.executable, ROOT / "examples/minimal_agent.py", endpoint]) as agent:
        call(*NETSEL, "run", "small.toml", "--agent", endpoint, "--out", "out", cwd=folder)
        assert agent.wait(60) == 0
    assert set(netsel.load(folder / "out").flows["network"]) == {"lte", "wifi"}


@pytest.fixture
def ns3_below_a_plain_path(monkeypatch):
    """`from ns import ns` ignores every library with "test" in its path; a copy has none."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if "test" in os.path.realpath(ns3_root()):
            for installed in ns3_root(), *ns3_root().parent.glob("ns3-*.dist-info"):
                shutil.copytree(installed, os.path.join(folder, installed.name))
            monkeypatch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
        yield


@pytest.mark.usefixtures("ns3_below_a_plain_path")
def test_the_example_with_its_own_topology_learns_each_types_network(tmp_path):
    done = call(sys.executable, ROOT / "examples/own_topology.py", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    flows = netsel.load(tmp_path / "out").flows
    # The median, as a game can queue behind the rest of a video on the narrow link.
    game = flows[flows["traffic_type"] == "online-game"].groupby("network")["delay_s"].median()
    assert game.to_dict() == pytest.approx({"narrow": 0.005, "wide": 0.045}, abs=0.001)
    favourite = flows.groupby("traffic_type")["network"].agg(lambda x: x.mode()[0])
    assert favourite.to_dict() == {"live-video": "wide", "online-game": "narrow"}


def test_a_script_with_a_shared_link_keeps_its_flows_when_the_policy_fails(tmp_path):
    (tmp_path / "p.py").write_text(
        "import netsel\n"
        "class P(netsel.Policy):\n"
        "    def choose(self, flow):\n"
        "        return [0, 1][flow.id % 2 if flow.id < 9 else 2]\n"
    )
    done = call(sys.executable, SUPPORT / "shared_link_script.py", "p.py:P", cwd=tmp_path)
    assert "the terminal has no address 10.0.1.9" in done.stdout
    assert done.returncode == 1 and "the agent raised IndexError" in done.stderr
    flows = netsel.load(tmp_path / "out", allow_incomplete=True).flows
    assert flows["epoch"].tolist() == [0] * 6 + [1] * 3
    delays_s = flows.groupby("network")["delay_s"].median().to_dict()
    assert delays_s == pytest.approx({"direct": 0.005, "shared": 0.02}, abs=0.001)


def test_the_xr_example_draws_its_figure_and_explains_a_flow(tmp_path):
    done = call(sys.executable, ROOT / "examples/xr_with_a_price.py", "out", "5", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/xr.png").stat().st_size > 10_000 and "in time" in done.stdout
    xr = netsel.load(tmp_path / "out/xr").flows.query("traffic_type == 'xr' and network == 'lte'")
    assert (xr["qoe"] - xr["reward"]).tolist() == pytest.approx([0.25 * 20.1 / 8] * 3, rel=0.03)
