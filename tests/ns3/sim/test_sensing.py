"""Context, the radio trace and the places of loss against ns-3's own trace sources."""

import json
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import numpy as np
import pandas as pd
import pytest
from paths import SUPPORT
from small_worlds import scenario

from netsel import Backhaul, Load, Lte, Propagation, Still, Traffic, Waypoints, Wifi, replace

WINDOW_NS = 300_000_000
FADING = Propagation(fading="rayleigh", doppler_hz=20)
LIGHT = [Load(terminals=2, down_mbps=2, up_mbps=1)]
SLOW = {"rate_control": "constant", "mcs": 1, "load": LIGHT}
WIFI = Wifi(name="a", **SLOW)
NEXT_DOOR = Wifi(name="b", position_m=(15, 0), **SLOW)
LTE = Lte(name="a", position_m=(400, 0), bandwidth_mhz=3)
CELL_LOAD = [Load(terminals=2, down_mbps=1, up_mbps=0.3)]
FLOOD = Traffic(name="flood", like="live-video", down_mbps=12, duration_s=1)
QUIET_WIFI = {
    "one channel": [WIFI, NEXT_DOOR],
    "out of earshot": [WIFI, replace(NEXT_DOOR, position_m=(400, 0))],
    "ofdma": [replace(WIFI, ofdma=True)],
    "overlap": [replace(x, band_ghz=2.4, channel=n) for x, n in ((WIFI, 1), (NEXT_DOOR, 3))],
    "secondary": [replace(WIFI, channel=38, width_mhz=40), replace(NEXT_DOOR, channel=40)],
}
QUIET_LTE = {
    **{
        name: [replace(LTE, scheduler=name, load=CELL_LOAD)]
        for name in ("proportional-fair", "round-robin", "max-throughput")
    },
    "full uplink": [replace(LTE, load=[Load(terminals=3, up_mbps=5)])],
    "one carrier": [replace(LTE, load=CELL_LOAD), replace(LTE, name="b", position_m=(-700, 0))],
}
SINR_REPORTS = {
    "ns3::LteUePhy::RsrpSinrSamplePeriod": 1,
    "ns3::LteHelper::UsePdschForCqiGeneration": False,
}


def world(networks, **fields):
    defaults = {"flows": 2, "traffic_types": ["voice-call"], "fast_neighbours": False}
    return scenario(networks=networks, **defaults | fields)


def flooded(network, **fields):
    return world([network], **{"flows": 1, "traffic_types": [FLOOD], "flow_duration_s": 1} | fields)


WALK = {
    "networks": [WIFI, NEXT_DOOR],
    "users": [Waypoints(points_m=[(0, 10), (0, 200)], speed_mps=20)],
    "flows": 6,
    "warmup_s": 1.2,
}
WORLDS = {
    "walk": world(**WALK),
    "fast walk": world(**WALK, fast_neighbours=True),
    **{f"quiet {name}": world(x, warmup_s=1.2) for name, x in QUIET_WIFI.items()},
    **{f"quiet {name}": world(x, attributes=SINR_REPORTS) for name, x in QUIET_LTE.items()},
    "quiet fading": world([Wifi(name="a", propagation=FADING)], flows=4),
    "wifi edge": world(
        [Wifi(name="a", propagation=FADING, rate_control="minstrel")],
        users=[Still(position_m=(35, 0))],
        traffic_types=["live-video"],
    ),
    "lte edge": world(
        [replace(LTE, position_m=(900, 0), power_dbm=30, propagation=FADING)],
        traffic_types=["live-video"],
    ),
    "wifi full": flooded(Wifi(name="a", rate_control="constant", mcs=0, queue_packets=50)),
    "wifi stale": flooded(Wifi(name="a", rate_control="constant", mcs=0, queue_ms=50)),
    "wire full": flooded(Wifi(name="a", backhaul=Backhaul(down_mbps=5))),
    "lte full": flooded(replace(LTE, bandwidth_mhz=1.4, rlc_buffer_kb=20)),
    "lte old": flooded(replace(LTE, bandwidth_mhz=1.4, rlc_buffer_kb=5000), drain_s=0.301),
}


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sensing")
    command = [sys.executable, SUPPORT / "sensing_probes.py", folder]
    subprocess.run(command, input=msgspec.json.encode(WORLDS), check=True, timeout=300)

    def read(name):
        ns3 = pd.read_csv(folder / name / "ns3.csv")
        return SimpleNamespace(
            requests=json.loads((folder / name / "requests.json").read_text()),
            ns3=lambda what: ns3[ns3["what"] == what],
            radio=pd.read_csv(folder / name / "radio.csv"),
            lost=pd.read_csv(folder / name / "packets.csv")["lost_at"].value_counts().to_dict(),
        )

    return read


def before(request, rows):
    age_ns = round(request["time_s"] * 1e9) - rows["time_ns"]
    return rows[(age_ns > 0) & (age_ns <= WINDOW_NS)]


