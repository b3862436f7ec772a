"""Measured traces and netsel's own flows, as one table of KPIs in netsel's units."""

import json
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from netsel_analysis.models.families import KPIS
from netsel_analysis.traces.arrow_columns import text_column
from netsel_analysis.traces.columns import KpiColumn, kpi_column
from netsel_analysis.traces.csv_cells import MISSING, Columns, NumberColumn, TextColumn
from netsel_analysis.traces.csv_file import MAX_ROWS, CsvFile, column_key
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import THIN_TYPES

MAX_NETWORKS = 200

# Beyond these, a column's unit must be wrong.
_HIGHEST = {"throughput_mbps": 1e6, "delay_s": 3600.0, "loss_rate": 1.0}
_EXAMPLE = {"throughput_mbps": "throughput_kbps", "delay_s": "rtt_ms", "loss_rate": "loss_percent"}
_LABELS = ("network", "technology", "traffictype", "available")
_UNAVAILABLE = ("false", "0", "0.0", "no", "n", "f")
_AVAILABLE = ("true", "1", "1.0", "yes", "y", "t")
# G-NetTrack logs, as in the UCC data sets, name no units.
_UCC_SIGNATURE = {"dlbitrate", "networkmode", "state"}
_UCC_COLUMNS = {
    "dlbitrate": "throughput_kbps",
    "pingavg": "ping_ms",
    "pingloss": "ping_loss_percent",
    "networkmode": "network",
    "state": "state",
}


def read_trace(path: str | PathLike[str], columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read a CSV file, a Parquet file or a result folder.

    The table has `source`, `network`, `throughput_mbps`, one-way `delay_s` and `loss_rate`, NaN
    where not measured. `columns` renames the file's columns, as in `{"speed": "throughput_kbps"}`.
    `attrs["notes"]` says what was read, converted and left out.
    """
    renames = {column_key(old): new for old, new in (columns or {}).items()}
    table = _open(Path(path), renames)
    keys = [column_key(name) for name in table.header]
    for old in columns or {}:
        if column_key(old) not in keys:
            raise unknown_name(f"column of {path}", old, table.header)
    is_ucc = set(keys) >= _UCC_SIGNATURE
    names = [
        renames.get(key, _UCC_COLUMNS.get(key, "") if is_ucc else name)
        for key, name in zip(keys, table.header, strict=True)
    ]
    notes: list[str] = []
    measured = _kpi_columns(table, names, notes)
    wanted = (*_LABELS, "state") if is_ucc else _LABELS
    label_positions = {
        key: i for i, name in enumerate(names) if (key := column_key(name)) in wanted
    }
    numbers, texts = table.read(
        [_number_column(position, column) for position, column in measured.items()],
        list(label_positions.values()),
    )
    if isinstance(table, CsvFile) and table.summary_rows:
        notes.append(f"rows left out, as totals or averages: {len(table.summary_rows)}")
    for position, values in zip(measured, numbers, strict=True):
        if len(values) and np.isnan(values).all():
            notes.append(f"column {table.header[position]!r} is empty")
    labels = dict(zip(label_positions, texts, strict=True))
    series = _series(list(measured.values()), numbers)
    trace = _tidy(str(path), series, labels, notes)
    trace.attrs["notes"] = notes
    return trace


class _ParquetFile:
    """A Parquet file behind the interface of `CsvFile`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            metadata = pq.read_metadata(path)
            self.header: list[str] = metadata.schema.to_arrow_schema().names
        except (OSError, ValueError, pa.ArrowException) as error:
            raise self._unreadable(error) from None
        if metadata.num_rows > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows")

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"cannot read {self.path}: {' '.join(str(error).split())}")

    def read(self, numbers: Sequence[NumberColumn], texts: Sequence[int]) -> Columns:
        names = [self.header[i] for i in (*(column.position for column in numbers), *texts)]
        try:
            with pq.ParquetFile(self.path) as file:
                stored = file.read(names).select(names).columns
            values = [column.cast(pa.float64()).to_numpy() for column in stored[: len(numbers)]]
            found = [text_column(column) for column in stored[len(numbers) :]]
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            raise self._unreadable(error) from None
        for column, name, value in zip(numbers, names, values, strict=False):
            if not (allowed := column.allows(value)).all():
                raise InputError(
                    f"{self.path}, row {allowed.argmin()}, column {name!r}: "
                    f"{value[allowed.argmin()]:g} is not from 0 to {column.highest:g}"
                )
        return Columns(values, found)


def _open(path: Path, renames: Mapping[str, str]) -> CsvFile | _ParquetFile:
    if path.is_dir():
        if not (path / "flows.parquet").is_file():
            raise InputError(
                f"{path} has no flows.parquet; give the folder of a run or a recording, or files"
            )
        path = path / "flows.parquet"
    if path.suffix.lower() == ".parquet" and path.is_file():
        _refuse_incomplete(path)
        return _ParquetFile(path)

    def is_known(name: str) -> bool:
        key = column_key(name)
        column = kpi_column(name)
        has_unit = column is not None and (column.scale is not None or not column.unit)
        return has_unit or key in renames or key in _LABELS or key in _UCC_COLUMNS

    return CsvFile(path, is_known)


