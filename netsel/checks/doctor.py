"""Check an install step by step, up to a tiny simulation, and name the remedy for each fault."""

import platform
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from netsel_bridge.errors import NetselError

_OLDEST_PYTHON, _NEWEST_PYTHON = (3, 10), (3, 13)
_REINSTALL = "install netsel again (`make setup` or `pip install .` in its checkout)"
_WITHOUT_NS3 = "The policies, `netsel paper` and the analysis of stored results work without it"
_EXTRAS = {"distributed": ("dask", "--scheduler"), "gymnasium": ("gym", "netsel.gym")}
_TINY_RUN_FLOWS = 6


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class _Check:
    """`look` describes what it found, or raises. It runs only if all of `needs` passed."""

    name: str
    look: Callable[[], str]
    remedy: str
    needs: tuple[str, ...] = ()


def diagnose() -> Iterator[Finding]:
    """Yield each finding as soon as it is known."""
    passed = set()
    for check in _CHECKS:
        if lacking := [name for name in check.needs if name not in passed]:
            yield Finding(check.name, "skipped", f"needs: {', '.join(lacking)}")
            continue
        try:
            detail = check.look()
        except Exception as error:  # a broken install can raise anything
            cause = str(error) if isinstance(error, NetselError) else repr(error)
            yield Finding(check.name, "failed", cause, check.remedy)
        else:
            passed.add(check.name)
            yield Finding(check.name, "ok", detail)
    for package, (extra, feature) in _EXTRAS.items():
        try:
            yield Finding(extra, "ok", _installed(package))
        except NetselError:
            yield Finding(extra, "skipped", f"only {feature} needs the `{extra}` extra")


def _python() -> str:
    version = ".".join(map(str, sys.version_info[:3]))
    if not _OLDEST_PYTHON <= sys.version_info[:2] <= _NEWEST_PYTHON:
        raise NetselError(f"ns-3 has no wheel for Python {version}")
    return version


def _platform() -> str:
    found = f"{platform.system()} {platform.machine()}"
    if found != "Linux x86_64":
        raise NetselError(f"ns-3 has no wheel for {found}")
    return found


def _compiler() -> str:
    for name in "g++", "c++":
        if path := shutil.which(name):
            return path
    raise NetselError("neither g++ nor c++ is on the PATH")


def _installed(package: str) -> str:
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        raise NetselError(f"the package {package} is not installed") from None


def _plugin() -> str:
    from netsel_ns3.process.install import plugin_library

    return str(plugin_library())


def _policies() -> str:
    from netsel_agent.problem import Flow
    from netsel_agent.registry import make_policy

    flow = Flow(0, "voice-call", available=(False, True))
    if make_policy("ucb1", n_networks=2).choose(flow) != 1:
        raise NetselError("a compiled policy chose an unavailable network")
    return f"compiled by {_installed('numba')}"


def _simulation() -> str:
    from netsel.scenarios.loading import load_scenario
    from netsel.simulate.run import RunTask

    scenario = load_scenario("two-cell", flows=_TINY_RUN_FLOWS)
    flows = RunTask(scenario, seed=1, policy=None).execute().flows
    delays_s = flows.groupby("network", observed=True)["delay_s"].median()
    if delays_s.count() < len(scenario.networks):
        raise NetselError("a network of two-cell delivered no packet")
    delays = ", ".join(f"{name} {delay_s * 1e3:.0f} ms" for name, delay_s in delays_s.items())
    return f"{_TINY_RUN_FLOWS} flows on each network; median delay: {delays}"


_CHECKS = (
    _Check(
        "python",
        _python,
        "to simulate, install netsel in a virtual environment of Python {}.{} to {}.{}. {}".format(
            *_OLDEST_PYTHON, *_NEWEST_PYTHON, _WITHOUT_NS3
        ),
    ),
    _Check(
        "platform",
        _platform,
        f"to simulate, use x86-64 Linux: a server, a container or WSL 2. {_WITHOUT_NS3}",
    ),
    _Check(
        "compiler",
        _compiler,
        "install g++ (`apt install g++` or `dnf install gcc-c++`). It builds the plugin, and "
        "cppyy reads its headers when ns-3 loads",
        ("platform",),
    ),
    _Check("ns-3", lambda: _installed("ns3"), _REINSTALL, ("python", "platform")),
    _Check("plugin", _plugin, f"with g++ present, {_REINSTALL}", ("ns-3",)),
    _Check("policies", _policies, _REINSTALL),
    _Check("simulation", _simulation, f"in a new virtual environment, {_REINSTALL}", ("plugin",)),
)
