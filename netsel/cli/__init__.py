"""The `netsel` command. Each command imports what it needs only when it runs."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import typer

from netsel.cli import agent, doctor, fit, listing, paper, report, run, study, sweep, validate
from netsel.store.interrupts import Terminated, ending_signals_interrupt
from netsel_bridge.errors import NetselError

_INTERRUPTED = 130
_COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.run,
    "record": run.record,
    "study": study.study,
    "sweep": sweep.sweep,
    "paper": paper.paper,
    "report": report.report,
    "fit": fit.fit,
    "agent": agent.agent,
    "keys": agent.keys,
    "list": listing.list_names,
    "validate": validate.validate,
    "doctor": doctor.doctor,
}


def _without_traceback(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            with ending_signals_interrupt():
                command(**options)
        except Terminated as ending:
            _say_last_words(f"netsel: {ending}")
            raise
        except (NetselError, OSError, KeyboardInterrupt) as error:
            typer.echo(f"netsel: {str(error) or 'interrupted'}", err=True)
            raise typer.Exit(_INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1) from None

    return guarded


def _say_last_words(text: str) -> None:
    try:
        typer.echo(text, err=True)
        sys.stdout.flush()
    except OSError:
        # The terminal is gone. Python would flush again as it exits, and change the status to 120.
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _new_app(commands: dict[str, Callable[..., None]]) -> typer.Typer:
    made = typer.Typer(
        help="Does a network-selection result survive packet-level simulation?",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, command in commands.items():
        made.command(name)(_without_traceback(command))
    return made


app = _new_app(_COMMANDS)


def main() -> None:
    app(prog_name="netsel")


def run_script(path: str) -> None:
    """Give a scenario script the options of `netsel run`."""
    _new_app({"run": run.run})([path, *sys.argv[1:]])
