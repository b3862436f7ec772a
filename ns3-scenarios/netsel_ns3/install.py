"""Finds the installed ns-3 wheel and plugin, without loading either."""

from importlib.metadata import PackageNotFoundError, distribution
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


def _locate(package: str, relative_path: str, remedy: str) -> Path:
    try:
        path = Path(str(distribution(package).locate_file(relative_path)))
    except PackageNotFoundError:
        raise NetselError(remedy) from None
    if not path.exists():
        raise NetselError(remedy)
    return path
