"""Which edits of netsel's own code change which keys."""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

import netsel
from netsel.simulate.run import RunTask
from netsel.store import code_digests, provenance
from netsel.store.changes import packet_fields
from netsel.workers.task import attempt, task_key
from netsel_agent.policies import POLICIES
from netsel_agent.registry import parse_policy
from netsel_ns3.process.install import plugin_sources

LEARNERS = {"exp3", "ucb1", "per-type:ucb1", "sm-linear", "m-ucb", "m-ucb,index=sm-linear"}
NAMES = {"random", *LEARNERS}
RUNS = {"recording", *NAMES}
EVERYTHING = {"packets", *RUNS}


def keys():
    scenario = netsel.load_scenario("two-cell")
    recording = RunTask(scenario, 1, None)
    made = {name: task_key(RunTask(scenario, 1, parse_policy(name))) for name in NAMES}
    packets = packet_fields(recording.manifest_fields())
    return made | {"recording": task_key(recording), "packets": packets}


def forget_the_code():
    code_digests._texts.clear()
    code_digests.package_digest.cache_clear()
    code_digests.imports_digest.cache_clear()
    provenance.simulator_code.cache_clear()


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A second installation, which keys are made from. Gives the keys that an edit changes."""
    before = keys()
    for package in "netsel", "netsel_agent", "netsel_analysis", "netsel_bridge", "netsel_ns3":
        folder = Path(import_module(package).__file__).parent
        shutil.copytree(folder, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(plugin_sources(), tmp_path / "plugin")
    monkeypatch.setattr(provenance, "plugin_sources", lambda: tmp_path / "plugin")
    monkeypatch.setattr(code_digests, "_folder_of", lambda x: tmp_path.joinpath(*x.split(".")))

    def changed_keys():
        forget_the_code()
        return {name for name, key in keys().items() if key != before[name]}

    yield changed_keys
    forget_the_code()


def file_defining(folder, text):
    (path,) = (x for x in folder.rglob("*.*") if text in x.read_text(errors="replace"))
    return path


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("class FlowMeter\n", EVERYTHING),
        ("def run_flows(", EVERYTHING),
        ("def scan_ms(", EVERYTHING),
        ("class Session:", EVERYTHING),
        ("class Simulators:", EVERYTHING),
        ("def chosen_table(", EVERYTHING),
        ("def problem_of(", EVERYTHING),
        ("class RunSpec(", EVERYTHING),
        ("class RunTask(", EVERYTHING),
        ("class DomainJob(", EVERYTHING),
        ("class Report(", EVERYTHING),
        ("class Server:", EVERYTHING),
        ("class LocalDecider:", set(NAMES)),
        ("def build_policy(", set(NAMES)),
        ("def rescored(", RUNS),
        ("def unrounded_mos(", RUNS),
        ("def score_rows(", RUNS),
        ("class Exp3(", {"exp3"}),
        ("class ContextualUcb(", {"sm-linear", "m-ucb,index=sm-linear"}),
        ("class Thompson(", set()),
        ("def shipped_class(", set()),
        ("def scale_and_shift(", LEARNERS),
        ("def rewards_of(", RUNS),
        ("def qoe(", RUNS),
        ("def claim_folder(", set()),
        ("def locked(", set()),
        ("def ending_signals_wait(", set()),
        ("def python_digest(", set()),
        ("def simulator_code(", set()),
        ("def save_or_rescue(", set()),
        ("def load_scenario(", set()),
        ("def make_keys(", set()),
        ("class InputError(", set()),
        ("def plugin_library(", set()),
        ("class WorkerPool:", set()),
        ("def run_study(", set()),
        ("def write_report(", set()),
        ("class Page:", set()),
    ],
)
def test_an_edit_changes_the_keys_that_it_can_affect(copy, tmp_path, text, changed):
    with file_defining(tmp_path, text).open("a") as file:
        file.write("\nedited = 1\n")
    assert copy() == changed


def test_a_new_module_of_the_simulator_counts_unless_it_only_validates(copy, tmp_path):
    (tmp_path / "netsel_ns3/sim/validation/new.py").write_text("edited = 1")
    assert copy() == set()
    (tmp_path / "netsel_ns3/sim/new.py").write_text("edited = 1")
    assert copy() == EVERYTHING


def test_comments_and_docstrings_change_no_key(copy, tmp_path):
    for path in tmp_path.rglob("*.py"):
        path.write_text(f'# Why.\n"""What."""\n\n{path.read_text()}')
    assert copy() == set()


def test_a_default_parameter_and_the_version_of_ns3_count(copy, tmp_path, monkeypatch):
    path = file_defining(tmp_path, "class Ucb1(")
    path.write_text(path.read_text().replace("NonNegative = 1.0", "NonNegative = 2.0"))
    assert copy() == {"ucb1", "per-type:ucb1", "m-ucb"}
    monkeypatch.setattr(provenance, "ns3_version", lambda: "3.99")
    assert copy() == EVERYTHING


def test_the_class_that_a_name_stands_for_counts(copy, monkeypatch):
    monkeypatch.setitem(POLICIES, "sm-linear", "contextual:SmCubic")
    assert copy() == {"sm-linear", "m-ucb,index=sm-linear"}


def test_nothing_runs_once_the_code_behind_its_key_has_changed(copy, tmp_path):
    copy()
    file_defining(tmp_path, "def run_flows(").write_text("edited = 1")
    spec = RunTask(netsel.load_scenario("two-cell", flows=1), 1, None)
    assert "has changed since this process read it" in attempt(spec).error
