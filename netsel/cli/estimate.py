"""Says what a command will cost before it starts, and stops there on a dry run."""

from typing import TYPE_CHECKING, Annotated

import typer

from netsel_bridge.errors import InputError, NetselError

if TYPE_CHECKING:
    from netsel.simulate.work import Announce, Work

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the expected CPU time, and write nothing.")
]
NoEstimate = Annotated[
    bool, typer.Option("--no-estimate", help="Start without estimating the CPU time.")
]
_UNITS = (("days", 86_400), ("h", 3600), ("min", 60))


def announcer(dry_run: bool, no_estimate: bool) -> "Announce | None":
    if dry_run and no_estimate:
        raise InputError("give --dry-run or --no-estimate, not both")

    def announce(work: "Work") -> None:
        from netsel.estimates.jobs import Estimate

        if dry_run:
            typer.echo(_expectation(work, Estimate(work).cpu_s()))
            raise typer.Exit
        try:
            if (estimate := Estimate(work)).is_worth_making():
                typer.echo(_expectation(work, estimate.cpu_s()), err=True)
        except NetselError as error:  # With a cluster, this machine may lack ns-3.
            typer.echo(f"No estimate of the CPU time: {str(error).splitlines()[0]}", err=True)

    return None if no_estimate else announce


def duration_text(seconds: float) -> str:
    """To two digits, in the largest unit of which there are two."""
    unit, unit_s = next((x for x in _UNITS if seconds >= 2 * x[1]), ("s", 1))
    return f"{float(f'{seconds / unit_s:.2g}'):,.10g} {unit}"


def _expectation(work: "Work", cpu_s: float) -> str:
    runs = f", with {len(work.runs):,} runs to simulate" if len(work.runs) > 1 else ""
    text = f"Expected CPU time: about {duration_text(cpu_s)} over all cores{runs}."
    if any(x.policy and x.policy.source is not None for x in work.runs) and not work.other_cpu_s:
        text += " Your own policy's time comes on top."
    if names := {name for run in work.runs for name in run.scenario.bars_to_short_cuts}:
        text += f" The short cuts of fast_neighbours are off because of {', '.join(sorted(names))}."
    return text
