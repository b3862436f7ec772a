"""LinUCB against a batch solution, and on a world in which load predicts the reward."""

from dataclasses import replace

import numpy as np
import pytest
from policy_worlds import problem_with, rated, step_through, table_of

from netsel_agent.problem import Flow
from netsel_agent.registry import make_policy
from netsel_agent.runner import play
from netsel_bridge.errors import InputError

TYPES = ("voice-call", "live-video", "location")  # The last never comes.
PROBLEM = problem_with(traffic_types=TYPES, horizon=2000)


def features(flow, network):
    shares = [flow.signal_db[network] / 40, flow.sinr_db[network] / 40, flow.load[network]]
    centred = np.nan_to_num(2 * np.clip(shares, 0, 1) - 1)
    return np.array([*(0.5 * (name == flow.traffic_type) for name in TYPES), 1, *centred])


def random_flow(rng, number):
    sensed = rng.uniform(-0.1, 1.1, (3, 3)) * [[40], [1], [40]]
    sensed[rng.random((3, 3)) < 0.1] = np.nan
    return Flow(number, TYPES[rng.integers(2)], 0, 0.0, None, *map(tuple, sensed.tolist()))


@pytest.mark.parametrize("gamma", [1.0, 0.97])
def test_it_is_the_discounted_ridge_regression(gamma):
    rng, steps = np.random.default_rng(1), 3000
    policy = make_policy("linucb", PROBLEM, gamma=gamma, delta=0.3, alpha=0.7)
    flows = [random_flow(rng, number) for number in range(steps)]
    networks, rewards = rng.choice(3, steps, p=[0.6, 0.3, 0.1]), rng.uniform(1, 5, steps)
    for flow, network, reward in zip(flows, networks, rewards, strict=True):
        policy.update(flow, network, rated(reward))
    probe = random_flow(rng, steps)
    policy.choose(probe)
    for network, name in enumerate(PROBLEM.network_names):
        own, ridge = np.flatnonzero(networks == network), policy.kernel.ridge[network]
        assert 0.15 <= ridge <= 0.3
        x, weight = np.array([features(flows[i], network) for i in own]), gamma ** (steps - 1 - own)
        gram = (x.T * weight) @ x + ridge * np.eye(7)
        theta, at = (
            np.linalg.solve(gram, (x.T * weight) @ (rewards[own] - 3)),
            features(probe, network),
        )
        index = at @ theta + 0.7 * np.sqrt(at @ np.linalg.solve(gram, at))
        assert policy.kernel.scores[network] == pytest.approx(index, abs=1e-9)
        assert policy.state()[f"load_slope/{name}"] == pytest.approx(theta[-1], abs=1e-9)


def loaded_world(flows=2000):
    rng = np.random.default_rng(2)
    table, load = table_of(PROBLEM, np.full((flows, 3), 0.1), coverage=0.8), rng.random((flows, 3))
    mos = (4.5 - 3 * load + rng.normal(0, 0.3, load.shape)).clip(1, 5)
    return replace(table, load=load, mos=mos)


def test_it_takes_the_least_loaded_network_only_if_it_is_told_the_load():
    table = loaded_world()
    rows = np.flatnonzero(table.available.any(axis=1))[500:]
    least = np.where(table.available, table.load, np.inf).min(axis=1)[rows]

    def regret(told):
        return 3 * np.mean(
            table.load[rows, play(make_policy("linucb", PROBLEM), told)[rows]] - least
        )

    assert regret(table) < 0.02 and regret(replace(table, load=None)) > 0.4


def test_a_whole_run_equals_step_calls_with_context():
    table = loaded_world(300)
    table = replace(table, sinr_db=30 * table.load[::-1], position_m=table.load[:, :2])
    whole, stepped = (make_policy("linucb", PROBLEM) for _ in range(2))
    np.testing.assert_array_equal(play(whole, table), step_through(stepped, table))
    np.testing.assert_array_equal(whole.sensed[:3], stepped.sensed[:3])
    assert whole.state() == stepped.state()


def test_it_returns_to_an_idle_network_that_has_become_good():
    delay_s = np.repeat([[0.4, 2, 2], [0.4, 0.01, 2]], 1000, axis=0)
    problem = problem_with(traffic_types=("voice-call",), horizon=2000, changes=9)
    choices = play(make_policy("linucb", problem), table_of(problem, delay_s))
    assert np.mean(choices[500:1000] == 0) > 0.9 and np.mean(choices[1500:] == 1) > 0.9
    assert 1 not in play(make_policy("linucb,gamma=1", problem), table_of(problem, delay_s))[1000:]


@pytest.mark.parametrize(
    ("load", "cause"), [((0.1,), "load has 1 entries"), ((0.1, None, 0.1), "NaN if unknown")]
)
def test_a_bad_context_is_named(load, cause):
    with pytest.raises(InputError, match=cause):
        make_policy("linucb", PROBLEM).choose(Flow(0, "voice-call", load=load))
