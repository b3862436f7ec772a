"""Policies under a reward that is not the MOS."""

from dataclasses import replace

import numpy as np
import pytest
from policy_worlds import problem_with, table_of

from netsel_agent.jit.kernel_policy import KernelPolicy
from netsel_agent.policies import POLICIES, shipped_class
from netsel_agent.problem import Outcome
from netsel_agent.registry import make_policy
from netsel_agent.runner import flows_of, outcome_reader, play
from netsel_bridge.errors import InputError
from netsel_bridge.reward_terms import RewardTerms

LEARNERS = [x for x in POLICIES if issubclass(shipped_class(x), KernelPolicy)]
TYPES = ("voice-call", "live-video")
PLAIN = problem_with(traffic_types=TYPES)
TABLE = table_of(PLAIN, np.tile([0.1, 0.2, 0.3], (400, 1)), coverage=0.6, silent=0.05)


def under(**terms):
    return problem_with(traffic_types=TYPES, reward=RewardTerms(**terms))


@pytest.mark.parametrize("name", [x for x in LEARNERS if x != "kpi-thompson"])
def test_the_unit_of_the_reward_changes_no_choice(name):
    plain = make_policy(name, PLAIN)
    scaled = make_policy(name, under(function="a.py:f", lowest=64 - 1000, highest=320 - 1000))
    table = replace(TABLE, reward=64 * TABLE.mos - 1000, mos=np.ones_like(TABLE.mos))
    np.testing.assert_array_equal(play(scaled, table), play(plain, TABLE))
    for key, value in plain.state().items():
        if key.startswith("estimate/"):
            assert scaled.state()[key] == pytest.approx(64 * value - 1000)


@pytest.mark.parametrize("name", ["ucb1", "linucb", "kpi-thompson", "per-type:thompson"])
def test_a_switch_is_charged_by_user(name):
    problem, user = under(switch_cost=0.5, lowest=0.5), np.random.default_rng(0).choice([3, 7], 400)
    table = replace(TABLE, user=user, reward=TABLE.mos, switched_reward=TABLE.mos - 0.5)
    whole, stepped = make_policy(name, problem), make_policy(name, problem)
    choices, outcome_at, last = play(whole, table), outcome_reader(TABLE), {}
    rewards = table.rewards_for(choices)
    for flow in flows_of(table, problem):
        network = stepped.choose(flow)
        assert network == choices[flow.id]
        got = outcome_at(flow.id, network)
        reward = got.mos - 0.5 * (last.get(flow.user, network) != network)
        last[flow.user] = network
        assert rewards[flow.id] == reward
        kpis = got.throughput_mbps, got.delay_s, got.loss_rate
        stepped.update(flow, network, Outcome(*kpis, got.mos, reward=reward))
    assert whole.state() == stepped.state()


@pytest.mark.parametrize(
    ("terms", "shares"),
    [
        ({}, [1, 1]),
        ({"cost_per_flow": (4, 0, 0)}, [0, 0]),
        ({"cost_per_mb": (6, 0, 0)}, [1, 0]),  # A call is a few kilobytes.
    ],
)
def test_kpi_thompson_weighs_known_charges(terms, shares):
    table = table_of(PLAIN, np.tile([0.02, 0.6, 0.6], (600, 1)))
    on_best = play(make_policy("kpi-thompson", under(**terms)), table)[300:] == 0
    found = [on_best[table.traffic_type[300:] == kind].mean() for kind in (0, 1)]
    assert found == pytest.approx(shares, abs=0.1)


def test_kpi_thompson_switches_less_at_a_price():
    table = table_of(PLAIN, np.full((600, 3), 0.2))
    free, priced = (
        np.count_nonzero(np.diff(play(make_policy("kpi-thompson", problem), table)))
        for problem in (PLAIN, under(switch_cost=0.5))
    )
    assert priced < free / 4


@pytest.mark.parametrize("terms", [{"score": "qoe"}, {"function": "a.py:f"}])
def test_kpi_thompson_refuses_what_it_cannot_predict(terms):
    with pytest.raises(InputError, match=r"^kpi-thompson cannot serve this reward: [^\n]*$"):
        make_policy("kpi-thompson", under(**terms))


def test_an_outcomes_reward_defaults_to_its_mos_and_is_finite():
    assert Outcome(1, 0.1, 0, 3.0).reward == 3.0 and Outcome(1, 0.1, 0, 3.0, reward=0).reward == 0
    for bad in np.nan, -np.inf:
        with pytest.raises(InputError, match=r"^reward must be"):
            Outcome(1, 0.1, 0, 3.0, reward=bad)
