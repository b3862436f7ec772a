"""`netsel run` and `netsel record`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from netsel.cli.estimate import DryRun, NoEstimate, announcer
from netsel.cli.options import (
    Flows,
    Keys,
    Out,
    Overrides,
    Overwrite,
    ScenarioArg,
    Seed,
    progress_bar,
)
from netsel_bridge.errors import InputError, NetselError

if TYPE_CHECKING:
    from netsel.simulate.run import RunTask
    from netsel.simulate.work import Announce, Work

Captures = Annotated[
    list[str] | None,
    typer.Option(
        "--trace", help="Also keep: packets, radio, pcap, signal, context or policy. Repeatable."
    ),
]


def run(
    scenario: ScenarioArg,
    out: Out,
    policy: Annotated[
        str | None, typer.Option(help="NAME, or NAME,KEY=VALUE,... See `netsel list`.")
    ] = None,
    seed: Seed = 1,
    flows: Flows = None,
    overrides: Overrides = None,
    oracle: Annotated[
        bool, typer.Option("--oracle", help="Also try each flow on the networks not chosen.")
    ] = False,
    oracle_share: Annotated[
        float | None, typer.Option(help="Use the oracle on this share of the flows.")
    ] = None,
    no_split: Annotated[
        bool, typer.Option("--no-split", help="Simulate all networks in one process.")
    ] = False,
    captures: Captures = None,
    agent: Annotated[
        str | None, typer.Option(metavar="ENDPOINT", help="Ask this agent instead of a policy.")
    ] = None,
    keys: Keys = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    no_estimate: NoEstimate = False,
) -> None:
    """Let a policy steer a scenario's flows in ns-3."""
    _start_ns3()
    from netsel.scenarios.loading import load_scenario
    from netsel.simulate.run import RunTask
    from netsel_agent.registry import PolicySpec, parse_policy

    loaded = load_scenario(scenario, flows=flows, overrides=overrides or ())
    if (policy is None) == (agent is None):
        raise InputError("give either --policy NAME or --agent ENDPOINT")
    chooser = PolicySpec("external") if policy is None else parse_policy(policy)
    share = float(oracle) if oracle_share is None else oracle_share
    task = RunTask(loaded, seed, chooser, share, not no_split, tuple(captures or ()))
    _simulate(task, out, overwrite, announcer(dry_run, no_estimate), agent, keys)


def record(
    scenario: ScenarioArg,
    out: Out,
    seed: Seed = 1,
    flows: Flows = None,
    overrides: Overrides = None,
    captures: Captures = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    no_estimate: NoEstimate = False,
) -> None:
    """Send every flow over every network, for policies to replay."""
    _start_ns3()
    from netsel.scenarios.loading import load_scenario
    from netsel.simulate.run import RunTask
    from netsel_ns3.scenario.scenario import why_no_replay

    loaded = load_scenario(scenario, flows=flows, overrides=overrides or ())
    if reason := why_no_replay(loaded):
        typer.echo(f"Replaying this recording is not valid: {reason}.", err=True)
    task = RunTask(loaded, seed, None, captures=tuple(captures or ()))
    _simulate(task, out, overwrite, announcer(dry_run, no_estimate))


def _start_ns3() -> None:
    """ns-3 loads on another core while this process imports pandas and the policy."""
    from netsel_ns3.process.launcher import borrow_host, return_host

    with suppress(NetselError):  # The run reports it, after any fault in the user's input.
        return_host(borrow_host())


def _simulate(
    task: "RunTask",
    out: Path,
    overwrite: bool,
    estimate: "Announce | None",
    agent: str | None = None,
    keys: Path | None = None,
) -> None:
    from netsel.cli.run_summary import summary_text

    def announce(work: "Work") -> None:
        if estimate:
            estimate(work)
        if agent:
            typer.echo(f"Connecting to the agent at {agent}", err=True)

    with progress_bar("flows") as progress:
        result = task.execute(out, overwrite, progress, agent, keys, announce)
    typer.echo(f"{summary_text(result)}\nResults: {out}")
