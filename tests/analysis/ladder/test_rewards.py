"""Rewards and context on the levels of a study, against sums by hand and brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from planted import climb, draw_recording, make_problem

import netsel
from netsel.scenarios.reward import with_reward
from netsel_agent.columns import APPLICATION
from netsel_analysis.ladder.drawing import draw_table
from netsel_analysis.ladder.metrics import Yardstick
from netsel_analysis.ladder.recordings import Contexts
from netsel_analysis.ladder.trials import Trials
from netsel_analysis.ladder.usual_rewards import usual_rewards, with_usual
from netsel_analysis.models.families import PAPER_MODEL
from netsel_analysis.models.synthetic import paper_models, true_mean_rewards
from netsel_bridge.traffic_types import BUILT_IN

PLAIN = make_problem(flows=120)


def recording(seed):
    flows = draw_recording(PLAIN, lambda *cell: PAPER_MODEL, seed, epochs=2)
    row = np.arange(len(flows))
    sensed = {"load": row / 1000, "sinr_db": row / 10, "speed_mps": flows["flow"] / 7}
    seen = dict.fromkeys(APPLICATION, 0.5) | {"data_mb": 100 + flows["delay_s"]}
    return flows.assign(**sensed, x_m=flows["flow"], y_m=-flows["flow"], **seen, offered_mbps=9.0)


def test_every_level_and_horizon_has_the_recorded_context():
    trials = list(Trials(PLAIN, {0: recording(0)}, paper_horizon=360).for_judging([0]))
    assert len({(x.horizon, x.level) for x in trials}) == 9
    for trial in trials:
        flow = np.arange(120).repeat(len(trial.table) // 120)
        row = 2 * flow[:, None] + [0, 1]
        np.testing.assert_array_equal(trial.table.load, row / 1000)
        np.testing.assert_array_equal(trial.table.sinr_db, row / 10)
        np.testing.assert_array_equal(trial.table.position_m, flow[:, None] * [1, -1])
        np.testing.assert_array_equal(trial.table.speed_mps, flow / 7)


def test_packet_levels_charge_measured_megabytes_and_models_implied_ones():
    problem = with_reward(PLAIN, netsel.Reward(cost_per_mb={"b": 0.5}))
    for trial in Trials(problem, {0: recording(0)}, paper_horizon=360).for_judging([0]):
        table = trial.table
        np.testing.assert_array_equal(table.reward[:, 0], table.mos[:, 0])
        paid_mb = 2 * (table.mos - table.reward)[:, 1]
        if trial.level in ("resampled", "replayed"):
            np.testing.assert_allclose(paid_mb, 100 + table.delay_s[:, 1])
        else:
            assert paid_mb.min() >= 0 and 1 < paid_mb.max() < 2.08


@pytest.mark.parametrize("score", ["mos", "qoe"])
def test_the_paper_levels_exact_means_are_those_of_its_draws(score):
    reward = netsel.Reward(score=score, cost_per_mb={"a": 0.4}, cost_per_flow={"b": 0.3})
    types = ("web-browsing", "voice-call", "on-demand-video", "live-video", "instant-messaging")
    problem, models = with_reward(make_problem(types=types), reward), paper_models(2, 1, 3)
    table = draw_table(models, problem, np.zeros(200_000, int), seed=0)
    drawn = pd.DataFrame(table.reward).groupby(table.traffic_type).mean()
    np.testing.assert_allclose(true_mean_rewards(models, problem)[0], drawn, atol=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_regret_under_switching_is_the_distance_from_the_best_sequence(seed):
    rng, flows = np.random.default_rng(seed), 7
    user, available = rng.integers(2, size=flows), rng.random((flows, 3)) < 0.7
    available[3] = False
    means = rng.uniform(1, 5, (1, flows, 3))
    switched = means - rng.uniform(-0.3, 2, means.shape)
    zeros, kind = np.zeros(flows, int), np.arange(flows)
    contexts = Contexts(user, zeros, zeros, kind, zeros, available, means[0])
    yardstick = Yardstick(contexts, means, switched)

    def total(choices):
        last, got = {}, 0.0
        for flow, network in enumerate(choices):
            if network >= 0:
                got += (means if last.get(user[flow], network) == network else switched)[
                    0, flow, network
                ]
                last[user[flow]] = network
        return got

    runs = list(product(*(np.flatnonzero(row).tolist() or [-1] for row in available)))
    best = max(map(total, runs))
    for choices in runs:
        regret = yardstick.regret(np.array(choices))
        assert np.nanmin(regret) >= 0 and np.nansum(regret) == pytest.approx(best - total(choices))


def test_expected_regret_takes_a_switch_cost():
    recorded = pd.DataFrame({"network": ["a", "b"], "mos": [3.0, 3.0], "reward": [-1.0, -1.25]})
    alike = {"condition": 0, "epoch": 0, "user": 0, "traffic_type": "x", "available": True}
    run = pd.DataFrame({"flow": [2, 1, 0], "network": ["a", "b", "a"], **alike})
    regret = netsel.analysis.expected_regret(run, recorded.assign(**alike), switch_cost=1)
    # On b, the last flow would have done better to stay.
    assert regret["expected_regret"].tolist() == pytest.approx([0.75, 1.5, 0])


def test_a_function_is_judged_like_the_record_that_it_spells_out(tmp_path):
    path = tmp_path / "r.py"
    path.write_text("def f(x): return x.mos - 2 * (x['network'] == 'a') - 0.25 * x.switched")
    rewards = netsel.Reward(cost_per_flow={"a": 2}, switch_cost=0.25), f"{path}:f"
    problems = [with_reward(PLAIN, reward) for reward in rewards]
    assert [(x.reward.lowest, x.reward.highest) for x in problems] == [(-1.25, 5)] * 2
    recordings, policies = {x: recording(x) for x in range(3)}, ["ucb1", "fixed:a", "random"]
    record, function = (climb(x, recordings, policies, paper_horizon=2000) for x in problems)
    pd.testing.assert_series_equal(record["scores"].mean_reward, function["scores"].mean_reward)
    regrets = (x["scores"].expected_regret for x in (record, function))
    np.testing.assert_allclose(*regrets, atol=0.06)

    scores = record["scores"].query("level == 'replayed'").groupby("policy").mean(numeric_only=True)
    assert scores.mean_reward["fixed:a"] == pytest.approx(scores.mean_mos["fixed:a"] - 2)
    assert scores.mean_reward["ucb1"] > scores.mean_reward["random"] + 0.5
    assert scores.expected_regret["fixed:a"] == pytest.approx(2, abs=0.2)
    for _, tried in record["tuning"].groupby(["horizon", "level", "policy"]):
        assert tried.query("chosen").mean_reward.item() == tried.mean_reward.max()


def test_usual_rewards_follow_the_unit_and_ignore_a_dear_network():
    mos = np.tile([1.0, 3, 4, 5, 5], 3)
    flows = pd.DataFrame({"network": np.repeat(list("abc"), 5), "available": True})
    assert usual_rewards(flows.assign(reward=mos)) == (1, 5)
    assert usual_rewards(flows.assign(reward=mos * 1e-6 - 1)) == (-0.999999, -0.999995)
    price = 100.0 * (flows["network"] == "c")
    assert usual_rewards(flows.assign(reward=mos - price)) == (round(5 - 4 * mos.std(), 2), 5)
    assert usual_rewards(flows.assign(reward=-price)) == (-100, 0)
    assert usual_rewards(flows.assign(reward=0.1)) is None


def test_policies_learn_small_differences_on_the_usual_scale(tmp_path):
    (tmp_path / "r.py").write_text("def f(x): return -x.delay_s")
    recordings = {}
    for seed in range(3):
        flows = recording(seed)
        suits = (flows["network"] == "a") == (flows["traffic_type"] == "file-sharing")
        delay_s = np.where(suits, 0.012, 0.030) * flows["delay_s"] / flows["delay_s"].mean()
        recordings[seed] = flows.assign(delay_s=delay_s, reward=-delay_s)
    problem = with_usual(with_reward(PLAIN, f"{tmp_path}/r.py:f"), usual_rewards(recordings[0]))
    scores = climb(problem, recordings, ["linucb"], levels=["replayed"])["scores"]
    assert scores["mean_reward"].min() > -0.015

    stages = Trials(problem, recordings, scale_seeds=[0]).stages
    assert stages["scenario", "fitted"].reward == problem.reward
    low, high = stages["scenario", "paper"].reward.usual
    assert -1.2 < low < -0.6 and -0.6 < high < -0.2  # The paper's delay is about 0.65 s.


def test_a_drawn_transfer_has_no_completion_time_past_its_time_out(tmp_path):
    path = tmp_path / "r.py"
    path.write_text(
        "def f(x): return -x.completion_s\ndef g(x): return f(x) if f(x) == f(x) else -x.duration_s"
    )
    plain, timeout_s = make_problem(types=["file-sharing"]), BUILT_IN["file-sharing"].duration_s[0]
    slow = [[replace(PAPER_MODEL, throughput_mean_mbps=16 / timeout_s)] * 2]
    problem = with_reward(plain, f"{path}:g")
    table = draw_table(slow, problem, np.zeros(200, int), seed=0)
    np.testing.assert_allclose(table.reward, -np.minimum(16 / table.throughput_mbps, timeout_s))
    assert problem.reward.lowest == table.reward.min() == -timeout_s
    with pytest.raises(netsel.InputError, match=r"is nan for flow .* its completion_s is null"):
        draw_table(slow, with_reward(plain, f"{path}:f"), np.zeros(200, int), seed=0)


def test_a_function_sees_the_recorded_times_at_the_papers_horizon(tmp_path):
    (tmp_path / "r.py").write_text("def f(flow): return flow.start_s + flow.flow")
    problem, flows = with_reward(PLAIN, f"{tmp_path}/r.py:f"), recording(0)
    table = Trials(problem, {0: flows}, paper_horizon=360).build("paper", "resampled", [0]).table
    recorded = (flows["start_s"] + flows["flow"]).to_numpy()[::2]
    np.testing.assert_allclose(table.reward[:, 0], recorded.repeat(3))
