"""TCP obeys a scenario's attributes, and nothing depends on what the heap held."""

import subprocess
import sys

import msgspec
import pytest
from pandas.testing import assert_frame_equal
from small_worlds import LTE, WIFI, scenario
from wires import send_over_wires

import netsel

LOSSY = {"down_mbps": 20, "up_mbps": 5, "delay_ms": 5, "loss_rate": 0.01}
DEEP = {"down_mbps": 6, "up_mbps": 5, "delay_ms": 10, "queue_ms": 150}
DOWNLOAD = {"traffic_type": "file-sharing", "download_mb": 2.5}
CUBIC = "ns3::TcpCubic::"
SETTINGS = {
    "lossy": (LOSSY, {}),
    "unfriendly": (LOSSY, {CUBIC + "TcpFriendliness": False}),
    "gentle": (LOSSY, {CUBIC + "Beta": 0.9}),
    "bbr": (LOSSY, {"ns3::TcpL4Protocol::SocketType": "ns3::TcpBbr"}),
    "classic": (LOSSY, {"ns3::TcpL4Protocol::RecoveryType": "ns3::TcpClassicRecovery"}),
    "no sack": (LOSSY, {"ns3::TcpSocketBase::Sack": False}),
    "deep": (DEEP, {}),
    "no hystart": (DEEP, {CUBIC + "HyStart": False}),
    "late hystart": (DEEP, {CUBIC + "HyStartLowWindow": 1000}),
}


@pytest.fixture(scope="module")
def got():
    cases = [
        {"link": link, "attributes": attributes, "duration_s": 4, **DOWNLOAD}
        for link, attributes in SETTINGS.values()
    ]
    return dict(zip(SETTINGS, send_over_wires(cases), strict=True))


def test_cubics_attributes_reach_the_servers_socket(got):
    assert got["unfriendly"]["mbps"] < 0.6 * got["lossy"]["mbps"]
    assert got["gentle"]["mbps"] > got["lossy"]["mbps"]


def test_hystart_ends_slow_start_before_a_deep_queue_overflows_unless_it_is_off(got):
    assert got["deep"]["loss"] < 0.01 < got["no hystart"]["loss"] == got["late hystart"]["loss"]


@pytest.mark.parametrize("choice", ["bbr", "classic", "no sack"])
def test_another_algorithm_is_used_as_chosen(got, choice):
    assert 3 < got[choice]["mbps"] != got["lossy"]["mbps"]


def fill_heap(monkeypatch, byte):
    tunables = f"glibc.malloc.tcache_count=0:glibc.malloc.perturb={byte ^ 0xFF}"
    monkeypatch.setenv("GLIBC_TUNABLES", tunables)


def test_no_congestion_control_depends_on_what_filled_the_heap(monkeypatch):
    cases = [
        {
            "link": LOSSY,
            "traffic_type": "file-sharing",
            "attributes": {"ns3::TcpL4Protocol::SocketType": f"ns3::Tcp{name}"},
        }
        for name in ("Cubic", "WestwoodPlus", "Bbr", "Bic", "Htcp", "Illinois", "Vegas", "Yeah")
    ]
    results = []
    for byte in (0x00, 0x01):
        fill_heap(monkeypatch, byte)
        results.append(send_over_wires(cases))
    assert results[0] == results[1]


def test_tables_are_the_same_whatever_filled_the_heap(monkeypatch, tmp_path):
    lossy = netsel.Backhaul(down_mbps=6, delay_ms=3, loss_rate=0.02)
    load = [netsel.Load(terminals=1, down_mbps=1, up_mbps=0.3, transport="tcp")]
    world = scenario(
        networks=[netsel.replace(x, backhaul=lossy, load=load) for x in (LTE, WIFI)],
        traffic_types=["file-sharing", "meeting-video"],
        flows=4,
        flow_duration_s=1,
    )
    tables = []
    for byte in (0x00, 0x01):
        fill_heap(monkeypatch, byte)
        # A command of its own, as this process keeps its simulator from run to run.
        words = ["record", msgspec.json.encode(world).decode(), "--out", tmp_path, "--overwrite"]
        subprocess.run([sys.executable, "-m", "netsel", *words], check=True, timeout=300)
        tables.append(netsel.load(tmp_path).flows)
    assert tables[0].groupby(["network", "traffic_type"])["throughput_mbps"].min().gt(0).sum() == 4
    assert_frame_equal(*tables, check_exact=True)


def test_a_lost_request_is_repeated_soon_however_old_the_connection():
    # Each of its 600 segments needs a round trip of 10 ms. One request in 50 is lost.
    player = {"traffic_type": "on-demand-audio", "segment_s": 0.1, "duration_s": 60}
    (flow,) = send_over_wires([{"link": LOSSY | {"loss_rate": 0.02}, "lead_in_s": 2, **player}])
    assert flow["loss"] > 0.01 and flow["stall_s"] < 2
