"""The short cuts for a Wi-Fi cell's neighbours save work, and change no packet of a user."""

import re

import pytest
from pandas.testing import assert_frame_equal
from random_scenarios import random_scenario
from short_cuts import assert_same_as_full_radios, busy_world, radio_work

import netsel
from netsel import Backhaul, Load, Outage, Propagation, Waypoints, Wifi, replace

BUSY = Wifi(name="a", load=[Load(terminals=6, down_mbps=5, up_mbps=3)])
WIDE = replace(BUSY, channel=42, width_mhz=80, spatial_streams=2)
HIDDEN = {"terminal_distance_m": (40, 70), "load": [Load(terminals=6, down_mbps=1, up_mbps=1.5)]}
FADING = {"propagation": Propagation(fading="rayleigh", doppler_hz=30)}
COMING_AND_GOING = [
    Load(terminals=4, down_mbps=8, backhaul_up_mbps=30),
    Load(at_fraction=0.3, terminals=1, up_mbps=20, backhaul_down_mbps=90),
    Load(at_fraction=0.6, terminals=4, down_mbps=4, up_mbps=1, transport="tcp"),
]
CASES = {
    "knee": [BUSY],
    "full-queues": [replace(BUSY, queue_packets=20, load=[Load(terminals=4, down_mbps=24)])],
    "full-backhaul": [replace(BUSY, backhaul=Backhaul(down_mbps=25, up_mbps=15, loss_rate=0.01))],
    "hidden": [replace(BUSY, **HIDDEN)],
    "hidden-and-wide": [replace(WIDE, **HIDDEN, **FADING)],
    "four-antennas": [replace(BUSY, spatial_streams=4)],
    "one-channel": [WIDE, replace(WIDE, name="b", position_m=(80, 0), spatial_streams=1)],
    "2.4-ghz": [replace(BUSY, band_ghz=2.4, channel=3, width_mhz=40, **HIDDEN)],
    "minstrel": [replace(BUSY, rate_control="minstrel", **FADING)],
    "thompson": [replace(BUSY, rate_control="thompson")],
    "no-aggregation": [replace(BUSY, max_ampdu_bytes=0, **HIDDEN)],
    "ofdma": [replace(BUSY, ofdma=True, load=[Load(terminals=2, down_mbps=2, up_mbps=1)])],
    "sleep-and-outage": [
        replace(BUSY, load=COMING_AND_GOING, outages=[Outage(at_fraction=0.1, duration_s=0.12)])
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_every_packet_fares_as_with_full_radios(case):
    assert assert_same_as_full_radios(busy_world(CASES[case])).packets["delay_s"].count() > 30


def test_users_who_move_and_send_together_fare_as_with_full_radios():
    walks = [Waypoints(points_m=[(x, 0), (x + 30, 0)], speed_mps=20) for x in (-25, 5)]
    world = busy_world([BUSY], users=walks, warmup_s=1.2)
    fast, full = (
        netsel.run(replace(world, fast_neighbours=x), "random").flows for x in (True, False)
    )
    assert_frame_equal(fast, full, check_exact=True)
    assert fast["loss_rate"].max() < 1


@pytest.mark.parametrize(
    "attributes",
    [
        {"WifiRemoteStationManager::RtsCtsThreshold": 500},
        {"WifiPhy::RxNoiseFigure": 12, "WifiPhy::TxGain": 2, "WifiPhy::RxGain": 1},
        {"WifiPhy::RxSensitivity": -88, "ThresholdPreambleDetectionModel::Threshold": 7},
        {"WifiMac::BE_MaxAmsduSize": 4000, "WifiMac::MpduBufferSize": 16},
        {"HtConfiguration::LdpcSupported": True, "ApWifiMac::BeaconInterval": "20480us"},
    ],
    ids=" ".join,
)
def test_the_short_cuts_follow_the_attributes_that_leave_them_on(attributes):
    attributes = {f"ns3::{name}": value for name, value in attributes.items()}
    world = busy_world([replace(BUSY, **HIDDEN)], attributes=attributes)
    assert world.takes_short_cuts and len(assert_same_as_full_radios(world).packets) > 30


@pytest.mark.parametrize("seed", range(3, 7))
def test_a_random_cell_fares_as_with_full_radios(seed):
    cell = random_scenario(seed, only="wifi").networks[0]
    cell = replace(cell, position_m=(10, 1), height_m=3, ofdma=False, outages=(), load=BUSY.load)
    assert len(assert_same_as_full_radios(busy_world([cell], warmup_s=1.6), seed).packets) > 0


@pytest.fixture(scope="module")
def work():
    return radio_work("wifi")


def test_neighbours_cost_little_unless_the_short_cuts_are_off(work):
    (fast_events, *full_events), _ = work
    assert fast_events * 2 < min(full_events)


def test_no_frame_survives_a_collision_that_leaves_it_too_little_sinr(work):
    """256-QAM needs 25 dB. Left alone, ns-3 overlooks a frame that started just before."""
    _, (_, full_log, _) = work
    mpdus = re.findall(r"rate=114705883, SNR\(dB\)=(\S+), PER=(\S+),", full_log)
    error_rates = [float(rate) for sinr_db, rate in mpdus if float(sinr_db) < 20]
    assert len(error_rates) > 50 and min(error_rates) == 1
