"""`netsel fit`: the paper's families fitted to measured traces."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from netsel.cli.options import Overwrite
from netsel_bridge.errors import InputError, unknown_name

if TYPE_CHECKING:
    import pandas as pd

_FEW_SAMPLES = 30


def fit(
    traces: Annotated[
        list[Path],
        typer.Argument(metavar="TRACE...", help="CSV or Parquet files, or result folders."),
    ],
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=MEANING",
            help="What a column holds, as in speed=throughput_kbps or ping=ignore. Repeatable.",
        ),
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUE", help="A value that means 'not measured', such as -1. Repeatable."
        ),
    ] = None,
    network: Annotated[
        list[str] | None, typer.Option(help="Fit only this network, such as LTE. Repeatable.")
    ] = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Fit each network once, over all the traces.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the fits as tables and a figure.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the paper's distributions to measured traces, and say how well they fit."""
    import pandas as pd

    from netsel_analysis.models.goodness import fit_traces
    from netsel_analysis.traces.reading import read_trace

    renames = dict(_rename(text) for text in column or ())
    read = {str(path): read_trace(path, renames, missing or ()) for path in dict.fromkeys(traces)}
    notes = {source: trace.attrs["notes"] for source, trace in read.items()}
    trace = pd.concat(read.values(), ignore_index=True)
    if network:
        trace = _only(trace, network)
    if pool:
        trace = trace.assign(source="pooled")
    fits = fit_traces(trace)
    if out:
        _save(trace, fits, notes, out, overwrite)

    for source in dict.fromkeys([*notes, *fits["source"]]):
        typer.echo(source)
        for note in notes.get(source, ()):
            typer.echo(f"  note: {note}")
        for name, rows in fits[fits["source"] == source].groupby("network", sort=False):
            typer.echo(_network_text(str(name), rows))
    typer.echo("KS is the largest gap between two CDFs. W, the area between, has the KPI's unit.")
    if out:
        typer.echo(f"Saved in {out}")


def _rename(text: str) -> tuple[str, str]:
    name, _, meaning = text.rpartition("=")
    if not name:
        raise InputError(f"--column {text!r} must be NAME=MEANING, as in speed=throughput_kbps")
    return name, meaning


def _only(trace: "pd.DataFrame", networks: list[str]) -> "pd.DataFrame":
    present = list(trace["network"].unique())
    kept = []
    for wanted in networks:
        matches = [name for name in present if name.lower() == wanted.lower()]
        if not matches:
            raise unknown_name("network", wanted, present)
        kept += matches
    return trace[trace["network"].isin(kept)]


def _network_text(network: str, rows: "pd.DataFrame") -> str:
    from tabulate import tabulate

    from netsel_analysis.models.goodness import PARAMETERS

    title = f"  {network}"
    if silent_share := rows["silent_share"].iloc[0]:
        title += f" ({silent_share:.1%} delivered nothing, and are left out)"
    cells = []
    for row in rows.itertuples():
        first, second = PARAMETERS[row.kpi]
        family = f"{row.family}({first} {row.parameter_1:.4g}, {second} {row.parameter_2:.4g})"
        figures = [
            "always 0" if row.zero_share == 1 else family,
            *(row.ks, row.wasserstein, row.paper_ks, row.paper_wasserstein),
            "(few samples)" if row.samples < _FEW_SAMPLES else "",
        ]
        cells.append([row.kpi, row.samples, *(figures if row.samples else ["not measured"])])
    header = ["KPI", "samples", "fit", "KS", "W", "paper KS", "paper W", ""]
    formats = ["", "", "", ".3f", ".3g", ".3f", ".3g"]
    table = tabulate(cells, header, "plain", floatfmt=formats, numalign="right")
    return f"{title}\n{textwrap.indent(table, '    ')}"


def _save(
    trace: "pd.DataFrame",
    fits: "pd.DataFrame",
    notes: dict[str, list[str]],
    folder: Path,
    overwrite: bool,
) -> None:
    from netsel.store.results import Result, new_manifest, save
    from netsel_analysis.report.text import write_csv
    from netsel_analysis.traces.figure import save_fit_figures

    save(Result(new_manifest("fit", traces=notes), {"fits": fits}), folder, overwrite)
    write_csv(fits, folder / "fits.csv")
    save_fit_figures(trace, folder / "fits.pdf")
