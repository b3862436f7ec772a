"""ns-3 reads settings from its environment, which no key or manifest holds."""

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
