"""The synthetic world and `netsel paper`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from netsel.cli import app
from netsel.store.results import load
from netsel_agent.registry import default_problem, parse_policy
from netsel_analysis.models.families import PAPER_MODEL, KpiModel
from netsel_analysis.models.synthetic import paper_models, true_mean_mos, true_means
from netsel_analysis.paper.experiment import POLICY_NAMES, paper_setups, run_experiment
from netsel_analysis.paper.table_one import PUBLISHED_PERCENT, orderings


@pytest.mark.parametrize(
    "model", [PAPER_MODEL, KpiModel(8.0, 2.0, -0.05, 0.2, 0.5, 20.0, silent_share=0.1)]
)
def test_true_means_agree_with_a_million_draws(model):
    problem = default_problem(1)
    kpis = model.draw(np.random.default_rng(0), 1_000_000)
    drawn = [problem.mos_table.score(name, *kpis).mean() for name in problem.traffic_types]
    np.testing.assert_allclose(true_mean_mos(model, problem), drawn, atol=0.004)


def test_without_throughput_only_thin_types_have_a_mean():
    problem = default_problem(1)
    means = true_mean_mos(replace(PAPER_MODEL, throughput_mean_mbps=np.nan), problem)
    thin = [problem.mos_table.is_thin(name) for name in problem.traffic_types]
    assert np.isfinite(means).tolist() == thin


def test_regret_is_against_true_means():
    setup = paper_setups(40_000)[1]
    runs = run_experiment([setup], [parse_policy("fixed:network-2")], [7], tuning_runs=0)["runs"]
    means = true_means(paper_models(5, 4, 7), setup.problem)
    expected = (means.max(axis=2) - means[:, :, 2]).mean()
    assert runs.regret[0] / 40_000 == pytest.approx(expected, rel=0.02)
    assert runs.mean_mos[0] == pytest.approx(means[:, :, 2].mean(), abs=0.02)


def test_tuning_picks_the_least_regret_and_threads_change_nothing():
    arguments = (paper_setups(1000), [parse_policy("ucb1")], [0, 1], 2)
    tables = run_experiment(*arguments, jobs=1)
    for name, table in run_experiment(*arguments, jobs=3).items():
        pd.testing.assert_frame_equal(table, tables[name])
    for scenario, tuning in tables["tuning"].groupby("scenario"):
        settings = tables["runs"].setting[tables["runs"].scenario == scenario]
        assert set(settings) == {tuning.setting[tuning.regret.idxmin()]}


WATCHFUL = """import threading, netsel
class Watchful(netsel.Policy):
    last_s = -1
    def choose(self, flow):
        assert threading.current_thread() is threading.main_thread()
        assert flow.time_s > self.last_s
        self.last_s = flow.time_s
        return 2
"""


def test_a_users_policy_runs_on_the_callers_thread_in_the_same_worlds(tmp_path):
    (tmp_path / "mine.py").write_text(WATCHFUL)
    mine = f"{tmp_path / 'mine.py'}:Watchful"
    specs = list(map(parse_policy, [mine, f"per-type:{mine}", "fixed:network-2"]))
    runs = run_experiment(paper_setups(200)[:1], specs, [0, 1, 2], 0, jobs=3)["runs"]
    regret = runs.pivot(index="seed", columns="policy", values="regret")
    assert regret.shape == (3, 3) and (regret.nunique(axis=1) == 1).all()


@pytest.mark.parametrize(("sign", "finding"), [(1, "holds"), (-1, "reversed"), (0, "inconclusive")])
def test_orderings_find_planted_answers(sign, finding):
    rng = np.random.default_rng(0)
    rows = [
        ("1", policy, seed, sign * figures["1"] / 100 + seed / 10 + rng.normal(0, 0.005))
        for policy, figures in PUBLISHED_PERCENT.items()
        for seed in range(10)
    ]
    runs = pd.DataFrame(rows, columns=["scenario", "policy", "seed", "best_share"])
    assert set(orderings(runs).finding) == {finding}


def test_the_command_stores_tables_and_figures_and_never_overwrites(tmp_path):
    arguments = ["paper", "--runs", "2", "--steps", "400", "--policy", "random", "--out", tmp_path]
    ran = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "98.2%" in ran.stdout and "published orderings" in ran.stdout
    result = load(tmp_path)
    assert result.table1.policy.tolist() == [*POLICY_NAMES, "random"] * 2
    final = result.curves[result.curves.step == 400]
    np.testing.assert_array_equal(final.regret, result.runs.regret)
    for name in "figure1.pdf", "figure2.png", "table1.csv":
        assert (tmp_path / name).stat().st_size > 1000
    assert "--overwrite" in CliRunner().invoke(app, list(map(str, arguments))).output
