"""Finds the scenario scripts that come with netsel, without running them."""

import ast
from pathlib import Path

import netsel_ns3


def shipped_scenarios() -> dict[str, Path]:
    package = Path(netsel_ns3.__file__).parent
    # A wheel has them inside the package, a checkout beside it.
    folder = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def summary_of(script: Path) -> str:
    docstring = ast.get_docstring(ast.parse(script.read_bytes())) or ""
    return docstring.partition("\n")[0]
