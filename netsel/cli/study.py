"""`netsel study`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from netsel.cli.estimate import DryRun, NoEstimate, announcer
from netsel.cli.options import (
    Flows,
    Jobs,
    Keep,
    Overrides,
    Overwrite,
    ScenarioArg,
    Scheduler,
    progress_bar,
)
from netsel.cli.report import Traces


def study(
    scenario: ScenarioArg,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="A policy to compare. Repeatable. Default: all."),
    ] = None,
    contrast: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"A vs B"',
            help="A claim that A beats B, up to five. Default: the paper's, and kpi-thompson.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Seeds that policies are judged on.")] = 10,
    tuning_seeds: Annotated[int, typer.Option(help="Further seeds, for tuning only.")] = 3,
    closed_loop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="POLICY",
            help="A policy to run in closed loop. Repeatable. Default: those in the contrasts.",
        ),
    ] = None,
    closed_loop_seeds: Annotated[
        int | None,
        typer.Option(help="Judging seeds that also run in closed loop; 0 skips it. Default: 6."),
    ] = None,
    paper_horizon: Annotated[
        int, typer.Option(metavar="FLOWS", help="Flows at the paper's horizon; 0 skips it.")
    ] = 120_000,
    flows: Flows = None,
    overrides: Overrides = None,
    trace: Traces = None,
    keep: Keep = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None, typer.Option(help="The study's folder. Default: results/SCENARIO-study.")
    ] = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    no_estimate: NoEstimate = False,
) -> None:
    """Say whether a result on synthetic distributions survives packets, and why not."""
    from netsel.scenarios.loading import load_scenario

    resolved = load_scenario(scenario, flows=flows, overrides=overrides or ())

    from netsel.experiments.study import run_study
    from netsel_analysis.report.files import PAGE_NAME
    from netsel_analysis.report.terminal import study_text

    out = out or Path("results", re.sub(r"[^\w-]", "-", resolved.name) + "-study")
    result = run_study(
        resolved,
        out,
        policies=policy or (),
        contrasts=contrast or (),
        closed_loop=closed_loop or (),
        seeds=seeds,
        tuning_seeds=tuning_seeds,
        closed_loop_seeds=closed_loop_seeds,
        paper_horizon=paper_horizon,
        traces=trace or (),
        keep=keep or (),
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
        progress=progress_bar,
        announce=announcer(dry_run, no_estimate),
    )
    typer.echo(study_text(result.manifest, result.tables))
    typer.echo(f"\nReport: {out / PAGE_NAME}")
    if len(result.failures):
        raise typer.Exit(1)
