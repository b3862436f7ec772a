"""Baselines and context-free bandits against their definitions."""

from math import log, nan, sqrt
from statistics import NormalDist

import numpy as np
import pytest
from policy_worlds import problem_with, rated, table_of

from netsel_agent.problem import Flow
from netsel_agent.registry import default_problem, make_policy
from netsel_agent.runner import play

FLOW = Flow(0, "voice-call")
GAME = problem_with(traffic_types=("online-game",))


@pytest.mark.parametrize(
    ("name", "available", "signal_db", "expected"),
    [
        ("strongest-signal", None, (30, 10, 20), 0),
        ("strongest-signal", (False, True, True), (30, nan, -5), 2),
        ("strongest-signal", (False, True, True), None, 1),
        ("wifi-first", None, (30, 10, 20), 2),
        ("wifi-first", (True, False, False), (3, 10, 20), 0),
        ("fixed:home", None, (30, 10, 20), 1),
        ("fixed:home", (True, False, True), (5, 30, 20), 2),
    ],
)
def test_baselines(name, available, signal_db, expected):
    flow = Flow(0, "voice-call", available=available, signal_db=signal_db)
    assert make_policy(name, problem_with()).choose(flow) == expected


def test_random_is_uniform_over_the_available():
    table = table_of(GAME, np.full((30_000, 3), 0.1))
    table.available[:, 1] = False
    shares = np.bincount(play(make_policy("random", GAME), table)) / len(table)
    np.testing.assert_allclose(shares, [0.5, 0, 0.5], atol=0.01)


@pytest.mark.parametrize(
    ("name", "weight_of_age"),
    [
        ("ucb1", lambda age: np.ones(len(age))),
        ("discounted-ucb,gamma=0.97", lambda age: 0.97**age),
        ("sliding-window-ucb,w=40", lambda age: age < 40),
    ],
)
def test_each_choice_maximises_the_index(name, weight_of_age):
    table = table_of(GAME, np.tile([0.15, 0.17, 0.4], (400, 1)))
    choices = play(make_policy(name, GAME, alpha=0.5), table)
    for step in range(3, len(table)):
        weights, past = weight_of_age(np.arange(step)[::-1]), choices[:step]
        pulls = np.bincount(past, weights, 3)
        if pulls.min() == 0:
            assert pulls[choices[step]] == 0
            continue
        means = np.bincount(past, weights * table.mos[np.arange(step), past], 3) / pulls
        index = means + np.sqrt(0.5 * np.log(pulls.sum() + 1) / pulls)
        assert index[choices[step]] == pytest.approx(index.max())


def test_thompson_draws_from_the_conjugate_posterior():
    policy = make_policy("thompson", n_networks=2, sigma=0.5)
    for _ in range(9):
        policy.update(FLOW, 0, rated(4.0))
        policy.update(FLOW, 1, rated(3.8))
    precision = 9 / 0.25 + 1 / 4
    assert policy.state()["estimate/0"] == pytest.approx((9 * 4 / 0.25 + 3 / 4) / precision)
    z = 0.2 * 36 / precision / sqrt(2 / precision)
    share = np.mean([policy.choose(FLOW) == 0 for _ in range(20_000)])
    assert share == pytest.approx(NormalDist().cdf(z), abs=0.01)


def test_exp3_weights_a_late_reward_by_the_probability_of_its_own_choice():
    policy = make_policy("exp3", n_networks=3, gamma=0.3)
    early = Flow(1, "voice-call", available=(True, True, False))
    network = policy.choose(early)
    policy.choose(Flow(2, "voice-call"))
    policy.update(early, network, rated(4))
    assert policy.state()[f"log_weight/{network}"] == pytest.approx(0.3 * 0.75 / (0.5 * 3))


def test_monitored_ucb_derives_its_settings():
    state = make_policy("m-ucb", n_networks=5, changes=3, gamma_scale=0.5).state()
    confidence = log(2 * 5 * 120_000**2)
    assert state["w"] % 2 == 0
    assert state["w"] == pytest.approx(400 * (sqrt(confidence) + sqrt(log(240_000))) ** 2, abs=2)
    assert state["b"] == pytest.approx(sqrt(state["w"] / 2 * confidence))
    gamma = sqrt(15 * (2 * state["b"] + 3 * sqrt(state["w"])) / 240_000)
    assert state["gamma"] == pytest.approx(gamma / 2)
    assert make_policy("m-ucb", n_networks=5, changes=3, horizon=1000).state()["w"] == 750


def test_monitored_ucb_detects_exactly_when_the_halves_differ():
    policy = make_policy("m-ucb,w=10,b=1.5", n_networks=2)
    window, changes = [], 0
    for mos in np.random.default_rng(0).uniform(1, 5, 2000):
        policy.update(FLOW, 0, rated(mos))
        window = [*window[-9:], (mos - 1) / 4]
        if len(window) == 10 and abs(sum(window[5:]) - sum(window[:5])) > 1.5:
            window, changes = [], changes + 1
        assert policy.state()["changes/0"] == changes
    assert 5 < changes < 150  # a detector that fires whenever its window is full gives 200


@pytest.mark.parametrize("per_arm", [False, True])
@pytest.mark.parametrize(
    ("index", "suffix"), [("ucb1", ""), ("qrd-linear", "/voice-call")], ids=["ucb1", "qrd"]
)
def test_monitored_ucb_restarts_one_network_or_all(index, suffix, per_arm):
    policy = make_policy("m-ucb,w=4,b=1.5", n_networks=2, index=index, per_arm_restart=per_arm)
    policy.update(FLOW, 1, rated(5))
    for mos in 5, 5, 1, 1:
        policy.update(FLOW, 0, rated(mos))
    state = policy.state()
    assert state["changes/0"] == 1
    assert state[f"estimate/1{suffix}"] == pytest.approx(5 if per_arm else 3, abs=0.01)


def test_monitored_ucb_visits_the_networks_in_turn():
    table = table_of(GAME, np.tile([0.5, 0.01, 0.5], (300, 1)))
    choices = play(make_policy("m-ucb,gamma=0.1,alpha=0,w=1000", GAME), table).reshape(10, 30)
    assert (choices[:, :3] == [0, 1, 2]).all()
    assert (choices[:, 3:] == 1).all()


def test_per_type_learns_each_type_apart():
    policy = make_policy("per-type:ucb1,alpha=0.01", default_problem(2))
    best = {"voice-call": 0, "live-video": 1}
    for name, network in list(best.items()) * 20:
        chosen = policy.choose(Flow(0, name))
        policy.update(Flow(0, name), chosen, rated(5 if chosen == network else 2))
    assert {name: policy.choose(Flow(0, name)) for name in best} == best
