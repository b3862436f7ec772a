"""Runs the manual's examples, and checks that it names every field and links to what exists."""

import re
from pathlib import Path

import pytest
from paths import ROOT

import netsel

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r'(?<!<!-- not run -->\n)^```(python|toml)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S
)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, file_name, code in BLOCK.findall(page.read_text()):
        if language == "toml":
            Path("example.toml").write_text(code)
            assert netsel.load_scenario("example.toml").networks
        elif file_name:
            Path(file_name).write_text(code)
        else:
            exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in titles]


def test_every_field_of_a_traffic_type_is_documented():
    text = (ROOT / "docs/traffic.md").read_text()
    assert not {field for field in netsel.Traffic.__struct_fields__ if f"`{field}`" not in text}


def test_every_scenario_field_is_documented():
    text = (ROOT / "docs/scenarios.md").read_text()
    records = ("Scenario", "Lte", "Wifi", "Propagation", "Backhaul", "Load", "Waypoints")
    fields = {field for name in records for field in getattr(netsel, name).__struct_fields__}
    assert {field for field in fields if f"`{field}`" not in text} == {"origin"}
