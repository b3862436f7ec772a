"""Draw a result folder's report from its stored tables."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pandas as pd

from netsel.scenarios.traffic import with_curves
from netsel.store.folders import locked, writing_to
from netsel.store.results import load
from netsel_agent.mos import MosTable, default_table
from netsel_analysis.report.run_page import run_page
from netsel_analysis.report.study_page import study_page
from netsel_analysis.traces.reading import read_trace
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.record import convert
from netsel_ns3.scenario.traffic import Traffic


def read_traces(paths: Sequence[str | Path]) -> pd.DataFrame | None:
    """Read measured traces. Each is named by its file name alone, unless two share one."""
    if not paths:
        return None
    names = [Path(path).name for path in paths]
    traces = []
    for path, name in zip(paths, names, strict=True):
        trace = read_trace(path)
        if notes := trace.attrs["notes"]:
            warnings.warn(f"{path}: {'; '.join(notes)}", stacklevel=2)
        traces.append(trace.assign(source=name if names.count(name) == 1 else str(path)))
    return pd.concat(traces, ignore_index=True)


def write_report(folder: str | Path, traces: Sequence[str | Path] = ()) -> Path:
    """Write `report.html` and `report_files/` for a study, run or recording. Return the page.

    Nothing is simulated. The measured `traces` are drawn beside the simulated KPIs.
    """
    result = load(folder)
    measured = read_traces(traces)
    kind = result.manifest["kind"]
    if kind == "study":
        page = study_page(result.manifest, result.tables, measured)
    elif kind in ("run", "recording"):
        rows = result.manifest["scenario"].get("mos_table")
        table = msgspec.convert({"rows": rows}, MosTable) if rows else default_table()
        listed = result.manifest["scenario"].get("traffic_types", ())
        own_types = (convert(x, Traffic).filled() for x in listed if isinstance(x, dict))
        table = with_curves(table, own_types)
        thin_types = list(filter(table.is_thin, table.traffic_types))
        page = run_page(result.manifest, result.tables, thin_types, measured)
    else:
        raise InputError(f"{folder} holds a {kind!r} result; give a study, run or recording")
    with locked(folder), writing_to(Path(folder)):
        return page.write(Path(folder))
