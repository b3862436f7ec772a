"""`netsel report`."""

from pathlib import Path
from typing import Annotated

import typer

Traces = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A measured trace to draw beside the KPIs. Repeatable."),
]


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study, run or recording.")],
    trace: Traces = None,
) -> None:
    """Draw a result's report again, without simulating."""
    from netsel.experiments.report import write_report

    typer.echo(f"Report: {write_report(folder, trace or ())}")
