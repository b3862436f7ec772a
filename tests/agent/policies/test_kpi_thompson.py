"""kpi-thompson in worlds whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from policy_worlds import problem_with, table_of

from netsel_agent.problem import Flow, Outcome
from netsel_agent.registry import make_policy, parse_policy
from netsel_agent.runner import play
from netsel_analysis.ladder.drawing import draw_table
from netsel_analysis.models.synthetic import paper_models, true_means
from netsel_analysis.paper.experiment import paper_setups, run_experiment

GAME = problem_with(traffic_types=("online-game",))


def serve(policy, traffic_types, kpis_of, flows=300):
    """Play the types in turn. `kpis_of(name, network)` gives throughput, delay, loss, offered."""
    choices = []
    for number in range(flows):
        flow = Flow(number, traffic_types[number % len(traffic_types)])
        choices.append(policy.choose(flow))
        *kpis, offered = kpis_of(flow.traffic_type, choices[-1])
        mos = policy.problem.mos_table.score(flow.traffic_type, *kpis)
        policy.update(flow, choices[-1], Outcome(*kpis, mos, offered_mbps=offered))
    return np.array(choices)


def test_learns_the_true_means_of_types_that_never_came():
    problem, models = problem_with(), paper_models(3, 1, world_seed=100)
    first_type = problem_with(traffic_types=problem.traffic_types[:1])
    table = draw_table(models, first_type, np.zeros(20_000, int), seed=100)
    only_first = np.tile([True, False, False], (len(table), 1))
    policy = make_policy("kpi-thompson", problem)
    play(policy, replace(table, available=only_first))
    estimates = [policy.state()[f"estimate/lte/{name}"] for name in problem.traffic_types]
    np.testing.assert_allclose(estimates, true_means(models, problem)[0, :, 0], atol=0.03)
    assert policy.state()["changes/lte"] == 0


def test_notices_that_the_papers_kpis_are_the_same_for_all_types():
    problem = problem_with()
    policy = make_policy("kpi-thompson", problem)
    play(policy, draw_table(paper_models(3, 1, 100), problem, np.zeros(300, int), seed=100))
    assert policy.state()["types_differ"] == 0


def test_detects_a_change_and_moves_within_a_few_flows():
    delay_s = np.repeat([[0.015, 0.1, 0.3], [0.5, 0.1, 0.3]], 200, axis=0)
    policy = make_policy("kpi-thompson", GAME)
    choices = play(policy, table_of(GAME, delay_s))
    assert np.count_nonzero(choices[200:] == 0) <= 8
    assert policy.state()["changes/lte"] == 1


def test_finds_a_network_that_improved_while_idle():
    delay_s = np.repeat([[0.3, 0.6, 0.6], [0.3, 0.015, 0.6]], [100, 20_000], axis=0)
    choices = play(make_policy("kpi-thompson", GAME), table_of(GAME, delay_s))
    assert np.mean(choices[-1000:] == 1) > 0.9


def test_one_flow_that_delivers_nothing_is_not_a_change():
    table = table_of(GAME, np.tile([0.015, 0.3, 0.3], (400, 1)))
    table.delay_s[200], table.loss_rate[200], table.mos[200] = np.nan, 1, 1
    choices = play(make_policy("kpi-thompson", GAME), table)
    assert choices[200] == 0 and np.mean(choices[200:] == 0) > 0.9


def test_a_thin_flows_throughput_is_ignored():
    problem = problem_with(traffic_types=("voice-call", "file-sharing"))
    table = table_of(problem, np.tile([0.05, 0.06, 0.07], (300, 1)))
    thin = np.where(table.traffic_type[:, None] == 0, 0.01, table.throughput_mbps)
    first, second = (make_policy("kpi-thompson", problem) for _ in range(2))
    play(first, table)
    play(second, replace(table, throughput_mbps=thin))
    assert first.state() == second.state()


def test_follows_each_type_where_kpis_depend_on_it():
    def kpis_of(name, network):
        if name == "online-game":
            return 0.03, (0.045, 0.01, 0.2)[network], 0.0, 0.03
        return (12.0, 1.0, 0.5)[network], (0.09, 0.3, 0.3)[network], 0.0, 16.0

    types = ("online-game", "file-sharing")
    policy = make_policy("kpi-thompson", problem_with(traffic_types=types))
    choices = serve(policy, types, kpis_of)
    assert np.mean(choices[100:].reshape(-1, 2) == [1, 0]) > 0.95
    assert policy.state()["types_differ"] == 1


@pytest.mark.parametrize("offered", [16.0, None])
@pytest.mark.parametrize("seed", range(4))
def test_a_slow_first_network_is_not_taken_for_the_ceiling(offered, seed):
    types = ("file-sharing",)
    policy = make_policy("kpi-thompson", problem_with(traffic_types=types), seed=seed)
    choices = serve(policy, types, lambda _, network: ((0.5, 0.5, 12.0)[network], 0.05, 0, offered))
    assert np.mean(choices[20:] == 2) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_download_leaves_a_quick_but_narrow_network(seed):
    def kpis_of(name, network):
        delay_s, throughput = ((0.005, 2.0), (0.06, 20.0), (0.1, 2.0))[network]
        rate = 0.03 if name == "online-game" else throughput
        return rate, delay_s, 0.0, rate

    types = ("online-game", "web-browsing", "file-sharing")
    policy = make_policy("kpi-thompson", problem_with(traffic_types=types), seed=seed)
    choices = serve(policy, types, kpis_of)
    assert np.mean(choices[60:].reshape(-1, 3)[:, 2] == 1) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_one_unlucky_first_flow_does_not_condemn_the_best_network(seed):
    visits = []

    def kpis_of(name, network):
        visits.append(network)
        is_good = network == 1 and visits.count(1) > 1
        throughput = 6.0 if is_good else (1.0, 0.7, 0.2)[network]
        return throughput, (0.045, 0.01, 0.15)[network], 0.0, throughput

    types = ("web-browsing",)
    policy = make_policy("kpi-thompson", problem_with(traffic_types=types), seed=seed)
    assert np.mean(serve(policy, types, kpis_of, flows=60)[20:] == 1) > 0.95


def test_a_stream_at_its_ceiling_is_not_risked_on_an_unknown_network():
    problem = problem_with(traffic_types=("live-video",))
    policy = make_policy("kpi-thompson", problem)
    rates_mbps = np.random.default_rng(0).uniform(2.0, 3.5, 100)
    rates_mbps[10] = 9.0  # one flow that scores higher is no sign of room for the rest
    choices = []
    for number, rate in enumerate(rates_mbps):
        flow = Flow(number, "live-video", available=(True, number > 30, number > 30))
        choices.append(policy.choose(flow))
        mos = problem.mos_table.score("live-video", rate, 0.02, 0.0)
        policy.update(flow, choices[-1], Outcome(rate, 0.02, 0.0, mos, offered_mbps=rate))
    assert set(choices) == {0}


def test_beats_the_papers_adaptive_policy_in_its_own_world():
    specs = [parse_policy(name) for name in ("kpi-thompson", "qrd-adaptive-quadratic")]
    runs = run_experiment(paper_setups(8000), specs, range(100, 104), tuning_runs=2, jobs=1)["runs"]
    regret = runs.pivot_table("regret", "scenario", "policy")
    assert (regret["kpi-thompson"] < 0.7 * regret["qrd-adaptive-quadratic"]).all()
