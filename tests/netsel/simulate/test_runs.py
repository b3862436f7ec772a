"""Closed loop, recording and oracle, on real ns-3 packets."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from small_worlds import BUSY_WIFI, LTE, WIFI, scenario

import netsel
from netsel.simulate.simulators import Simulators
from netsel.simulate.spec import RunSpec
from netsel_agent.registry import parse_policy

TAKES_TURNS = """import netsel
class Turns(netsel.Policy):
    last = 1
    def choose(self, flow):
        self.last = 1 - self.last
        return self.last
"""
WALK = netsel.Waypoints(points_m=[(5, 0), (30, 0)], speed_mps=4)


@pytest.fixture(scope="module")
def walking():
    return scenario(users=[WALK])


@pytest.fixture(scope="module")
def plain_run(walking):
    return netsel.run(walking, "random", seed=3)


@pytest.fixture(scope="module")
def recording(walking):
    return netsel.record(walking, seed=3).flows


def steered(world, choices):
    with Simulators(RunSpec(world, 3, parse_policy("random"))) as live:
        while flow := live.next_flow():
            live.answer(choices[flow.id])
        return live.tables()["flows"]


def test_the_seed_alone_decides_the_tables(walking, plain_run):
    assert_frame_equal(
        netsel.run(walking, "random", seed=3).flows, plain_run.flows, check_exact=True
    )
    other = netsel.run(walking, "random", seed=4).flows
    assert not (other["delay_s"] == plain_run.flows["delay_s"]).any()


def test_every_policy_meets_the_same_schedule_movement_and_content(walking, plain_run, recording):
    columns = ["flow", "user", "start_s", "epoch", "traffic_type", "network", "signal_db"]
    planned = netsel.schedule_of(walking, 3)[columns]
    assert_frame_equal(recording[columns], planned)
    assert len(plain_run.flows.merge(planned, on=columns)) == walking.flows
    assert planned.query("network == 'wifi'")["signal_db"].is_monotonic_decreasing
    udp = recording.query("traffic_type != 'on-demand-audio'")
    assert (udp.groupby("flow")["offered_mbps"].nunique() == 1).all()


@pytest.mark.parametrize("network", ["lte", "wifi"])
def test_a_recording_equals_the_fixed_run(walking, recording, network):
    fixed = netsel.run(walking, f"fixed:{network}", seed=3).flows
    recorded = recording[recording["network"] == network].reset_index(drop=True)
    assert_frame_equal(recorded, fixed, check_exact=True)


@pytest.mark.parametrize("policy", ["fixed:wifi", "random"])
def test_replay_takes_the_recorded_outcomes_of_the_closed_loops_choices(policy):
    hole = netsel.Obstacle(centre_m=(20, 0), radius_m=3, loss_db=90)
    world = scenario(users=[WALK], obstacles=[hole])
    recording = netsel.record(world, seed=3)
    replayed, closed = netsel.replay(recording, policy), netsel.run(world, policy, seed=3).flows
    assert closed["network"].isna().any()
    assert_frame_equal(replayed.loc[:, :"signal_db"], closed.loc[:, :"signal_db"])
    sent = replayed.dropna(subset="network")
    assert len(sent.drop(columns="switched").merge(recording.flows)) == len(sent) > 3


def test_split_and_unsplit_runs_agree(walking):
    kpis = ["mos", "delay_s", "throughput_mbps"]
    split, unsplit = (
        pd.DataFrame(
            netsel.run(walking, "random", seed=seed, split=apart).flows[kpis].mean()
            for seed in range(4)
        )
        for apart in (True, False)
    )
    gaps = (unsplit - split) / [1, split["delay_s"].mean(), split["throughput_mbps"].mean()]
    assert (gaps.mean().abs() + stats.t.ppf(0.95, 3) * gaps.sem() <= 0.05).all()


@pytest.mark.parametrize("split", [True, False])
def test_the_oracle_leaves_the_run_alone_and_is_exact(walking, split):
    without = netsel.run(walking, "random", seed=3, split=split).flows
    result = netsel.run(walking, "random", seed=3, split=split, oracle_share=1, traces=["packets"])
    assert_frame_equal(result.flows, without, check_exact=True)
    assert len(result.counterfactuals) == 2 * walking.flows
    traced = netsel.run(walking, "random", seed=3, split=split, traces=["packets"])
    assert_frame_equal(result.packets, traced.packets, check_exact=True)

    choices = [["lte", "wifi"].index(name) for name in without["network"]]
    for flow in (1, 4, 7) if split else ():
        # A run that differs first at this flow really takes the network that the fork tried.
        taken = steered(walking, [1 - x if i == flow else x for i, x in enumerate(choices)])
        tried = result.counterfactuals.iloc[[2 * flow + 1 - choices[flow]]]
        assert_frame_equal(
            tried.set_index("flow"), taken.set_index("flow").loc[[flow]], check_exact=True
        )


def test_the_oracle_can_sample_and_refuses_overlap(walking):
    sampled = netsel.run(walking, "random", flows=16, oracle_share=0.5).counterfactuals
    assert 2 < sampled["flow"].nunique() < 14
    with pytest.raises(netsel.InputError, match="flows overlap"):
        netsel.run(scenario(arrivals="poisson", arrival_rate_hz=2), "random", oracle_share=1)


def test_traces_change_nothing_and_add_up_to_the_kpis(walking, plain_run, tmp_path):
    traces = ["packets", "pcap", "signal", "policy"]
    netsel.run(walking, "random", seed=3, traces=traces, out=tmp_path)
    result = netsel.load(tmp_path)
    assert_frame_equal(result.flows, plain_run.flows, check_exact=True)
    delays_s = result.packets.query("measured").groupby("flow")["delay_s"]
    # A TCP flow whose handshake failed has sent no data.
    mean_s = delays_s.mean().reindex(result.flows["flow"])
    loss = (1 - delays_s.count() / delays_s.size()).reindex(result.flows["flow"], fill_value=1)
    np.testing.assert_allclose(mean_s, result.flows["delay_s"], rtol=1e-9)
    np.testing.assert_allclose(loss, result.flows["loss_rate"])
    at_starts = result.flows.merge(
        result.signal, left_on=["start_s", "network"], right_on=["time_s", "network"]
    )
    assert len(at_starts) == walking.flows
    assert (at_starts["signal_db_x"] == at_starts["signal_db_y"]).all()
    assert len(result.policy) == walking.flows
    for index, network in enumerate(["lte", "wifi"]):
        packets = result.packets[result.packets["network"] == network]
        seen = packets[packets["uplink"] | packets["delay_s"].notna()]
        capture = tmp_path / "pcap" / f"user0-network{index}.pcap"
        assert capture.stat().st_size >= (seen["ip_bytes"] + 16).sum() > 0


@pytest.mark.parametrize("network", [LTE, WIFI], ids=["lte", "wifi"])
def test_a_flow_that_delivers_nothing(network):
    dead = netsel.replace(network, backhaul=netsel.Backhaul(loss_rate=1))
    flows = netsel.record(scenario(networks=[dead])).flows
    assert flows["traffic_type"].nunique() == 3
    assert flows["available"].all() and flows["delay_s"].isna().all()
    assert (flows[["loss_rate", "mos", "mos_unrounded"]] == 1).all(axis=None)
    assert (flows["throughput_mbps"] == 0).all()


def test_backhaul_delay_rate_and_loss_are_what_flows_meet():
    link = netsel.Backhaul(down_mbps=1, delay_ms=30, loss_rate=0.1, queue_ms=50)
    world = scenario(
        networks=[netsel.replace(WIFI, backhaul=link)],
        traffic_types=["online-game", "live-video"],
        flows=24,
        flow_duration_s=1,
    )
    means = netsel.record(world).flows.groupby("traffic_type").mean(numeric_only=True)
    assert means.loc["online-game", "delay_s"] == pytest.approx(0.031, abs=0.001)
    assert means.loc["online-game", "loss_rate"] == pytest.approx(0.1, abs=0.025)
    assert 0.65 < means.loc["live-video", "throughput_mbps"] < 0.95


def test_overlapping_flows_are_learned_from_exactly_when_they_have_finished():
    world = scenario(networks=[BUSY_WIFI, LTE], flows=20, arrivals="poisson", arrival_rate_hz=5)
    starts_s, learned, most_at_once = [], [], 0
    with Simulators(RunSpec(world, 1, parse_policy("random"))) as live:
        while flow := live.next_flow():
            learned += [done.id for done, _, _ in live.take_outcomes()]
            assert learned == [i for i, x in enumerate(starts_s) if x + 0.7 <= flow.time_s]
            starts_s.append(flow.time_s)
            most_at_once = max(most_at_once, len(starts_s) - len(learned))
            live.answer(flow.id % 2)
        assert len(live.tables()["flows"]) == 20 and most_at_once > 2


@pytest.mark.parametrize("shared", [False, True])
def test_users_have_their_own_agents_or_share_one(shared, tmp_path):
    users = [netsel.Still(position_m=(5, y)) for y in range(3)]
    world = scenario(users=users, flows=2, shared_agent=shared, traffic_types=["voice-call"])
    (tmp_path / "turns.py").write_text(TAKES_TURNS)
    flows = netsel.run(world, f"{tmp_path}/turns.py:Turns").flows
    assert flows["user"].tolist() == [0, 1, 2, 0, 1, 2]
    assert flows["network"].tolist() == (
        ["lte", "wifi"] * 3 if shared else ["lte"] * 3 + ["wifi"] * 3
    )
