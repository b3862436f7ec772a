"""Whole studies, on a few short flows of real ns-3."""

import runpy
import shutil
import sys

import pandas as pd
import pytest
from paths import ROOT
from typer.testing import CliRunner

import netsel
from netsel.cli import app
from netsel.experiments.study_plan import make_plan
from netsel.simulate.rescue import SimulationError
from netsel.simulate.run import RunTask
from netsel_analysis.report import wording
from netsel_analysis.report.terminal import study_text

STORED_STUDY = ROOT / "tests/stored/format-1/commute-study"
SCENARIO = """
import netsel
scenario = netsel.Scenario(
    name="tiny", flows=12, flow_duration_s=0.2, drain_s=0.1, warmup_s=1,
    traffic_types=["live-video"], users=[netsel.Still(position_m=(5, 0))],
    networks=[
        netsel.Wifi(name="quick"),
        netsel.Wifi(name="slow", channel=44, backhaul=netsel.Backhaul(down_mbps=0.3)),
    ],
)
"""
OPTIONS = {"policies": ["fixed:quick", "random"], "seeds": 3, "tuning_seeds": 1, "jobs": 1}
OPTIONS |= {"paper_horizon": 200}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The scenario's file, its study's folder, and what the command printed."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "tiny.py").write_text(SCENARIO)
    (folder / "road.csv").write_text("delay_ms\n20\n30\n70\n")
    words = "--policy fixed:quick --policy random --seeds 3 --tuning-seeds 1 --paper-horizon 200"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        command = ["study", "tiny.py", *words.split(), "--jobs", "1", "--trace", "road.csv"]
        printed = CliRunner().invoke(app, command, catch_exceptions=False)
    assert printed.exit_code == 0
    return folder / "tiny.py", folder / "results/tiny-study", printed.stdout


@pytest.fixture
def again(first, tmp_path, monkeypatch):
    """Runs a study in a copy of the first one's folder. `again.simulated` lists its new runs."""
    shutil.copytree(first[1], tmp_path / "copy")
    monkeypatch.setattr("netsel.experiments.study.write_report", lambda out: None)
    execute = RunTask.execute

    def watched(spec):
        run = (spec.seed, spec.policy.name if spec.policy else None)
        study.simulated.append(run)
        result = execute(spec)
        if run in study.failing:
            error = SimulationError("the simulator aborted\nmore of its output")
            error.partial = netsel.Result({**result.manifest, "complete": False}, result.tables)
            raise error
        return result

    def study(scenario=first[0], **options):
        study.simulated = []
        options.setdefault("traces", [first[0].with_name("road.csv")])
        return netsel.run_study(scenario, tmp_path / "copy", **OPTIONS | options)

    study.failing = set()
    monkeypatch.setattr(RunTask, "execute", watched)
    return study


def test_the_command_gives_a_verdict_tables_and_a_report(first):
    _, folder, printed = first
    assert "fixed:quick beats random" in printed and "measured: road.csv" in printed
    assert "] on the paper level, " in " ".join(printed.split())
    assert printed.splitlines()[-1] == "Report: results/tiny-study/report.html"
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert html.index(">Verdict</h2>") == html.index(">", html.index("<h2"))

    study = netsel.load(folder)
    scores = study.scores.query("horizon == 'scenario' and settings == 'retuned'")
    mos = scores.pivot(index=["policy", "seed"], columns="level", values="mean_mos")
    assert mos.shape == (6, 6) and mos.notna().all().all()
    assert mos["closed-loop"]["fixed:quick"].tolist() == mos["replayed"]["fixed:quick"].tolist()
    assert mos["closed-loop"]["fixed:quick"].min() > mos["closed-loop"]["random"].max()
    assert study.scores.query("horizon == 'paper'")["level"].nunique() == 4


def test_the_example_analyses_a_stored_study(first, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["analyse_study.py", str(first[1])])
    runpy.run_path(str(ROOT / "examples/analyse_study.py"))
    assert r"\toprule" in capsys.readouterr().out


