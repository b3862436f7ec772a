"""numba's cache, where it cannot be written and where unlike machines share it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba.core.caching
import pytest

import netsel_agent
from netsel_agent.jit import compiler as jit

COMPILE = """
from netsel_agent.jit.compiler import compiled
from test_kernel_cache import Pair, total
assert compiled(total, Pair(1.0, 2.0))(Pair(1.0, 2.0)) == 3
"""


class Pair(NamedTuple):
    first: float
    second: float


def total(pair):
    return pair.first + pair.second


@pytest.mark.parametrize(
    ("holder", "step"),
    [
        ("_CacheLocator", "ensure_cache_path"),
        ("IndexDataCacheFile", "_load_index"),
        ("IndexDataCacheFile", "_save_data"),
    ],
    ids=["read-only", "another user's", "full"],
)
def test_a_kernel_runs_without_a_usable_cache(holder, step, monkeypatch, tmp_path):
    def refuse(*arguments):
        raise OSError("refused")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(getattr(numba.core.caching, holder), step, refuse)
    monkeypatch.setattr(jit, "_entry_points", {})
    assert jit.compiled(total, Pair(1.0, 2.0))(Pair(1.0, 2.0)) == 3


def test_unlike_cpus_share_no_file_of_the_cache(tmp_path):
    shared = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for cpu in {}, {"NUMBA_CPU_NAME": "generic"}:
        command = [sys.executable, "-c", COMPILE]
        subprocess.run(command, env=shared | cpu, cwd=Path(__file__).parent, check=True)
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.1.nbc"))) == 2


def test_an_edit_to_a_file_that_the_kernel_only_imports_is_compiled_in(tmp_path):
    copy = tmp_path / "netsel_agent"
    shutil.copytree(
        Path(netsel_agent.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?")
    )
    script = """
import sys
from importlib.machinery import PathFinder
sys.meta_path.insert(0, PathFinder)  # the copy goes before an editable installation
from netsel import Flow, Outcome, make_policy
policy = make_policy("exp3,gamma=0.5", n_networks=1)
policy.update(Flow(0, "location"), 0, Outcome(1.0, 0.1, 0.0, mos=5.0))
print(policy.state()["log_weight/0"])"""
    command = [sys.executable, "-c", script]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 0.5
    with (copy / "reward.py").open("a") as file:
        file.write("REWARD_SPAN = 8.0\nscale_and_shift = lambda terms: (1.0, 0.0)\n")
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 0.25
