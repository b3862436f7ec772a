"""The `netsel` command."""

import importlib
import sys
from pathlib import Path

import typer

from netsel_bridge.errors import NetselError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback()(lambda: None)
for module in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    command = getattr(importlib.import_module(f"netsel.cli.{module.stem}"), module.stem, None)
    if command:
        app.command()(command)


def main() -> None:
    try:
        app()
    except (NetselError, OSError) as error:
        sys.exit(f"netsel: {error}")