def test_the_example_joins_studies(first, monkeypatch, tmp_path):
    folders = [first[1], STORED_STUDY]
    monkeypatch.setattr(sys, "argv", ["compare_studies.py", *map(str, [tmp_path, *folders])])
    runpy.run_path(str(ROOT / "examples/compare_studies.py"), run_name="__main__")
    joined = pd.read_csv(tmp_path / "verdict.csv")
    for folder in folders:
        study = netsel.load(folder)
        leads = netsel.analysis.verdict(study.scores, study.contrasts)["difference"]
        own = joined.loc[joined["study"] == folder.name, "difference"]
        assert own.tolist() == pytest.approx(leads.tolist(), rel=1e-3)
    assert (tmp_path / "claims.png").stat().st_size


def test_a_study_repeats_exactly_and_simulates_only_what_is_new(first, again):
    repeated = again()
    assert again.simulated == []
    for name, table in netsel.load(first[1]).tables.items():
        pd.testing.assert_frame_equal(repeated.tables[name], table, check_exact=True)
    again(
        seeds=4,
        closed_loop_seeds=3,
        policies=[*OPTIONS["policies"], "ucb1"],
        closed_loop=OPTIONS["policies"],
    )
    assert again.simulated == [(1003, None)]


@pytest.mark.parametrize(
    ("smaller", "lost"),
    [
        ({"seeds": 2}, "judging seeds 1002"),
        ({"policies": ["random", "ucb1"]}, "policies fixed:quick.*contrast fixed:quick vs random"),
        ({"closed_loop": ["random"]}, "closed-loop policies fixed:quick"),
        ({"closed_loop_seeds": 0}, "closed-loop seeds 1000; 1001; 1002"),
        ({"contrasts": ["random vs ucb1"], "closed_loop": OPTIONS["policies"]}, "the contrast"),
        ({"paper_horizon": 0}, "horizon of 200 flows"),
        ({"traces": []}, "measured traces road.csv"),
    ],
)
def test_a_smaller_study_does_not_replace_a_larger_one(again, smaller, lost):
    with pytest.raises(netsel.InputError, match=f"(?s)leaves out .*{lost}.*--overwrite"):
        again(**smaller)


def test_a_scenario_object_is_keyed_by_the_content_of_its_mos_table(first, again, tmp_path):
    table = tmp_path / "curves.csv"
    scenario = netsel.replace(netsel.load_scenario(first[0]), mos_table=table, name="renamed")
    options = {"closed_loop_seeds": 0, "paper_horizon": 0, "seeds": 1}
    means = []
    for gamma in 1, 2:
        table.write_text(
            f"traffic_type,b,c,g,h,p,q,alpha,beta,gamma\nlive-video,0,0,0,1,0,0,1,1,{gamma}"
        )
        with pytest.raises(netsel.InputError, match=r"differs in: the MOS table\."):
            again(scenario, **options)
        study = again(scenario, overwrite=True, **options)
        assert again.simulated == []
        assert study.manifest["scenario"]["mos_table"][0]["gamma"] == gamma
        means.append(study.scores.query("level == 'replayed'")["mean_mos"].max())
    assert means == [2, 3]


def test_an_edited_module_is_named_and_only_its_policy_runs_again(again, tmp_path, caplog):
    (tmp_path / "mine.py").write_text(
        "import netsel, numpy as np, taste\n"
        "class Mine(netsel.Policy):\n"
        "    candidates = [{'rate': rate} for rate in np.linspace(0, 1, 2)]\n"
        "    def __init__(self, problem, seed, rate=0): super().__init__(problem, seed)\n"
        "    def choose(self, flow): return taste.BEST\n"
    )
    mine = f"{tmp_path}/mine.py:Mine"
    for best in 0, 1:
        (tmp_path / "taste.py").write_text(f"BEST = {best}")
        study = again(policies=[mine], seeds=1, paper_horizon=0, overwrite=not best)
        assert again.simulated == [(1000, mine)]
        mos = study.scores.query("settings == 'retuned'").set_index("level")["mean_mos"]
        assert mos["closed-loop"] == mos["replayed"]
        stored = study.manifest["user_policies"][mine]
        assert stored["modules"]["taste"]["source"] == f"BEST = {best}"
    assert caplog.messages == ["Simulating again, as the stored runs differ in: the code of taste"]


