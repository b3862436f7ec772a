"""numba's cache, where it cannot be written and where unlike machines share it."""

import os
import subprocess
import sys
from typing import NamedTuple

import numba.core.caching
import pytest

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
