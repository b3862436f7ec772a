"""Finds the installed ns-3 wheel and plugin, without loading either."""

import re
from importlib.metadata import PackageNotFoundError, distribution, requires, version
from pathlib import Path

from netsel_bridge.errors import NetselError


def ns3_root() -> Path:
    return _locate(
        "ns3",
        "ns3",
        "ns-3 is not installed; its wheel exists for x86-64 Linux with Python 3.10 to 3.13",
    )


def plugin_library() -> Path:
    ns3_root()
    return _locate(
        "netsel",
        "netsel_plugin/libnetsel-plugin.so",
        "the ns-3 plugin is not built; install g++, then run `pip install .` in the checkout",
    )


def ns3_version() -> str:
    """A machine without ns-3, which can still send runs to a cluster, names the one required."""
    try:
        return version("ns3")
    except PackageNotFoundError:
        return re.findall(r"^ns3==([\w.]+)", "\n".join(requires("netsel") or ()), re.MULTILINE)[0]


def plugin_sources() -> Path:
    """The folder with the sources of the plugin, as they were when netsel was installed."""
    return Path(str(distribution("netsel").locate_file("netsel_plugin/include")))


def _locate(package: str, relative_path: str, remedy: str) -> Path:
    try:
        path = Path(str(distribution(package).locate_file(relative_path)))
    except PackageNotFoundError:
        raise NetselError(remedy) from None
    if not path.exists():
        raise NetselError(remedy)
    return path
