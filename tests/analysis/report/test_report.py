"""The KPI analyses, and the report of stored results."""

import base64
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import msgspec
import numpy as np
import pandas as pd
import pytest
from paths import STORED
from planted import correlate_in_time, draw_recording, make_problem
from scipy import stats

from netsel import analysis
from netsel.experiments.report import write_report
from netsel.store.results import Result, load, new_manifest, save
from netsel_agent.registry import parse_policy
from netsel_analysis.models.families import KpiModel
from netsel_analysis.report.study_page import study_page
from netsel_analysis.report.terminal import study_text
from netsel_bridge.errors import InputError

MODEL = KpiModel(4.0, 8.0, 0.05, 0.01, 0.2, 30.0, silent_share=0.1)
PROBLEM = make_problem(types=("file-sharing", "voice-call"), flows=3000)
ODD_NAMES = {"a": "=1+<b>&_x", "b": r"_$\bad{$ %"}


@pytest.fixture(scope="module")
def flows():
    def model_of(epoch, kind, _):
        return replace(MODEL, delay_location_s=0.05 * (1 + epoch) + 0.2 * kind)

    return draw_recording(PROBLEM, model_of, seed=0, epochs=2)


def store(folder, kind, tables, **fields):
    policy = msgspec.to_builtins(parse_policy("ucb1,alpha=2")) if kind == "run" else None
    manifest = new_manifest(kind, scenario={"name": "<i>"}, seed=1, policy=policy, **fields)
    save(Result(manifest, tables), folder)


def test_distances_equal_scipys_and_shrink_to_noise_for_the_right_model(flows):
    samples = analysis.kpi_samples(flows)
    table = analysis.kpi_distances(samples).set_index(["network", "traffic_type", "kpi", "model"])
    delays = table.sort_index().loc["a", "voice-call", "delay_s"]
    seen = flows.query("network == 'a' and traffic_type == 'voice-call'")["delay_s"].dropna()
    for model, query in (
        ("paper", "True"),
        ("fitted", "network == 'a' and traffic_type == 'voice-call'"),
    ):
        drawn = samples.query(f"source == '{model}' and {query}")["delay_s"].dropna()
        assert delays["wasserstein"][model] == pytest.approx(
            stats.wasserstein_distance(seen, drawn)
        )
        assert delays["ks"][model] == pytest.approx(stats.ks_2samp(seen, drawn).statistic)
    assert delays["ks"]["fitted-per-type"] < 1.6 / np.sqrt(len(seen)) < 0.3 < delays["ks"]["fitted"]
    assert ("a", "voice-call", "throughput_mbps", "paper") not in table.index


def test_the_summary_separates_silent_flows_and_the_mass_at_zero_loss(flows):
    summary = analysis.kpi_summary(analysis.kpi_samples(flows)).query("traffic_type == '(all)'")
    rows = summary.set_index(["source", "network"])
    for source in ("packets", "fitted"):
        assert rows["silent_share"][source, "a"] == pytest.approx(0.1, abs=0.02)
        zero_share = rows["zero_loss_share"][source, "a"]
        assert zero_share == pytest.approx(stats.beta.cdf(1e-4, 0.2, 30), abs=0.05)
    assert rows["median_delay_s"]["paper", "(all)"] == pytest.approx(0.6511, abs=0.002)


def test_dependence_is_measured_inside_epochs_and_types(flows):
    assert analysis.kpi_dependence(flows)["correlation"].abs().max() < 0.1
    assert analysis.kpi_autocorrelation(flows)["correlation"].abs().max() < 0.1

    tied = flows.assign(throughput_mbps=1 / flows["delay_s"])
    table = analysis.kpi_dependence(tied).query(
        "kpi == 'throughput_mbps' and other_kpi == 'delay_s'"
    )
    assert table["correlation"].tolist() == pytest.approx([-1] * 6)
    waves = analysis.kpi_autocorrelation(correlate_in_time(flows, 0, period_flows=40))
    by_lag = waves.query("network == 'a' and kpi == 'mos'").set_index("lag")["correlation"]
    assert by_lag[1] > 0.5 and abs(by_lag[10]) < 0.2 and by_lag[20] < -0.5


def test_lags_do_not_reach_across_seeds(flows):
    runs = pd.concat([flows[:200].assign(seed=seed) for seed in (7, 8)])
    pairs = analysis.kpi_autocorrelation(runs).query("kpi == 'mos' and network == 'a'")
    assert pairs["pairs"].tolist() == [2 * (100 - lag) for lag in range(1, 21)]


def test_a_runs_report_needs_no_simulator_and_keeps_names_as_text(flows, tmp_path):
    recording = flows.query("traffic_type == 'voice-call' and flow < 300").replace(ODD_NAMES)
    run = recording[recording.index % 2 == recording["flow"] % 2].assign(
        user=lambda f: f["flow"] % 3
    )
    store(tmp_path / "run", "run", {"flows": run, "counterfactuals": recording})
    (tmp_path / "road.csv").write_text("network,delay_ms\nroad,20\nroad,30\nroad,70\n")
    blocked = (
        "import sys; sys.modules.update(ns=None, cppyy=None); from netsel.cli import main; main()"
    )
    command = [sys.executable, "-c", blocked, "report", "run", "--trace", "road.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)

    html = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "=1+&lt;b&gt;&amp;_x" in html and "<b>" not in html and "<i>" not in html
    for text in (
        "ucb1,alpha=2",
        "Hindsight regret",
        "Jain",
        "measured: road.csv",
        "<td>paper</td>",
    ):
        assert text in html
    sources = re.findall(r'src="([^"]*)"', html)
    assert len(sources) == 4
    for source in sources:
        ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
    assert all((tmp_path / "run" / link).exists() for link in re.findall(r'href="([^#"]+)"', html))
    files = tmp_path / "run/report_files"
    assert "\n'=1+<b>&_x," in (files / "kpi-overview.csv").read_text()
    assert r"\_\$\textbackslash{}bad\{\$ \%" in (files / "kpi-overview.tex").read_text()


def test_a_run_that_never_had_a_network_still_gets_a_report(flows, tmp_path):
    stranded = flows[:10:2].assign(
        network=None, available=False, delay_s=np.nan, loss_rate=1.0, mos=1.0
    )
    store(tmp_path, "run", {"flows": stranded})
    assert "5 flows that had no network" in write_report(tmp_path).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [("run", {"complete": False}, "incomplete"), ("sweep", {}, "'sweep'")],
)
def test_other_results_are_refused(flows, tmp_path, kind, fields, message):
    store(tmp_path, kind, {"flows": flows}, **fields)
    with pytest.raises(InputError, match=message):
        write_report(tmp_path)
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    "failed",
    [
        "level == 'paper' or settings == 'carried'",
        "level in ('replayed', 'closed-loop') and settings == 'retuned'",
    ],
)
def test_a_study_is_reported_although_tuning_failed_on_a_whole_level(failed, monkeypatch):
    monkeypatch.setattr("netsel_analysis.report.study_page.add_kpi_section", lambda *_: None)
    monkeypatch.setattr("netsel_analysis.report.page.Page.figure", lambda *_: None)
    study = load(STORED / "format-1/commute-study")
    tables = study.tables | {"scores": study.scores.query(f"not ({failed})")}
    study_page(study.manifest, tables)
    text = " ".join(study_text(study.manifest, tables).split())
    assert "context helps (sm-quadratic vs ucb1): HOLDS" in text
    assert len(re.findall(r"The lead is [+-]0\.", text)) == 10  # five claims at two horizons
