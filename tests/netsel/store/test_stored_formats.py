"""Results stored by earlier versions open, whole. Never rewrite the folders in `stored/`."""

import shutil

import pytest
from pandas.testing import assert_frame_equal
from paths import STORED

import netsel

STUDY, RECORDING = STORED / "format-1/commute-study", STORED / "format-1/two-cell-recording"
NAN = float("nan")
# Each table's number of rows, its columns, and its middle row.
# fmt: off
TABLES = {
    RECORDING: {
        "flows": (
            48,
            "flow user start_s epoch condition traffic_type network available signal_db "
            "offered_mbps throughput_mbps delay_s jitter_s loss_rate mos mos_unrounded",
            [12, 0, 21.0, 1, 1, "live-video", "lte", True, 9.201241,
             2.54352, 2.378712, 0.1158219, 0.002414847, 0.06122449, 1.0, 1.16992],
        ),
    },
    STUDY: {
        "contrasts": (
            5, "claim first second", ["forgetting beats none", "qrd-quadratic", "sm-quadratic"],
        ),
        "scores": (
            3978,
            "horizon level settings policy seed pooled mean_mos expected_regret best_share "
            "tie_share recovery_flows recovered_share switch_rate fairness",
            ["scenario", "replayed", "retuned", "kpi-thompson", 1005, 1, 3.866667, 0.01249637,
             0.984127, 0.09876543, 0.0, 1.0, 0.3180212, NAN],
        ),
        "tuning": (
            1080, "horizon level policy candidate mean_mos chosen",
            ["scenario", "replayed", "qrd-adaptive-quadratic", "qrd-adaptive-quadratic,alpha=0.1",
             3.884848, False],
        ),
        "regret_curves": (
            8040, "horizon level policy flows regret low high",
            ["scenario", "replayed", "thompson", 315, 58.90472, 54.03306, 63.77637],
        ),
        "failures": (0, "horizon level policy seed message command", []),
        "kpi_summary": (
            49,
            "source network traffic_type median_throughput_mbps median_delay_s p95_delay_s "
            "mean_loss_rate zero_loss_share silent_share",
            ["packets", "station", "web-browsing", 2.947253, 0.01107687, 0.01970645,
             0.01223087, 0.2936378, 0.03312303],
        ),
        "kpi_quantiles": (
            5535, "source network traffic_type kpi probability value",
            ["packets", "station", "online-game", "loss_rate", 0.5, 0.008474576],
        ),
        "kpi_distances": (
            132, "network traffic_type kpi model flows wasserstein ks",
            ["home", "live-video", "throughput_mbps", "fitted-per-type", 569, 0.03204093,
             0.03464611],
        ),
        "kpi_dependence": (
            48, "network traffic_type kpi other_kpi flows correlation",
            ["home", "online-game", "throughput_mbps", "delay_s", 571, -0.02681034],
        ),
        "kpi_autocorrelation": (
            320, "network kpi lag pairs correlation",
            ["lte", "throughput_mbps", 1, 5630, 0.01444367],
        ),
        "network_means": (
            60, "condition traffic_type network flows mean_mos",
            [6, "live-video", "lte", 357, 4.005602],
        ),
    },
}
# fmt: on
every_folder = pytest.mark.parametrize("folder", sorted(STORED.glob("*/*")), ids=lambda x: x.name)


@every_folder
def test_every_table_holds_what_was_stored(folder):
    tables = netsel.load(folder).tables
    assert set(tables) == set(TABLES[folder])
    for name, (rows, columns, middle_row) in TABLES[folder].items():
        assert (len(tables[name]), " ".join(tables[name].columns)) == (rows, columns)
        found = tables[name].iloc[rows // 2].tolist() if rows else []
        cells = [pytest.approx(x, nan_ok=True) if type(x) is float else x for x in middle_row]
        assert found == cells, name


def test_the_stored_study_gives_the_verdict_that_it_gave():
    study = netsel.load(STUDY)
    verdict = netsel.analysis.verdict(study.scores, study.contrasts).query("horizon == 'scenario'")
    assert list(verdict["outcome"]) == ["changes"] + ["survives"] * 4
    context = verdict.set_index("claim").loc["context helps"]
    words = context[["level", "finding", "paper_finding", "step"]]
    assert list(words) == ["replayed", "better", "equivalent", "fitted-per-type"]
    figures = context[["seeds", "difference", "low", "high", "change"]]
    assert list(figures) == pytest.approx([10, 0.157333, 0.134954, 0.179712, 0.148], abs=1e-6)


@every_folder
def test_the_scenario_loads_and_the_report_is_drawn(folder, tmp_path):
    scenario = netsel.load_scenario(folder / "manifest.json")
    copy = shutil.copytree(folder, tmp_path / "copy")
    netsel.write_report(copy)
    assert scenario.name in (copy / "report.html").read_text(encoding="utf-8")


def test_a_recording_without_its_table_replays_under_the_default_one_alone(monkeypatch, caplog):
    recorded = netsel.load(RECORDING).flows.query("network == 'wifi'").reset_index(drop=True)
    # Each flow that delivers scores 1·exp(0) + 1.25.
    rows = (netsel.MosRow(x, "", 0, 0, 0, 1, 0, 0, 1, 1, 1.25) for x in netsel.TRAFFIC_TYPES)
    table = netsel.MosTable(tuple(rows))
    monkeypatch.setattr("netsel.scenarios.problem.default_table", lambda: table)
    delivered = recorded["delay_s"].notna()
    expected = recorded.assign(mos=1.0 + delivered, mos_unrounded=1 + 1.25 * delivered)
    assert_frame_equal(netsel.replay(RECORDING, "fixed:wifi"), expected)
    assert "differs from the stored MOS" in caplog.text
