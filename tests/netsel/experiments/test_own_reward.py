"""Studies and sweeps of a user's own traffic and reward, and the traces that they keep."""

import numpy as np
import pytest
from small_worlds import LTE, WIFI, scenario

import netsel
from netsel import Backhaul, InputError, Reward, Still, Traffic
from netsel.experiments import study as study_module
from netsel.experiments.study_plan import make_plan
from netsel.simulate.run import RunTask
from netsel_analysis.report.terminal import study_text

TYPES = [
    Traffic(name="my_XR+", like="live-video", down_mbps=1),
    Traffic(name="ping", like="voice-call"),
]
SCENARIO = scenario(flows=6, flow_duration_s=0.2, traffic_types=TYPES, networks=[LTE, WIFI])
SMALL = {"seeds": 2, "tuning_seeds": 1, "paper_horizon": 100, "jobs": 1}


def test_a_study_keeps_traces_and_takes_another_reward_without_simulating(tmp_path, monkeypatch):
    options = SMALL | {
        "policies": ["fixed:wifi", "fixed:lte", "linucb"],
        "keep": ["policy", "packets"],
    }
    with monkeypatch.context() as patch:
        patch.setattr(study_module, "write_report", lambda out: None)
        plain = netsel.run_study(
            SCENARIO, tmp_path, closed_loop=["linucb"], closed_loop_seeds=1, **options
        )
    assert plain.scores["mean_reward"].equals(plain.scores["mean_mos"]) and plain.failures.empty
    packets = netsel.load_trace(tmp_path, "packets", policy="recording", seed=1001)
    assert set(packets["network"]) == {"lte", "wifi"} and set(packets["seed"]) == {1001}
    states = netsel.load_trace(tmp_path, "policy")
    assert len(states) == 6 and set(states["policy"]) == {"linucb"}
    with pytest.raises(InputError, match="unknown seed 5; choose from: 200, 1000, 1001"):
        netsel.load_trace(tmp_path, "packets", seed=5)
    with pytest.raises(InputError, match="no table 'signal'"):
        netsel.load_trace(tmp_path, "signal")

    monkeypatch.setattr(RunTask, "execute", lambda task: 1 / 0)
    priced = netsel.replace(SCENARIO, reward=Reward(cost_per_flow={"wifi": 10}))
    study = netsel.run_study(priced, tmp_path, closed_loop_seeds=0, overwrite=True, **options)
    wifi = study.scores.query("policy == 'fixed:wifi'")
    np.testing.assert_allclose(wifi["mean_reward"], wifi["mean_mos"] - 10)
    verdict = netsel.analysis.verdict(study.scores, study.contrasts).query("second == 'fixed:lte'")
    assert (verdict["difference"] < -5).all() and study.failures.empty
    for text in study_text(study.manifest, study.tables), (tmp_path / "report.html").read_text():
        assert "mos less 10 a flow on wifi" in text and "Mean reward, " in text
        assert "Mean MOS of the same runs" in text


def test_a_function_is_judged_on_the_scale_of_its_recorded_rewards(tmp_path):
    """Links 4 ms apart differ, though a flow's delay could be 2 s."""
    (tmp_path / "r.py").write_text("def f(flow): return -flow.delay_s")
    near, far = (
        netsel.replace(WIFI, name=name, channel=channel, backhaul=Backhaul(delay_ms=delay_ms))
        for name, channel, delay_ms in (("near", 36, 2), ("far", 44, 6))
    )
    own = netsel.replace(SCENARIO, networks=[near, far], reward=f"{tmp_path}/r.py:f")
    options = SMALL | {"seeds": 3, "paper_horizon": 0, "closed_loop_seeds": 1}
    options |= {"contrasts": ["fixed:near vs fixed:far"], "policies": ["ucb1"]}
    options |= {"closed_loop": ["ucb1"]}
    study = netsel.run_study(own, out := tmp_path / "out", **options)
    (row,) = netsel.analysis.verdict(study.scores, study.contrasts).itertuples()
    assert row.finding == "better" and row.difference == pytest.approx(0.004, abs=0.001)
    low, high = study.manifest["usual_reward"]
    assert -0.02 < low < high < 0
    np.testing.assert_allclose(study.scores["margin"], (high - low) / 80)
    text = study_text(study.manifest, study.tables)
    assert "HOLDS" in text and f"{row.difference:+.5f}"[:-1] in text
    levels = netsel.analysis.contrast_levels(study.scores, study.contrasts)
    assert netsel.analysis.contrast_figure(levels).get_supxlabel().startswith("reward")

    run = netsel.load(out / "runs" / study.runs.query("policy == 'ucb1'")["run"].item())
    assert run.manifest["scenario"]["reward"]["usual"] == [low, high]
    work = []
    with pytest.raises(ZeroDivisionError):
        netsel.run_study(own, out, announce=lambda x: work.append(x) or 1 / 0, **options)
    assert not work[0].runs
    by_hand = netsel.replace(own, reward=Reward(function=f"{tmp_path}/r.py:f", usual=(-0.05, 0)))
    with pytest.raises(ZeroDivisionError):
        announce = lambda x: work.append(x) or 1 / 0  # noqa: E731
        netsel.run_study(by_hand, out, overwrite=True, announce=announce, **options)
    assert [run.policy.name for run in work[1].runs] == ["ucb1"]


