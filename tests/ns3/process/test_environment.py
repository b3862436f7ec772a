"""ns-3 reads settings from its environment, which no key or manifest holds."""

import os
import re
import subprocess
import sys

import pytest

import netsel
from netsel.checks.validate import run_checks


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("NS_ATTRIBUTE_DEFAULT", "ns3::WifiPhy::RxNoiseFigure=45"),
        ("NS_GLOBAL_VALUE", "ChecksumEnabled=1"),
    ],
)
def test_nothing_is_simulated_under_such_a_setting(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(netsel.InputError, match=f"unset {variable}.*attributes"):
        netsel.record("two-cell", flows=1)
    with pytest.raises(netsel.InputError, match=f"unset {variable}"):
        next(run_checks())


def test_what_ns_log_asks_for_reaches_the_user(tmp_path):
    command = [sys.executable, "-m", "netsel", "record", "two-cell", "--flows", "1"]
    environment = os.environ | {"NS_LOG": "NetselAttachment=info"}
    done = subprocess.run(
        [*command, "--out", tmp_path / "run"], env=environment, capture_output=True, text=True
    )
    logged = re.findall(r"(\S+): flow 0: \d+ of \d+ packets arrived", done.stderr)
    assert logged == [network.name for network in netsel.load_scenario("two-cell").networks]
