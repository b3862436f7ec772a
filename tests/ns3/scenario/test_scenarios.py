"""Scenario records, files and the world that follows from them. No ns-3 is loaded."""

import pickle
import random

import numpy as np
import pytest
from scipy import stats
from small_worlds import LTE, WIFI, scenario

import netsel
from netsel import InputError, Load, Lte, Waypoints, Wifi, load_scenario, replace
from netsel_ns3.scenario.load import Sender, idle_periods_s, rate_changes
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.scenario import why_no_replay
from netsel_ns3.scenario.world import World

TOML = """name = "cafe"
flows = 20
traffic_types = ["voice-call", "live-video"]

[[users]]
kind = "ns2-trace"
path = "walk.tcl"

[[networks]]
kind = "wifi"
name = "Cafe"
band_ghz = 2.4
channel = 6
load = [{at_fraction = 0.5, terminals = 2, down_mbps = 1.5}]
"""
WALK = '$node_(0) set X_ 1\n$node_(0) set Y_ 2\n$ns_ at 1.0 "$node_(0) setdest 4 6 1.0"\n'


@pytest.fixture
def load_text(tmp_path):
    def load(text=TOML, walk=WALK):
        (tmp_path / "cafe.toml").write_bytes(text.encode())
        (tmp_path / "walk.tcl").write_bytes(walk.encode())
        return replace(load_scenario(tmp_path / "cafe.toml"))

    return load


def test_a_file_gives_the_records_of_a_script_and_stands_alone(load_text):
    load = [Load(at_fraction=0.5, terminals=2, down_mbps=1.5)]
    expected = netsel.Scenario(
        name="cafe",
        flows=np.int64(20),
        traffic_types=["voice-call", "live-video"],
        users=[netsel.Ns2Trace(points=[(0, 1, 2), (1, 1, 2), (6, 4, 6)], points_node=0)],
        networks=[Wifi(name="Cafe", band_ghz=2.4, channel=6, load=load)],
    )
    assert load_text() == expected == pickle.loads(pickle.dumps(expected))


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ('name = "cafe"', '\ufeffname = "cafe"'),
        ('name = "cafe"\n', ""),
        ("band_ghz", "Band-GHz"),
        ('"wifi"', '"WiFi"'),
        ("flows = 20", 'flows = "20"'),
        ("flows = 20", "flows = 20.0"),
        ('["voice-call", "live-video"]', '"voice-call, live-video"'),
        ('"voice-call", "live-video"', '"Voice Call", "live_video"'),
    ],
)
def test_a_file_as_people_type_it(load_text, clean, typed):
    assert load_text(TOML.replace(clean, typed)) == load_text()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Lte(name="a", bandwith_mhz=5), "'bandwith_mhz'; choose from: .*bandwidth_mhz"),
        (lambda: Lte(name="a", bandwidth_mhz=7), "bandwidth_mhz 7.0; choose from: 1.4, 3"),
        (lambda: Lte(name="a", carrier_mhz=2169), "carrier_mhz 2169"),
        (lambda: Lte(name="a", scheduler="pf"), "scheduler 'pf'; choose from: proportional-fair"),
        (lambda: Wifi(name="a", channel=37), "channel at 5 GHz 37; choose from: 36, 40"),
        (lambda: Wifi(name="a", band_ghz=2.4, width_mhz=80), "width_mhz 80"),
        (lambda: Wifi(name="a", mcs=7), "mcs and rate_control"),
        (lambda: Wifi(name="a", queue_ms=float("nan")), "queue_ms"),
        (lambda: Load(down_mbps=3), "terminals is 0"),
        (lambda: replace(WIFI, load=[Load(at_fraction=0.5), Load()]), "at_fraction 0 must"),
        (lambda: scenario(networks=[replace(LTE, load=[Load(terminals=400)])]), "lte.load: term"),
        (lambda: scenario(networks=[replace(WIFI, load=[Load(terminals=60)])]), "warmup_s"),
        (lambda: scenario(networks=[LTE, LTE]), "two are named 'lte'"),
        (lambda: scenario(traffic_types=["fax"]), "'fax'; choose from: web-browsing"),
        (lambda: scenario(arrivals="poisson"), "arrival_rate_hz"),
        (lambda: scenario(flows=0), "flows"),
        (lambda: scenario(flows=100_000, flow_duration_s=60), "flows: the run would last"),
        (lambda: load_scenario("two-cell", overrides=["networks.5g.name=x"]), "lte, wifi"),
        (lambda: load_scenario("two-cell", overrides=["networks.lte.backhaul.x=1"]), "down_mbps"),
    ],
)
def test_what_cannot_run_is_refused_by_field_name(make, cause):
    with pytest.raises(InputError, match=cause) as raised:
        make()
    assert "\n" not in str(raised.value)


def test_overrides_reach_any_field():
    changed = load_scenario(
        "two-cell",
        overrides=[
            "networks.wifi.load.0.terminals=5",
            "round_mos=False",
            "traffic_types=voice-call",
            "users.0.points_m=[[0,0],[9,9]]",
            "attributes.ns3::TcpL4Protocol::SocketType=ns3::TcpBbr",
        ],
    )
    assert changed.networks[1].load[0].terminals == 5 and changed.round_mos is False
    assert changed.traffic_types == ("voice-call",) and changed.users[0].points_m[1] == (9, 9)
    assert changed.attributes == {"ns3::TcpL4Protocol::SocketType": "ns3::TcpBbr"}


