"""Finds the scenario scripts that come with netsel, without running them."""

import ast
from pathlib import Path

import netsel_ns3


def shipped_scenarios() -> dict[str, Path]:
    beside = Path(netsel_ns3.__file__).parents[1]
    # A checkout has them beside that package, and a wheel in a folder of their own.
    folder = beside / "netsel_scenarios" if (beside / "netsel_scenarios").is_dir() else beside
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def summary_of(script: Path) -> str:
    docstring = ast.get_docstring(ast.parse(script.read_bytes())) or ""
    return docstring.partition("\n")[0]
