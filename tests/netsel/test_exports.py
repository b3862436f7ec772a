"""The names in `netsel.*`, at run time and as a user's type checker sees them."""

import re
import subprocess
import sys
from types import ModuleType

from paths import ROOT

import netsel

SCRIPT = """import netsel

wifi, user = netsel.Wifi(name="home"), netsel.Still(position_m=(5, 0))
result = netsel.run(netsel.Scenario(name="flat", networks=[wifi], users=[user]), "ucb1")
mean_mos: float = result.flows["mos"].mean()
netsel.run("two-cell", "ucb1", seed="one")
netsel.Wifi(nmae="home")
netsel.rnu
count: int = netsel.make_policy("ucb1", n_networks=2)
"""


def test_every_name_loads_and_only_two_are_modules():
    modules = [name for name in netsel.__all__ if isinstance(getattr(netsel, name), ModuleType)]
    assert modules == ["analysis", "paper"]


def test_mypy_finds_the_mistakes_in_a_users_script_and_none_in_the_shipped_ones(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    # The libraries below netsel would only make the check slow.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = True\nfollow_imports = skip\n"
        "[mypy-netsel.*,netsel_agent.*,netsel_ns3.*,msgspec.*]\nfollow_imports = silent\n"
    )
    command = [sys.executable, "-m", "mypy", "script.py", *ROOT.glob("ns3-scenarios/*.py")]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300).stdout
    found = re.findall(r"^script.py:(\d+): error: .*\[(.+)\]$", said, re.MULTILINE)
    assert said.count(": error: ") == len(found), said
    assert dict(found) == {"6": "arg-type", "7": "call-arg", "8": "attr-defined", "9": "assignment"}
