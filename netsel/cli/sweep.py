"""`netsel sweep`."""

from typing import Annotated

import typer

from netsel.cli.estimate import DryRun, NoEstimate, announcer
from netsel.cli.options import (
    Flows,
    Jobs,
    Keep,
    Out,
    Overrides,
    Overwrite,
    ScenarioArg,
    Scheduler,
    progress_bar,
)
from netsel_bridge.errors import NetselError

_FAILURES_SHOWN = 10


def sweep(
    scenario: ScenarioArg,
    policy: Annotated[
        list[str], typer.Option(metavar="SPEC", help="NAME or NAME,KEY=VALUE,... Repeatable.")
    ],
    out: Out,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=V1,V2", help="A scenario field, or policy.PARAMETER. Repeatable."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Run seeds 1 to N of each setting.")] = 3,
    flows: Flows = None,
    overrides: Overrides = None,
    keep: Keep = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    no_estimate: NoEstimate = False,
) -> None:
    """Run policies in closed loop over a grid of scenario fields and policy parameters."""
    from netsel.experiments.sweep import sweep as run_sweep
    from netsel.experiments.sweep_grid import parse_vary
    from netsel_analysis.ladder.metrics import reward_name

    with progress_bar("runs") as progress:
        result = run_sweep(
            scenario,
            policy,
            out,
            vary=parse_vary(vary or ()),
            seeds=seeds,
            flows=flows,
            overrides=overrides or (),
            keep=keep or (),
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
            announce=announcer(dry_run, no_estimate),
        )
    summary, means = result.summary, "reward and MOS, each with its"
    intervals = [f"{name}{end}" for name in ("mos", "reward") for end in ("", "_low", "_high")]
    if reward_name(result.runs) == "MOS":
        summary, means = summary.drop(columns=intervals[3:]), "MOS with its"
    three_decimals = dict.fromkeys(intervals, "{:.3f}".format)
    typer.echo(summary.to_string(index=False, na_rep="-", formatters=three_decimals))
    typer.echo(f"Mean {means} 95% interval over seeds. Every run: {out / 'runs.parquet'}")

    failed = result.runs.dropna(subset="error")
    for run in failed.head(_FAILURES_SHOWN).itertuples():
        typer.echo(f"failed: {run.command}\n  {run.error.splitlines()[0]}", err=True)
    if len(failed):
        raise NetselError(
            f"{len(failed)} of {len(result.runs)} runs failed; the column `error` gives each "
            "cause, and the same command retries only those"
        )
