"""The `netsel` command."""

import importlib
import sys
from pathlib import Path

import typer

from netsel_bridge.errors import NetselError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback()(lambda: None)
for module in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    loaded = importlib.import_module(f"netsel.cli.{module.stem}")
    for name in (module.stem, "record", "keys", "list_names"):
        if command := getattr(loaded, name, None):
            app.command(name.removesuffix("_names"))(command)


def main() -> None:
    try:
        app()
    except (NetselError, OSError) as error:
        sys.exit(f"netsel: {error}")


def run_script(path: str) -> None:
    sys.argv[1:1] = ["run", path]
    main()
