import platform
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from netsel.checks import doctor
from netsel.cli import app
from netsel_bridge.errors import NetselError
from netsel_ns3.process import install


def examine():
    result = CliRunner().invoke(app, ["doctor"])
    rows = [line.split() for line in result.output.splitlines()]
    return result.exit_code, {row[1]: row[0] for row in rows}, result.output


def test_a_sound_install_passes_with_real_packets():
    status, checks, output = examine()
    assert status == 0, output
    assert checks["simulation"] == "ok"
    assert "median delay" in output


def test_a_missing_compiler_gets_its_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    finding = next(each for each in doctor.diagnose() if each.status == "failed")
    assert finding.check == "compiler"
    assert "install g++" in finding.remedy


@pytest.mark.parametrize(
    ("owner", "name", "value", "check", "remedy"),
    [
        (doctor, "sys", SimpleNamespace(version_info=(3, 14, 0)), "python", "3.10 to 3.13"),
        (platform, "machine", lambda: "arm64", "platform", "x86-64 Linux"),
    ],
)
def test_without_a_wheel_it_says_what_still_works(monkeypatch, owner, name, value, check, remedy):
    monkeypatch.setattr(owner, name, value)
    status, checks, output = examine()
    assert status == 1
    assert (checks[check], checks["policies"], checks["simulation"]) == ("failed", "ok", "skipped")
    assert remedy in output
    assert "`netsel paper`" in output


def test_a_missing_plugin_gets_its_remedy(monkeypatch):
    def absent():
        raise NetselError("the plugin is not built")

    monkeypatch.setattr(install, "plugin_library", absent)
    status, checks, output = examine()
    assert (status, checks["plugin"], checks["simulation"]) == (1, "failed", "skipped")
    assert "install netsel again" in output
