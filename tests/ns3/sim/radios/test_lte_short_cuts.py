"""The short cuts for an LTE cell's neighbours save work, and change no packet of a user."""

import pytest
from pandas.testing import assert_frame_equal
from random_scenarios import random_scenario
from short_cuts import assert_same_as_full_radios, busy_world, radio_work

import netsel
from netsel import Backhaul, Load, Lte, Outage, Propagation, replace

BUSY = Lte(
    name="a",
    position_m=(300, 0),
    bandwidth_mhz=5,
    terminal_distance_m=(100, 1200),
    propagation=Propagation(fading="rayleigh", doppler_hz=30),
    load=[Load(terminals=5, down_mbps=1.5, up_mbps=0.4)],
)
RIVAL = replace(BUSY, name="b", position_m=(-700, 0), load=[Load(terminals=2, down_mbps=1.5)])
COMING_AND_GOING = [
    Load(terminals=4, down_mbps=2),
    Load(at_fraction=0.3, terminals=1, up_mbps=1),
    Load(at_fraction=0.6, terminals=4, down_mbps=2, up_mbps=1, transport="tcp"),
]
OFF_AIR = [Outage(at_fraction=0.1, duration_s=0.1234)]
CASES = {
    "proportional-fair": [BUSY],
    "round-robin": [replace(BUSY, scheduler="round-robin", cqi_period_ms=1)],
    "max-throughput": [replace(BUSY, scheduler="max-throughput", bandwidth_mhz=10)],
    "acknowledged": [replace(BUSY, rlc_mode="am")],
    "sleep-and-outage": [replace(BUSY, load=COMING_AND_GOING, outages=OFF_AIR)],
    "one-carrier": [BUSY, replace(RIVAL, outages=OFF_AIR)],
    "overlap": [replace(BUSY, scheduler="round-robin"), replace(RIVAL, carrier_mhz=2142)],
    "flooded-core": [replace(BUSY, burst_packets=300, backhaul=Backhaul(down_mbps=100_000))],
    "weak": [replace(BUSY, terminal_distance_m=(1200, 2000), terminal_power_dbm=33, power_dbm=38)],
    "in-one-spot": [replace(BUSY, height_m=1.5, terminal_distance_m=(0, 0))],
}


@pytest.mark.parametrize("case", CASES)
def test_every_packet_fares_as_with_full_radios(case):
    assert assert_same_as_full_radios(busy_world(CASES[case])).packets["delay_s"].count() > 30


@pytest.mark.parametrize(
    "attributes",
    [
        {"ns3::LteEnbRrc::DefaultTransmissionMode": 1, "ns3::LteUePhy::NoiseFigure": 25},
        {"ns3::LteEnbRrc::DefaultTransmissionMode": 2, "ns3::LteUePhy::TxMode3Gain": -6},
        {"ns3::LteUePowerControl::Alpha": 0.7, "ns3::LteUePowerControl::PoNominalPusch": -90},
        {"ns3::FfMacScheduler::UlCqiFilter": "PUSCH_UL_CQI"},
        {"ns3::PfFfMacScheduler::CqiTimerThreshold": 7},
        {"ns3::PfFfMacScheduler::HarqEnabled": False},
        {"ns3::PointToPointEpcHelper::S1uLinkDelay": "3ms"},
    ],
    ids=" ".join,
)
def test_the_short_cuts_follow_the_attributes_that_leave_them_on(attributes):
    world = busy_world([BUSY], attributes=attributes)
    assert world.takes_short_cuts and len(assert_same_as_full_radios(world).packets) > 30


@pytest.mark.parametrize("seed", range(4))
def test_a_random_scenario_fares_as_with_full_radios(seed):
    crowd = [Load(terminals=3, down_mbps=1, up_mbps=0.2)]
    first, *others = (
        replace(cell, load=cell.load or crowd)
        for cell in random_scenario(seed, only="lte").networks
    )
    world = busy_world([replace(first, position_m=(100, 0)), *others], warmup_s=1.6)
    assert len(assert_same_as_full_radios(world, seed).packets) > 0


def test_cells_on_two_carriers_fare_alike_in_one_process_and_in_two():
    world = busy_world([BUSY, replace(RIVAL, carrier_mhz=1840)])
    split, whole = (netsel.run(world, "fixed:a", split=x).flows for x in (True, False))
    assert_frame_equal(split, whole, check_exact=True)


def test_idle_neighbours_cost_little_unless_the_short_cuts_are_off():
    (fast_events, *full_events), logs = radio_work("lte")
    fast_steps, *full_steps = (log.count("HarqProcessAvail") for log in logs)
    assert fast_events * 3 < min(full_events)
    assert fast_steps * 3 < min(full_steps)