def _refuse_incomplete(table: Path) -> None:
    try:
        manifest = json.loads(table.with_name("manifest.json").read_bytes())
    except (OSError, ValueError):
        return  # the table stands alone
    if isinstance(manifest, dict) and manifest.get("complete") is False:
        raise InputError(f"{table.parent} is incomplete: its run ended early")


def _kpi_columns(
    table: CsvFile | _ParquetFile, names: Sequence[str], notes: list[str]
) -> dict[int, KpiColumn]:
    """The KPI columns by position. A one-way measurement wins over a round trip."""
    chosen: dict[tuple[str, str], tuple[int, KpiColumn]] = {}
    found = [(i, column) for i, name in enumerate(names) if (column := kpi_column(name))]
    for position, column in sorted(found, key=lambda item: item[1].round_trip):
        name = table.header[position]
        other_position, other = chosen.get((column.series, column.kpi), (position, None))
        if not column.unit and not column.series:
            raise InputError(
                f"{table.path}: column {name!r} names no unit; rename it, or pass for example "
                f"--column {name}={_EXAMPLE[column.kpi]}"
            )
        if column.scale is None:
            notes.append(f"column {name!r} is not read: it has no unit that netsel knows")
        elif other is None:
            chosen[column.series, column.kpi] = (position, column)
        elif other.round_trip == column.round_trip:
            raise InputError(
                f"{table.path}: columns {table.header[other_position]!r} and {name!r} hold the "
                "same KPI; remove one, or pass --column NAME=ignore"
            )
    if not chosen:
        raise InputError(
            f"{table.path} has no column with a KPI and its unit, such as throughput_mbps, "
            f"rtt_ms or loss_percent; its columns are: {', '.join(table.header)[:300]}"
        )
    for position, column in chosen.values():
        if column.round_trip:
            rule = "halved" if column.kpi == "delay_s" else "taken as two equal losses in a row"
            notes.append(f"column {table.header[position]!r} is a round trip: {rule}")
    return dict(chosen.values())


def _number_column(position: int, column: KpiColumn) -> NumberColumn:
    scale = column.scale or 1.0
    one_percent = 0.01 / scale if column.kpi == "loss_rate" else None
    return NumberColumn(position, 0.0, _HIGHEST[column.kpi] / scale, one_percent)


def _series(
    columns: Sequence[KpiColumn], numbers: Sequence[NDArray[np.float64]]
) -> dict[str, NDArray[np.float64]]:
    """For each series, its three KPIs as rows, in netsel's units and one way."""
    series: dict[str, NDArray[np.float64]] = {}
    for column, values in zip(columns, numbers, strict=True):
        values = np.minimum(values * (column.scale or 1.0), _HIGHEST[column.kpi])
        if column.round_trip:
            values = values / 2 if column.kpi == "delay_s" else 1 - np.sqrt(1 - values)
        if column.series not in series:
            series[column.series] = np.full((len(KPIS), len(values)), np.nan)
        series[column.series][KPIS.index(column.kpi)] = values
    return series


def _rows_where(column: TextColumn, test: Callable[[str], bool]) -> NDArray[np.bool_]:
    return np.array([test(text.lower()) for text in column.values], dtype=bool)[column.codes]


def _rows_to_keep(
    source: str, n_rows: int, labels: Mapping[str, TextColumn], notes: list[str]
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


def _network_names(column: TextColumn, series: str) -> list[str]:
    """Each value's name. Values that differ only in case take the first spelling."""
    spelling: dict[str, str] = {}
    names = []
    for text in column.values:
        network = "unknown" if text.lower() in MISSING else spelling.setdefault(text.lower(), text)
        names.append(f"{network} {series}".strip())
    return names


def _tidy(
    source: str,
    series: Mapping[str, NDArray[np.float64]],
    labels: Mapping[str, TextColumn],
    notes: list[str],
) -> pd.DataFrame:
    n_rows = next(iter(series.values())).shape[1]
    keep = _rows_to_keep(source, n_rows, labels, notes)
    thin = np.zeros(n_rows, dtype=bool)
    if traffic_type := labels.get("traffictype"):
        thin = keep & _rows_where(traffic_type, THIN_TYPES.__contains__)
    if thin.any():
        notes.append(f"throughputs left out, of thin traffic types: {thin.sum()}")
    network = labels.get("network") or labels.get("technology")
    n_networks = len(series) * (len(network.values) if network else 1)
    if n_networks > MAX_NETWORKS:
        raise InputError(
            f"{source} has {n_networks} networks and the limit is {MAX_NETWORKS}; "
            "to pool them, pass --column network=ignore"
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