def test_failed_runs_are_listed_left_out_and_tried_again(again):
    again.failing = {(1003, None), (1000, "fixed:slow")}
    options = {
        "seeds": 4,
        "closed_loop": ["fixed:slow"],
        "closed_loop_seeds": 2,
        "paper_horizon": 0,
        "overwrite": True,
    }
    study = again(**options)
    assert study.failures[["level", "seed"]].values.tolist() == [
        ["recording", 1003],
        ["closed-loop", 1000],
    ]
    assert "--policy fixed:slow --seed 1000" in study.failures["command"][1]
    assert 1003 not in study.scores["seed"].tolist()
    assert study.scores.query("level == 'closed-loop'")["seed"].tolist() == [1001]
    assert "2 runs failed" in study_text(study.manifest, study.tables)

    again.failing = set()
    assert again(**options).failures.empty
    assert again.simulated == [(1003, None), (1000, "fixed:slow")]


def test_without_valid_replay_the_study_is_closed_loop_and_says_so(first, again):
    scenario = netsel.load_scenario(first[0], flows=6)
    crowd = netsel.replace(scenario, users=[netsel.Still(position_m=(x, 0)) for x in (4, 6)])
    with pytest.raises(netsel.InputError, match=r"scenario differs in: flows \(12 -> 6\); users"):
        again(crowd)
    same = netsel.load_scenario(first[0])
    with pytest.raises(netsel.InputError, match=r"scenario differs in: the order of networks\."):
        again(netsel.replace(same, networks=same.networks[::-1]))
    study = again(crowd, seeds=2, overwrite=True)
    assert all(policy for _, policy in again.simulated)
    assert "replayed" not in set(study.scores["level"])
    closed = study.scores.query("level == 'closed-loop' and settings == 'retuned'")
    assert len(closed) == 4 and closed["expected_regret"].isna().all()
    assert closed["fairness"].between(0.5, 1).all()
    assert netsel.analysis.deployment_loss(study.scores, study.tuning)["level"][4] == "closed-loop"
    assert "Replay is not valid" in study_text(study.manifest, study.tables)


def plan(problem=None, **options):
    defaults = {"policies": (), "contrasts": (), "closed_loop": (), "closed_loop_seeds": None}
    defaults |= {"seeds": 10, "tuning_seeds": 3, "paper_horizon": 0}
    return make_plan(problem or netsel.default_problem(2), True, **defaults | options)


def test_the_default_plan_closes_the_loop_only_for_the_contrasts():
    default = plan()
    assert len(default.contrasts) == 5 and len(default.policies) == 21
    assert set(default.closed_loop) == {name for _, *pair in default.contrasts for name in pair}
    own = plan(policies=["exp3"], contrasts=["thompson,sigma=0.5 VS ucb1"])
    assert own.closed_loop == ["thompson,sigma=0.5", "ucb1"] and len(own.policies) == 3


@pytest.mark.parametrize(
    ("scenario", "claim"),
    [("stationary", "forgetting beats none"), ("load-shift", "polynomial beats linear")],
)
def test_a_claim_that_the_scenario_cannot_test_says_so(scenario, claim):
    caveats = plan(netsel.problem_of(netsel.load_scenario(scenario))).caveats
    assert list(caveats) == [claim]
    study = netsel.load(STORED_STUDY)
    claims = wording.claims(study.manifest | {"caveats": caveats}, study.tables)
    flagged = [each.title for each in claims if "no fair test" in each.details[-1]]
    assert len(flagged) == 1 and flagged[0].startswith(claim)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policies": ["ucb2"]}, "unknown policy 'ucb2'"),
        ({"policies": ["fixed:nowhere"]}, "nowhere"),
        ({"contrasts": ["ucb1 > exp3"]}, "POLICY vs POLICY"),
        ({"contrasts": ["ucb1 vs ucb1"]}, "two different"),
        ({"contrasts": ["ucb1 vs exp3", "exp3 vs ucb1"]}, "twice"),
        ({"contrasts": [f"ucb1,alpha={alpha} vs exp3" for alpha in range(6)]}, "at most 5"),
        ({"seeds": 0}, "seeds must be from 1"),
        ({"closed_loop_seeds": 11}, "from 0 to 10"),
        ({"paper_horizon": 10**9}, "horizon"),
    ],
)
def test_a_bad_plan_is_refused(options, message):
    with pytest.raises(netsel.InputError, match=message):
        plan(**options)
