"""From a file's columns to a trace's rows: units, networks, and the rows that are left out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netsel_analysis.models.families import KPIS, Floats
from netsel_analysis.traces.columns import KpiColumn
from netsel_analysis.traces.csv_numbers import MISSING
from netsel_bridge.errors import InputError

MAX_NETWORKS = 200
# Beyond these, a column's unit must be wrong.
HIGHEST = {"throughput_mbps": 1e6, "delay_s": 3600.0, "loss_rate": 1.0}

_UNAVAILABLE = ("false", "0", "0.0", "no", "n", "f")
_AVAILABLE = ("true", "1", "1.0", "yes", "y", "t")


class Label(NamedTuple):
    """A column of text as its distinct values, and for each row an index into them."""

    values: list[str]
    codes: NDArray[np.integer]


def kpi_series(columns: Sequence[KpiColumn], numbers: Sequence[Floats]) -> dict[str, Floats]:
    """For each series, its three KPIs as rows, in netsel's units and one way."""
    series: dict[str, Floats] = {}
    for column, values in zip(columns, numbers, strict=True):
        values = np.minimum(values * (column.scale or 1.0), HIGHEST[column.kpi])
        if column.round_trip:
            values = values / 2 if column.kpi == "delay_s" else 1 - np.sqrt(1 - values)
        if column.series not in series:
            series[column.series] = np.full((len(KPIS), len(values)), np.nan)
        series[column.series][KPIS.index(column.kpi)] = values
    return series


def _rows_where(column: Label, test: Callable[[str], bool]) -> NDArray[np.bool_]:
    return np.array([test(text.lower()) for text in column.values], dtype=bool)[column.codes]


def _rows_to_keep(
    source: str, n_rows: int, labels: Mapping[str, Label], notes: list[str]
) -> NDArray[np.bool_]:
    left_out = {}
    if available := labels.get("available"):
        for text in available.values:
            if text and text.lower() not in _AVAILABLE + _UNAVAILABLE:
                raise InputError(f"{source}: column 'available' has {text!r}, not true or false")
        left_out["with the network unavailable"] = _rows_where(available, _UNAVAILABLE.__contains__)
    if state := labels.get("state"):
        left_out["not downloading"] = _rows_where(state, lambda text: text not in ("d", ""))
    keep = np.ones(n_rows, dtype=bool)
    for reason, rows in left_out.items():
        keep &= ~rows
        if rows.any():
            notes.append(f"rows left out, {reason}: {rows.sum()}")
    return keep


def _network_names(column: Label, series: str) -> list[str]:
    """Each value's name. Values that differ only in case take the first spelling."""
    spelling: dict[str, str] = {}
    names = []
    for text in column.values:
        network = "unknown" if text.lower() in MISSING else spelling.setdefault(text.lower(), text)
        names.append(f"{network} {series}".strip())
    return names


def trace_table(
    source: str,
    series: Mapping[str, Floats],
    labels: Mapping[str, Label],
    notes: list[str],
    thin_types: Collection[str],
) -> pd.DataFrame:
    """A row for each measurement of each series, without the rows that `labels` rule out."""
    n_rows = next(iter(series.values())).shape[1]
    keep = _rows_to_keep(source, n_rows, labels, notes)
    thin = np.zeros(n_rows, dtype=bool)
    if traffic_type := labels.get("traffictype"):
        thin = keep & _rows_where(traffic_type, thin_types.__contains__)
    if thin.any():
        notes.append(f"throughputs left out, of thin traffic types: {thin.sum()}")
    network_key = "network" if "network" in labels else "technology"
    network = labels.get(network_key)
    n_networks = len(series) * (len(network.values) if network else 1)
    if n_networks > MAX_NETWORKS:
        raise InputError(
            f"{source} has {n_networks} networks and the limit is {MAX_NETWORKS}; to pool them, "
            f"remove the column or, with `netsel fit`, pass --column {network_key}=ignore"
        )
    parts = []
    for name, kpis in series.items():
        throughput, delay, loss = kpis
        throughput[thin] = np.nan
        delay[loss == 1] = np.nan  # some tools log 0 when nothing came back
        rows = keep & ~np.isnan(kpis).all(axis=0)
        part = pd.DataFrame(dict(zip(KPIS, kpis[:, rows], strict=True)))
        names = _network_names(network, name) if network else [name or "all"]
        codes = network.codes[rows] if network else np.zeros(len(part), dtype=np.intp)
        part.insert(0, "network", pd.Index(names).take(codes))
        parts.append(part)
    trace = pd.concat(parts, ignore_index=True)
    if trace.empty:
        raise InputError("; ".join([f"{source} has no measurements", *notes]))
    trace.insert(0, "source", pd.Index([source]).repeat(len(trace)))
    return trace