def test_a_reward_that_fails_on_one_seed_ends_a_study_and_a_sweep(tmp_path):
    own = netsel.replace(SCENARIO, networks=[WIFI], flows=2)
    delay_s = netsel.record(own, seed=1001).flows["delay_s"][1].item()
    (tmp_path / "r.py").write_text(f"def f(x): return 1 / (x.delay_s != {delay_s!r})")
    own = netsel.replace(own, reward=f"{tmp_path}/r.py:f")
    with pytest.raises(InputError, match=r"^seed 1001: reward .*r.py:f fails on flow 1 [^\n]*$"):
        netsel.run_study(own, tmp_path / "out", policies=["random"], **SMALL)
    (tmp_path / "r.py").write_text("def f(x): return 1 / (x.flow != 1)")
    with pytest.raises(InputError, match=r"^seed 1: reward"):
        netsel.sweep(own, ["random"], seeds=1, out=tmp_path / "sweep", jobs=1)


def test_without_replay_the_levels_have_the_context_of_every_network(tmp_path, monkeypatch):
    seen, trials = {}, study_module.Trials
    monkeypatch.setattr(study_module, "write_report", lambda out: None)
    monkeypatch.setattr(study_module, "Trials", lambda *x, **y: seen.update(x[1]) or trials(*x))
    users = [Still(position_m=(10, 0)), Still(position_m=(0, 5))]
    two = netsel.replace(SCENARIO, users=users, flows=4, reward=Reward(score="qoe", switch_cost=1))
    study = netsel.run_study(two, tmp_path, policies=["random"], **SMALL | {"seeds": 1})
    assert study.failures.empty and study.runs["run"].nunique() == 2
    context = netsel.load_trace(tmp_path, "context", policy="recording", seed=1000)
    columns = ["load", "sinr_db", "x_m", "y_m", "speed_mps"]
    assert len(context) == 16 and seen[1000]["loss_rate"].count() == 8
    assert context[columns].notna().all(axis=None)
    np.testing.assert_array_equal(seen[1000][columns], context[columns])


def test_a_default_policy_that_cannot_serve_the_reward_is_left_out(caplog):
    problem = netsel.problem_of(netsel.replace(SCENARIO, reward="qoe"))
    options = {"contrasts": (), "closed_loop": (), "closed_loop_seeds": None, "paper_horizon": 0}
    options |= {"seeds": 1, "tuning_seeds": 1}
    plan = make_plan(problem, True, policies=(), **options)
    labels = [spec.label for spec in plan.policies]
    assert "linucb" in labels and "kpi-thompson" not in labels
    assert len(plan.contrasts) == 4
    assert "leaves out kpi-thompson" in caplog.text and list(plan.left_out) == ["kpi-thompson"]
    with pytest.raises(InputError, match="kpi-thompson cannot serve"):
        make_plan(problem, True, policies=["kpi-thompson"], **options)


def test_an_estimate_serves_a_function_that_reads_the_context(tmp_path):
    (tmp_path / "r.py").write_text("def f(x): return x.qoe - x.load - x.sinr_db - x.x_m")
    own = netsel.replace(SCENARIO, reward=f"{tmp_path}/r.py:f")
    options = SMALL | {"policies": ["ucb1"]}
    assert netsel.estimate_cpu_s(netsel.run_study, own, tmp_path / "out", **options) > 0


def test_a_sweep_varies_the_reward_and_keeps_traces(tmp_path):
    (tmp_path / "r.py").write_text("def f(flow): return 2 * flow.mos")
    vary, out = {"reward": ["qoe", f"{tmp_path}/r.py:f"]}, tmp_path / "out"
    short = {"flows": 2, "overrides": ["flow_duration_s=0.2"], "seeds": 1, "keep": ["signal"]}
    runs = netsel.sweep("two-cell", ["random"], out, vary=vary, jobs=1, **short).runs
    assert runs["reward"].tolist() == [runs["qoe"][0], 2 * runs["mos"][1]]
    assert set(netsel.load_trace(out, "signal", reward_rule="qoe")["reward_rule"]) == {"qoe"}
    with pytest.raises(InputError, match="unknown trace to keep 'pcap'"):
        netsel.sweep("two-cell", ["random"], out, keep=["pcap"])


def test_an_own_thin_type_says_nothing_of_a_networks_throughput(tmp_path):
    flows = netsel.record(SCENARIO, out=tmp_path).flows
    video_mbps = flows.query("traffic_type == 'my_XR+'")["throughput_mbps"]
    assert netsel.analysis.read_trace(tmp_path)["throughput_mbps"].count() == len(video_mbps)
    samples = netsel.analysis.kpi_samples(flows).query("source == 'packets'")
    assert samples["throughput_mbps"].min() == video_mbps.min()