@pytest.mark.parametrize("case", QUIET_WIFI)
def test_wifi_load_is_the_time_that_the_access_points_radio_is_not_idle(probe, case):
    found = probe(f"quiet {case}")
    start_s, length_s = found.ns3("busy")["time_ns"] / 1e9, found.ns3("busy")["value"]
    for request in found.requests:
        window_s = request["time_s"] - WINDOW_NS / 1e9, request["time_s"]
        busy_s = ((start_s + length_s).clip(*window_s) - start_s.clip(*window_s)).sum()
        assert request["load"][0] == pytest.approx(busy_s / 0.3, abs=0.015) and busy_s > 0.03


def test_wifi_sinr_is_that_of_the_beacons_that_the_station_sniffs(probe):
    found = probe("quiet fading")
    for request in found.requests:
        sinr = 10 ** (before(request, found.ns3("beacon"))["value"] / 10)
        assert request["sinr_db"][0] == pytest.approx(10 * np.log10(sinr.mean()), abs=0.01)
    assert np.ptp([x["sinr_db"][0] for x in found.requests]) > 1


@pytest.mark.parametrize("case", QUIET_LTE)
def test_lte_load_and_sinr_are_those_of_the_schedulers_and_the_terminals_reports(probe, case):
    found = probe(f"quiet {case}")
    for request in found.requests:
        down, up = (before(request, found.ns3(x))["value"].sum() / 300 for x in ("down", "up"))
        # Of 15 blocks, the downlink can give out 7 pairs.
        assert request["load"][0] == pytest.approx(max(down / 14, up / 15), abs=0.01)
        assert request["load"][0] > (0.95 if case == "full uplink" else 0.05)
        sinr = before(request, found.ns3("sinr"))["value"].mean()
        assert request["sinr_db"][0] == pytest.approx(10 * np.log10(sinr), abs=0.3)
        assert (sinr < 10) == (case == "one carrier")


def test_context_follows_a_walk_out_of_reach_with_and_without_short_cuts(probe):
    requests = probe("walk").requests
    assert probe("fast walk").requests == requests
    assert {x["available"][0] for x in requests} == {True, False}
    for request in requests:
        assert request["position_m"] == pytest.approx([0, 10 + 20 * request["time_s"]])
        assert request["speed_mps"] == pytest.approx(20)
        known = [request[x][0] is not None for x in ("load", "sinr_db")]
        assert known == 2 * request["available"]


def test_wifi_transmissions_add_up_to_what_the_mac_got_through_or_gave_up(probe):
    found = probe("wifi edge")
    radio, acked, heard = found.radio, found.ns3("acked").query("value == 1"), found.ns3("heard")
    first_tries = (radio["down_transmissions"] - radio["down_retransmissions"]).sum()
    assert first_tries == len(acked) + found.ns3("dropped")["value"].sum()
    assert radio["down_retransmissions"].sum() >= acked["other"].sum() > 10
    # A step without a repeat is one in which the station heard all that was sent.
    steps = heard.groupby(heard["time_ns"] // 10**8 * 10**5 + 10**5)
    both = radio.join(steps[["value", "other"]].mean(), on="time_us").dropna(subset="value")
    clean = both[both["down_transmissions"] == both["time_us"].map(steps.size())]
    assert len(clean) and np.allclose(clean["down_mcs"], clean["other"], atol=0.2)
    assert np.corrcoef(both["down_sinr_db"], both["value"])[0, 1] > 0.7


def test_lte_transmissions_are_the_schedulers_and_repeat_the_blocks_that_failed(probe):
    found = probe("lte edge")
    radio, grants = found.radio, found.ns3("down").query("time_ns >= 1e9")
    assert radio["down_transmissions"].sum() == pytest.approx(len(grants), abs=2)
    mcs = (radio["down_mcs"] * radio["down_transmissions"]).sum() / len(grants)
    assert mcs == pytest.approx(grants["other"].mean(), rel=0.01)
    failed = found.ns3("block").query("value == 0 and other < 3")
    assert radio["down_retransmissions"].sum() == pytest.approx(len(failed), abs=2)
    assert len(failed) > 20


@pytest.mark.parametrize(
    ("case", "place", "source"),
    [
        ("wifi full", "cell-queue-full", "stopped"),
        ("wifi stale", "cell-queue-expired", "dropped"),
        ("wire full", "backhaul-queue-full", "wire-full"),
        ("lte full", "cell-queue-full", "rlc-drop"),
    ],
)
def test_a_queue_loses_as_many_packets_as_ns3_counts(probe, case, place, source):
    found = probe(case)
    assert found.lost == {place: found.ns3(source)["value"].sum()} and found.lost[place] > 100


def test_packets_that_rlc_reports_and_keeps_are_not_dropped(probe):
    found = probe("lte old")
    assert len(found.ns3("rlc-drop")) > 100 and list(found.lost) == ["in-transit"]
    # Those packets, with 2 bytes of PDCP each, are the queue, but for the few on the air.
    assert found.radio["down_queue_bytes"].iloc[-1] == pytest.approx(
        found.lost["in-transit"] * 1400, rel=0.1
    )
