import shlex

import msgspec
import pandas as pd
import pytest
from scipy import stats
from toy_tasks import SHORT
from typer.testing import CliRunner

import netsel
from netsel.cli import app
from netsel.experiments.sweep import sweep
from netsel.experiments.sweep_grid import parse_vary, settings_of
from netsel.simulate.run import RunTask
from netsel.workers.task import task_key
from netsel_agent.mos import default_table

CHEAP = [*SHORT, 'traffic_types=["voice-call"]', "networks.lte.load=[]", "networks.wifi.load=[]"]
POLICY = """
import os
import netsel

class Picky(netsel.Policy):
    def __init__(self, problem, seed, fussy=False):
        super().__init__(problem, seed)
        self.fussy = fussy

    def choose(self, flow):
        if self.fussy and not os.path.exists("mended"):
            raise RuntimeError("not this one")
        return 0
"""


def small_sweep(out, **changes):
    options = {"seeds": 2, "flows": 2, "overrides": CHEAP, "jobs": 1} | changes
    return sweep("two-cell", options.pop("policies", ["fixed:lte"]), out, **options)


def test_commas_split_values_only_outside_brackets_and_quotes():
    assert parse_vary(["a=1, 2", "b=[1,2],[{x=3,y=4}],'c,]'"]) == {
        "a": ["1", "2"],
        "b": ["[1,2]", "[{x=3,y=4}]", "'c,]'"],
    }
    for options in ["a"], ["a="], ["a=1,,2"], ["=1"], ["a=1", "a=2"]:
        with pytest.raises(netsel.InputError):
            parse_vary(options)


def test_a_policy_runs_only_with_the_parameters_that_it_has():
    vary = {"policy.alpha": [0.1, 1], "networks.lte.position_m": [(100, 0), (200, 0)]}
    settings = settings_of("two-cell", ["ucb1", "random"], vary, 1, None, [])
    assert [(x.scenario.networks[0].position_m[0], x.policy.label) for x in settings] == [
        (x_m, label)
        for x_m in (100, 200)
        for label in ("ucb1,alpha=0.1", "ucb1,alpha=1.0", "random")
    ]


def test_the_key_depends_on_the_scenario_and_not_on_its_spelling():
    def key(**options):
        return task_key(RunTask(netsel.load_scenario("two-cell", **options), 1, None))

    assert key(flows=9) == key(overrides=["flows=9"]) != key(flows=10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": {"policy.alfa": [1]}, "policies": ["ucb1"]}, "'alfa'.*alpha"),
        ({"vary": {"policy.alpha": [1, -1]}, "policies": ["ucb1"]}, "alpha must be"),
        ({"vary": {"policy.alpha": [1]}, "policies": ["ucb1,alpha=2"]}, "both set"),
        ({"vary": {"flows": [5]}}, "both set"),
        ({"vary": {"world_seed": [1, 1.0]}}, "repeats"),
        ({"vary": {"world_seed": []}}, "at least one"),
        ({"vary": {"wold_seed": [1]}}, "world_seed"),
        ({"policies": ["fixed:5g"]}, "unknown network"),
        ({"seeds": 10**9}, "100,000"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(netsel.InputError, match=message):
        small_sweep(tmp_path / "out", **changes)
    assert not (tmp_path / "out").exists()


def test_a_sweep_measures_what_was_varied_and_grows_without_repeating(tmp_path):
    key, totals = "networks.lte.backhaul.delay_ms", []
    small_sweep(tmp_path, vary={key: [10, 60]})
    result = small_sweep(
        tmp_path, vary={key: [10, 60]}, seeds=3, progress=lambda _, total: totals.append(total)
    )
    assert set(totals) == {2}
    runs = netsel.load(tmp_path).runs
    delay_s = runs.pivot(index="seed", columns=key, values="delay_s")
    assert list(delay_s[60] - delay_s[10]) == pytest.approx([0.05] * 3, abs=0.003)
    assert netsel.load(tmp_path / "runs" / runs.run[4]).flows.delay_s.mean() == runs.delay_s[4]
    assert list(result.summary.mos) == list(runs.groupby(key).mos.mean())
    with pytest.raises(netsel.InputError, match=r"(?s)leaves out 4 of its 6 runs.*--overwrite"):
        small_sweep(tmp_path, vary={key: [10]})
    with pytest.raises(netsel.InputError, match=rf"differ in: {key} \(60.0 -> 70.0\)"):
        small_sweep(tmp_path, vary={key: [10, 70]}, seeds=3)
    (table,) = result.manifest["mos_tables"]
    assert msgspec.convert(table, netsel.MosTable) == default_table()


def test_the_summary_has_students_interval_and_keeps_settings_apart(tmp_path):
    result = small_sweep(
        tmp_path,
        policies=["random", "ucb1"],
        vary={"policy.alpha": [1]},
        seeds=3,
        overrides=[*CHEAP, "round_mos=false"],
    )
    assert list(result.summary["policy.alpha"].isna()) == [True, False]
    for row in result.summary.itertuples():
        mos = result.runs.mos[result.runs.policy == row.policy]
        low, high = stats.t.interval(0.95, 2, mos.mean(), stats.sem(mos))
        assert (row.mos_low, row.mos_high) == pytest.approx((low, high), abs=1e-9)


def test_failed_runs_are_listed_and_retried(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my policy.py").write_text(POLICY)
    words = shlex.split(
        "sweep two-cell --policy 'my policy.py:Picky' --vary policy.fussy=false,true "
        "--seeds 1 --flows 2 --jobs 1 --out out"
    ) + [f"--set={override}" for override in CHEAP]
    failed = CliRunner().invoke(app, words)
    assert failed.exit_code == 1
    assert "1 of 2 runs failed" in failed.output
    assert "not this one" in failed.output
    with pytest.raises(netsel.InputError, match="incomplete"):
        netsel.load("out")
    runs = netsel.load("out", allow_incomplete=True).runs
    assert list(runs.mos.isna()) == list(runs.error.notna()) == [False, True]
    assert runs.command[1] in failed.output

    (tmp_path / "mended").touch()
    assert CliRunner().invoke(app, words).exit_code == 0
    assert CliRunner().invoke(app, shlex.split(runs.command[1])[1:]).exit_code == 0
    stored = netsel.load(f"out/runs/{netsel.load('out').runs.run[1]}")
    pd.testing.assert_frame_equal(stored.flows, netsel.load("results/repeat").flows)
