"""The paper's contextual policies against batch solutions and a literal Algorithm 1."""

import numpy as np
import pytest
from msgspec.structs import replace
from policy_worlds import problem_with, rated, table_of

from netsel_agent.context import polynomial_features, projected_features
from netsel_agent.mos import MosTable, default_table
from netsel_agent.problem import Flow
from netsel_agent.registry import make_policy
from netsel_agent.runner import play
from netsel_bridge.traffic_types import TRAFFIC_TYPES

STREAMS = ("on-demand-video", "live-video", "live-audio")
DEGREES = {"linear": 1, "quadratic": 2, "cubic": 3}


def batch_fit(features, types, mos, weights, ridge):
    """Eq. 10 on the full polynomial: estimate and φᵀBφ of each traffic type."""
    weight = np.bincount(types, weights, len(features))
    total = np.bincount(types, weights * (mos - 3), len(features))
    normal = features.T @ (weight[:, None] * features) + ridge * np.eye(features.shape[1])
    solved = np.linalg.solve(normal, features.T)
    return 3 + total @ features @ solved, np.diag(features @ solved)


def estimates(policy, network):
    state, name = policy.state(), policy.problem.networks[network].name
    return np.array([state[f"estimate/{name}/{kind}"] for kind in policy.problem.traffic_types])


def assert_equals_batch(policy, name, table, choices, lambda_):
    features = polynomial_features(policy.problem, DEGREES[name.rpartition("-")[2]])
    for network in range(3):
        own = choices == network
        weights = lambda_ ** (2.0 * np.arange(own.sum())[::-1])
        ridge = policy.kernel.ridge[network]
        assert 0.005 <= ridge <= 0.01
        expected, _ = batch_fit(
            features, table.traffic_type[own], table.mos[own, network], weights, ridge
        )
        np.testing.assert_allclose(estimates(policy, network), expected, atol=1e-6)


@pytest.mark.parametrize("lambda_", [1.0, 0.995, 0.6])
@pytest.mark.parametrize(
    "name", ["sm-linear", "sm-quadratic", "sm-cubic", "qrd-linear", "qrd-quadratic"]
)
def test_estimates_equal_weighted_least_squares(name, lambda_):
    problem = problem_with()
    table = table_of(problem, np.full((3000, 3), 0.3))
    policy = make_policy(name, problem, lambda_=lambda_)
    assert_equals_batch(policy, name, table, play(policy, table), lambda_)


@pytest.fixture(scope="module")
def million_flows():
    return table_of(problem_with(traffic_types=STREAMS), np.full((1_000_000, 3), 0.3))


@pytest.mark.parametrize("never_come", [(), TRAFFIC_TYPES[:8]])
@pytest.mark.parametrize(
    ("name", "lambda_"), [("qrd-quadratic", 0.995), ("sm-quadratic", 0.995), ("sm-cubic", 1.0)]
)
def test_a_million_steps_on_three_types_still_equal_the_batch(
    million_flows, name, lambda_, never_come
):
    policy = make_policy(name, problem_with(traffic_types=STREAMS + never_come), lambda_=lambda_)
    assert_equals_batch(policy, name, million_flows, play(policy, million_flows), lambda_)


@pytest.mark.parametrize("name", ["sm-linear", "qrd-quadratic"])
def test_each_choice_maximises_the_papers_index(name):
    problem = problem_with()
    table = table_of(problem, np.full((300, 3), 0.3))
    choices = play(make_policy(name, problem, alpha=0.7, lambda_=1), table)
    features = polynomial_features(problem, DEGREES[name.rpartition("-")[2]])
    for step, kind in enumerate(table.traffic_type):
        index = []
        for network in range(3):
            own = np.flatnonzero(choices[:step] == network)
            mean, variance = batch_fit(
                features, table.traffic_type[own], table.mos[own, network], np.ones(len(own)), 0.01
            )
            index.append(mean[kind] + np.sqrt(0.7 * np.log(step + 1) * variance[kind]))
        assert index[choices[step]] == pytest.approx(max(index), abs=1e-6)


def test_lambda_follows_algorithm_1():
    problem = problem_with(traffic_types=STREAMS)
    policy = make_policy("qrd-adaptive-linear", problem, m0=4, m1=5, lambda_step=0.001)
    rng = np.random.default_rng(0)
    rewards = [
        *rng.uniform(2, 4, 300),
        *np.linspace(3, 5, 60),
        *[1, 5] * 40,
        *rng.uniform(2, 4, 99),
    ]
    lambda_, signs, seen = 0.995, [], set()
    features = polynomial_features(problem, 1)
    history, weights = [], np.empty(0)
    for step, mos in enumerate(rewards):
        kind, network = step % 3, int(rng.integers(2))
        signs.append(mos > estimates(policy, network)[kind])
        if len(signs) >= 5 and len(set(signs[-5:])) == 1:
            lambda_ = max(lambda_ - 0.001, 0.99)
        if len(signs) >= 4 and np.diff(signs[-4:]).all():
            lambda_ = min(lambda_ + 0.001, 1.0)
        policy.update(Flow(step, STREAMS[kind]), network, rated(mos))
        assert policy.state()["lambda"] == pytest.approx(lambda_, abs=1e-12)
        seen.add(lambda_)
        if network == 0:
            history.append((kind, mos))
            weights = np.append(weights * lambda_**2, 1)
    assert {0.99, 1.0} <= seen
    kinds, scores = map(np.array, zip(*history, strict=True))
    expected, _ = batch_fit(features, kinds, scores, weights, policy.kernel.ridge[0])
    np.testing.assert_allclose(estimates(policy, 0), expected, atol=1e-8)


@pytest.mark.parametrize("forget_idle", [False, True])
def test_an_idle_network_is_forgotten_only_on_request(forget_idle):
    policy = make_policy("qrd-linear", problem_with(), forget_idle=forget_idle)
    flow = Flow(0, "live-video")
    policy.update(flow, 0, rated(5))
    for _ in range(3000):
        policy.update(flow, 1, rated(4))
    expected = 3 if forget_idle else 5
    assert policy.state()["estimate/lte/live-video"] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("degree", "size"), [(1, 10), (2, 55), (3, 220)])
def test_projection_keeps_inner_products(degree, size):
    problem = problem_with()
    full, projected = polynomial_features(problem, degree), projected_features(problem, degree)[0]
    assert full.shape == (11, size)
    assert projected.shape[1] == np.linalg.matrix_rank(full)
    np.testing.assert_allclose(projected @ projected.T, full @ full.T, atol=1e-9)


def test_a_row_for_a_technology_changes_only_its_networks_context():
    rows = default_table().rows
    table = MosTable((*rows, replace(rows[0], technology="lte", q=rows[0].q + 3)))
    before, after = (
        projected_features(problem, 2)
        for problem in (problem_with(), problem_with(mos_table=table))
    )
    assert not np.allclose(before[0], after[0])
    np.testing.assert_allclose(before[1:], after[1:])