def test_damaged_files_are_read_or_refused(load_text):
    rng, refused = random.Random(0), 0
    pieces = [*'"[]{}=,.-\n #09e$()', "nan", "inf", "1e999", "true", "at", "set X_", "setdest"]
    for _ in range(600):
        texts = [TOML, WALK]
        which = rng.randrange(2)
        at = rng.randrange(len(texts[which]))
        texts[which] = (
            texts[which][:at] + rng.choice(pieces) + texts[which][at + rng.randint(0, 3) :]
        )
        try:
            assert np.isfinite(netsel.schedule_of(load_text(*texts), 0)["signal_db"]).all()
        except InputError:
            refused += 1
    assert 300 < refused < 600


@pytest.mark.parametrize("flows", [12, 600])
def test_flows_scale_the_load_changes_and_nothing_else(flows):
    schedule = netsel.schedule_of(
        load_scenario("load-shift", flows=flows, overrides=["flow_duration_s=0.5"]), 1
    )
    assert (schedule["epoch"] == schedule["flow"] * 4 // flows).all()
    assert (schedule["start_s"] == 3 + 1.5 * schedule["flow"]).all()


def test_routes_repeat_at_their_speed():
    times_s = np.array([0, 1, 7, 12, 17, 22, 25, 31])
    there_and_back = Waypoints(points_m=[(0, 0), (10, 0)], speed_mps=1, pauses_s=[2, 0])
    assert there_and_back.track(40, None).positions_m(times_s)[:, 0] == pytest.approx(
        [0, 0, 5, 10, 5, 0, 0, 5]
    )
    loop = Waypoints(points_m=[(0, 0), (3, 0), (3, 4), (0, 0)], speed_mps=1, segment_starts=[2])
    assert loop.track(40, None).segments_at(times_s).tolist() == [0, 0, 1, 0, 0, 1, 0, 1]


def test_laps_of_the_commute_share_their_conditions():
    flows = netsel.schedule_of(load_scenario("commute", overrides=["flow_duration_s=0.5"]), 1)
    laps = flows.groupby(flows["flow"] // 160)["condition"].agg(set)
    assert len(laps) == 4 and all(lap == laps[0] for lap in laps)
    assert not flows.groupby("flow")["available"].any().all()
    assert (flows.groupby(["condition", "network"])["available"].nunique() == 1).all()


def test_poisson_arrivals_have_exponential_gaps():
    starts_us = scenario(flows=5000, arrivals="poisson", arrival_rate_hz=2).schedule(1, 0).start_us
    assert stats.kstest(np.diff(starts_us) / 1e6, "expon", (0, 0.5)).pvalue > 0.01


def test_shadowing_has_its_spread_and_correlation():
    cell = replace(LTE, propagation=netsel.Propagation(shadowing_db=6, shadowing_distance_m=20))
    points_m = np.random.default_rng(0).uniform(0, 5000, (4000, 2))
    correlations = []
    for world_seed in range(8):
        world = World(scenario(world_seed=world_seed))
        here, there = (
            world.loss_db(cell, x) - world.loss_db(LTE, x)
            for x in (points_m, np.add(points_m, [20, 0]))
        )
        assert here.std() == pytest.approx(6, rel=0.1) and abs(here.mean()) < 0.5
        correlations.append(np.corrcoef(here, there)[0, 1])
    assert np.mean(correlations) == pytest.approx(np.exp(-1), abs=0.07)


def test_load_steps_ramps_and_sleep():
    steps = [
        Load(at_fraction=0.2, ramp_fraction=0.2, terminals=4, up_mbps=2),
        Load(at_fraction=0.8),
    ]
    world = scenario(networks=[replace(WIFI, load=steps)], flows=100, drain_s=0.6)
    changes = rate_changes(world, world.networks[0])
    assert set(changes) == {Sender(terminal, True, False) for terminal in range(4)}
    for terminal in range(4):
        (on_s, rate_mbps), off = changes[Sender(terminal, True, False)]
        assert on_s == pytest.approx(21 + 5 * (terminal + 0.5), abs=1)
        assert rate_mbps == pytest.approx(2) and off == (81, 0)
        assert idle_periods_s(world, changes, terminal) == [(0.5, on_s - 1), (84, 102)]


def test_domains_follow_overlapping_spectrum():
    channels = [(2.4, 1, 20), (5, 44, 20), (2.4, 6, 20), (5, 36, 20), (5, 38, 40), (2.4, 9, 20)]
    cells = [Wifi(name="x", band_ghz=b, channel=c, width_mhz=w) for b, c, w in channels]
    assert radio_domains((*cells, LTE, LTE)) == [[0], [1], [2, 5], [3, 4], [6, 7]]


def test_replay_is_refused_where_choices_matter_to_later_flows():
    greedy = replace(WIFI, load=[Load(terminals=1, down_mbps=50, transport="tcp")])
    assert why_no_replay(scenario()) is None
    assert "TCP" in why_no_replay(scenario(networks=[greedy]))
    assert "users" in why_no_replay(load_scenario("crowd"))
