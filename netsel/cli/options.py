"""Options and the progress bar that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

ScenarioArg = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO", help="A shipped name (see `netsel list`), a script or a TOML file."
    ),
]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing result.")]
Flows = Annotated[
    int | None, typer.Option(help="Flows per user. Load changes keep their place in the run.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario field. Repeatable."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TRACE",
        help="Keep with each run: packets, radio, signal, context or policy. Repeatable.",
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Tasks at once. Default: every core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask cluster.")
]
Seed = Annotated[int, typer.Option(min=0, help="Draws traffic, fading and contention.")]
Keys = Annotated[Path | None, typer.Option(metavar="DIR", help="CURVE keys, from `netsel keys`.")]

_LOG_LINES = 10


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `callback(done, total)`: a bar on a terminal, a few plain lines in a log."""
    import time

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        bar = Progress(*columns, console=console, refresh_per_second=2)
        task = bar.add_task(description, total=None)

        def draw(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            bar.start()  # Only once the work has, so that it comes after the estimate.

        try:
            yield draw
        finally:
            if bar.live.is_started:
                bar.stop()
        return

    started_s = 0.0
    lines = 0

    def log(done: int, total: int) -> None:
        nonlocal lines, started_s
        started_s = started_s or time.monotonic()
        if total and done * _LOG_LINES // total > lines:
            lines = done * _LOG_LINES // total
            left_s = (time.monotonic() - started_s) * (total - done) / done
            typer.echo(f"{description}: {done}/{total}, about {left_s:.0f} s left", err=True)

    yield log
