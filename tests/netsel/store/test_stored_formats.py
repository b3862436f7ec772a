"""Results stored by earlier versions open, whole. Never rewrite the folders in `stored/`."""

import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from paths import STORED

import netsel


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/*")), ids=lambda path: path.name)
def test_every_table_opens_and_the_report_is_drawn(folder, tmp_path):
    result = netsel.load(folder)
    assert set(result.tables) == {path.stem for path in folder.glob("*.parquet")}
    for name, table in result.tables.items():
        assert_frame_equal(table, pd.read_parquet(folder / f"{name}.parquet"))
    scenario = netsel.load_scenario(folder / "manifest.json")
    copy = shutil.copytree(folder, tmp_path / "copy")
    netsel.write_report(copy)
    assert scenario.name in (copy / "report.html").read_text(encoding="utf-8")


def test_a_recording_without_its_table_replays_under_the_default_one_alone(monkeypatch, caplog):
    folder = STORED / "format-1/two-cell-recording"
    recorded = netsel.load(folder).flows.query("network == 'wifi'").reset_index(drop=True)
    # Each flow that delivers scores 1·exp(0) + 1.25.
    rows = (netsel.MosRow(x, "", 0, 0, 0, 1, 0, 0, 1, 1, 1.25) for x in netsel.TRAFFIC_TYPES)
    table = netsel.MosTable(tuple(rows))
    monkeypatch.setattr("netsel.scenarios.problem.default_table", lambda: table)
    delivered = recorded["delay_s"].notna()
    expected = recorded.assign(mos=1.0 + delivered, mos_unrounded=1 + 1.25 * delivered)
    assert_frame_equal(netsel.replay(folder, "fixed:wifi"), expected)
    assert "differs from the stored MOS" in caplog.text
