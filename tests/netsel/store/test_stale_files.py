"""What goes when a result or its report is replaced, and what stays."""

import shutil

import pandas as pd
import pytest
from paths import STORED

import netsel
from netsel.store.results import Result, new_manifest, save
from netsel_analysis.report.page import Page


def names_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file())
    return {str(path) for path in paths if path.parts[0] != ".netsel"}


def write_page(folder, table):
    page = Page("title", "subtitle")
    page.table(table, pd.DataFrame({"mos": [1]}), "caption")
    page.write(folder)


@pytest.mark.parametrize("missing", ["report.html", "report_files/.written-by-netsel"])
def test_a_report_replaces_its_own_files_alone(tmp_path, missing):
    write_page(tmp_path, "old")
    own = {f"report_files/mine.{suffix}" for suffix in ("csv", "tex", "pdf")}
    for name in own:
        (tmp_path / name).touch()
    (tmp_path / missing).unlink()
    write_page(tmp_path, "new")
    new = {"report.html", "report_files/new.csv", "report_files/new.tex"}
    assert names_in(tmp_path) == own | new


@pytest.mark.parametrize("kind", ["recording", "paper", "fit"])
def test_an_overwritten_result_leaves_only_the_users_files(tmp_path, kind, monkeypatch):
    out = tmp_path / "out"
    if kind == "recording":
        shutil.copytree(STORED / "format-1/two-cell-recording", out)
        write_page(out, "old")
        (out / "pcap").mkdir()
        (out / "pcap/user0-network1.pcap").touch()
    elif kind == "paper":
        monkeypatch.setattr("netsel.experiments.paper.POLICY_NAMES", ())
        netsel.run_paper(out, runs=2, steps=100, policies=["random"])
    else:
        from netsel.cli.fit import fit

        (tmp_path / "road.csv").write_text("delay_ms\n20\n30\n70\n")
        fit([tmp_path / "road.csv"], out=out)
    (out / "figure3.pdf").touch()
    save(Result(new_manifest("toy"), {}), out, overwrite=True)
    assert names_in(out) == {"manifest.json", "figure3.pdf"}


def test_a_file_stays_that_the_user_has_linked_from_the_page(tmp_path):
    write_page(tmp_path, "old")
    (tmp_path / "report_files/mine.pdf").touch()
    with (tmp_path / "report.html").open("a") as page:
        page.write('<a href="report_files/mine.pdf">mine</a>')
    write_page(tmp_path, "new")
    assert "report_files/mine.pdf" in names_in(tmp_path)
