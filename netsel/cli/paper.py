"""`netsel paper`."""

from typing import TYPE_CHECKING, Annotated

import typer

from netsel.cli.estimate import DryRun, NoEstimate, announcer
from netsel.cli.options import Jobs, Out, Overwrite, progress_bar

if TYPE_CHECKING:
    from pandas import DataFrame


def paper(
    out: Out,
    runs: Annotated[int, typer.Option(help="Independent runs of each scenario.")] = 50,
    steps: Annotated[int, typer.Option(help="Flows in a run.")] = 120_000,
    policy: Annotated[
        list[str] | None, typer.Option(help="A policy to add to the ten. Repeatable.")
    ] = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    no_estimate: NoEstimate = False,
) -> None:
    """Repeat the synthetic experiment of Martínez et al. (2023). Needs no ns-3."""
    from netsel.experiments.paper import run_paper

    with progress_bar("tuning and runs") as progress:
        result = run_paper(
            out,
            runs=runs,
            steps=steps,
            policies=policy or (),
            jobs=jobs,
            overwrite=overwrite,
            progress=progress,
            announce=announcer(dry_run, no_estimate),
        )
    for scenario, rows in result.table1.groupby("scenario"):
        typer.echo(f"\nScenario {scenario}: steps on the best network, and total regret")
        typer.echo(_describe_policies(rows))
        typer.echo(_describe_orderings(result.orderings[result.orderings.scenario == scenario]))
    typer.echo(
        f"\nIntervals are 95%, over {runs} runs. The paper omits its MOS coefficients, network\n"
        "parameters and alpha, so compare the orderings, not the percentages.\n"
        f"Figures and tables: {out}"
    )


def _describe_policies(rows: "DataFrame") -> str:
    from tabulate import tabulate

    cells = [
        [
            row.policy,
            f"{row.published_percent:.1f}%" if row.published_percent > 0 else "-",
            f"{row.best_percent:.1f}% ±{row.best_percent_high - row.best_percent:4.1f}",
            f"{row.regret:.0f} ±{row.regret_high - row.regret:5.0f}",
            row.setting.partition(",")[2],
        ]
        for row in rows.itertuples()
    ]
    header = ["policy", "published", "ours", "regret", "tuned"]
    return tabulate(cells, header, "plain", colalign=["left", "right", "right", "right", "left"])


def _describe_orderings(rows: "DataFrame") -> str:
    count = rows.finding.tolist().count
    lines = [
        f"\nOf the {len(rows)} published orderings, {count('holds')} hold, {count('reversed')} are "
        f"reversed and {count('inconclusive')} are inconclusive. Among them:"
    ]
    lines += [
        f"  {row.finding:12}  {row.claim}: {row.better} - {row.worse} = "
        f"{row.lead:+.1f} points [{row.lead_low:+.1f}, {row.lead_high:+.1f}]"
        for row in rows[rows.claim != ""].itertuples()
    ]
    return "\n".join(lines)
