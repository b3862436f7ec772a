"""Measured traces and netsel's own flows, as one table of KPIs in netsel's units."""

import json
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from netsel_analysis.models.families import KPIS, Floats
from netsel_analysis.traces.columns import KpiColumn, kpi_column
from netsel_analysis.traces.csv_file import MAX_ROWS, CsvFile, column_key, tidy_text
from netsel_analysis.traces.csv_numbers import MISSING, CellError
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import THIN_TYPES

MAX_NETWORKS = 200

# Beyond these, a column's unit must be wrong.
_HIGHEST = {"throughput_mbps": 1e6, "delay_s": 3600.0, "loss_rate": 1.0}
_EXAMPLE = dict(zip(KPIS, ("throughput_kbps", "delay_ms", "loss_percent"), strict=True))
_ROUND_TRIP_EXAMPLE = {"delay_s": "rtt_ms", "loss_rate": "ping_loss_percent"}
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


class _Label(NamedTuple):
    """A column of text as its distinct values, and for each row an index into them."""

    values: list[str]
    codes: NDArray[np.intp]


def read_trace(
    path: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    missing: str | float | Iterable[str | float] = (),
) -> pd.DataFrame:
    """Read a CSV file, a Parquet file or a result folder.

    The table has `source`, `network`, `throughput_mbps`, one-way `delay_s` and `loss_rate`, NaN
    where not measured. `columns` renames the file's columns, as in `{"speed": "throughput_kbps"}`.
    `missing` gives the values that the file writes for "not measured", such as -1 or "timeout".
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
    notes = table.notes
    measured = _kpi_columns(table, names, notes)
    wanted = (*_LABELS, "state") if is_ucc else _LABELS
    label_positions = {
        key: i for i, name in enumerate(names) if (key := column_key(name)) in wanted
    }
    read = {*measured, *label_positions.values()}
    if unread := [name for i, name in enumerate(table.header) if name and i not in read]:
        notes.append(f"columns not read: {', '.join(unread)}")
    sentinels = list(map(str, [missing] if isinstance(missing, str | float | int) else missing))
    units = {position: column.factor for position, column in measured.items()}
    try:
        numbers, texts = table.read(units, list(label_positions.values()), sentinels)
    except InputError as error:
        if isinstance(cause := error.__cause__, CellError) and re.search(r"[^\d.,\s-]", cause.cell):
            raise InputError(f"{error}; {_missing_hint(cause.cell.strip())}") from None
        raise
    numbers = [
        _checked(table, position, measured[position], values, sentinels)
        for position, values in zip(measured, numbers, strict=True)
    ]
    labels = {}
    for key, cells in zip(label_positions, texts, strict=True):
        codes, values = pd.factorize(np.array(cells, dtype=object))
        labels[key] = _Label(list(map(tidy_text, values)), codes)
    series = _series(list(measured.values()), numbers)
    trace = _tidy(str(path), series, labels, notes)
    trace.attrs["notes"] = notes
    return trace


class _ParquetFile:
    """A Parquet file behind the interface of `CsvFile`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        try:
            metadata = pq.read_metadata(path)
            self.header: list[str] = metadata.schema.to_arrow_schema().names
        except (OSError, ValueError, pa.ArrowException) as error:
            raise self._unreadable(error) from None
        if metadata.num_rows > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows")

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"cannot read {self.path}: {' '.join(str(error).split())}")

    def read(
        self, numbers: Collection[int], texts: Sequence[int], missing: Collection[str]
    ) -> tuple[list[Floats], list[Sequence[str]]]:
        names = [self.header[position] for position in (*numbers, *texts)]
        try:
            with pq.ParquetFile(self.path) as file:
                stored = file.read(names).select(names).columns
            values = [column.cast(pa.float64()).to_numpy() for column in stored[: len(numbers)]]
            labels = [column.cast(pa.string()).fill_null("") for column in stored[len(numbers) :]]
            return values, [column.to_numpy() for column in labels]
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            raise self._unreadable(error) from None

    def place(self, row: int) -> str:
        return f"{self.path}, row {row}"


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
    """The KPI columns by position. One way wins over a round trip, "bit rate" over "bandwidth"."""
    chosen: dict[tuple[str, str], tuple[int, KpiColumn]] = {}
    found = [(i, column) for i, name in enumerate(names) if (column := kpi_column(name))]
    if any(c.kpi == "throughput_mbps" and c.is_readable and not c.loosely_named for _, c in found):
        found = [(position, column) for position, column in found if not column.loosely_named]
    for position, column in sorted(found, key=lambda item: item[1].round_trip):
        name = table.header[position]
        if not column.unit and not column.series:
            example = (_ROUND_TRIP_EXAMPLE if column.round_trip else _EXAMPLE)[column.kpi]
            raise InputError(
                f"{table.path}: column {name!r} names no unit; rename it, or pass for example "
                f"{_column_option(name, example)}"
            )
        if not column.is_readable:
            continue
        first, other = chosen.setdefault((column.series, column.kpi), (position, column))
        if first != position and other.round_trip == column.round_trip:
            raise InputError(
                f"{table.path}: columns {table.header[first]!r} and {name!r} hold the same KPI; "
                f"remove one, or pass {_column_option(name, 'ignore')}"
            )
    if not chosen:
        faults = [f"{table.path} has no column with a KPI and its unit, such as rtt_ms", *notes]
        raise InputError(
            f"{'; '.join(faults)}; its columns are: {', '.join(table.header)[:300]}. Say what one "
            f"holds, as in {_column_option(table.header[-1][:100], 'throughput_kbps')}"
        )
    for position, column in chosen.values():
        if column.round_trip:
            rule = "halved" if column.kpi == "delay_s" else "taken as two equal losses in a row"
            notes.append(f"column {table.header[position]!r} is a round trip: {rule}")
    return dict(chosen.values())


def _column_option(name: str, meaning: str) -> str:
    return f"--column {shlex.quote(f'{name}={meaning}')}"


def _missing_hint(cell: str) -> str:
    return f"if it means 'not measured', pass --missing={shlex.quote(tidy_text(cell)[:40])}"


def _checked(
    table: CsvFile | _ParquetFile,
    position: int,
    column: KpiColumn,
    values: Floats,
    sentinels: Sequence[str],
) -> Floats:
    """A column's values with NaN for each sentinel, or an error for the first out of range."""
    name, highest = table.header[position], _HIGHEST[column.kpi] / (column.scale or 1.0)
    numeric = pd.to_numeric([text.replace(",", ".") for text in sentinels], errors="coerce")
    values = np.where(np.isin(values, numeric), np.nan, values)
    if (wrong := (values < 0) | (values > highest)).any():
        value = f"{values[wrong.argmax()]:.15g}"
        raise InputError(
            f"{table.place(int(wrong.argmax()))}, column {name!r}: {value} is not from 0 to "
            f"{highest:g}; check the column's unit or, {_missing_hint(value)}"
        )
    if len(values) and np.isnan(values).all():
        table.notes.append(f"column {name!r} is empty")
    return values


def _series(columns: Sequence[KpiColumn], numbers: Sequence[Floats]) -> dict[str, Floats]:
    """For each series, its three KPIs as rows, in netsel's units and one way."""
    series: dict[str, Floats] = {}
    for column, values in zip(columns, numbers, strict=True):
        values = np.minimum(values * (column.scale or 1.0), _HIGHEST[column.kpi])
        if column.round_trip:
            values = values / 2 if column.kpi == "delay_s" else 1 - np.sqrt(1 - values)
        if column.series not in series:
            series[column.series] = np.full((len(KPIS), len(values)), np.nan)
        series[column.series][KPIS.index(column.kpi)] = values
    return series


def _rows_where(column: _Label, test: Callable[[str], bool]) -> NDArray[np.bool_]:
    return np.array([test(text.lower()) for text in column.values], dtype=bool)[column.codes]


def _rows_to_keep(
    source: str, n_rows: int, labels: Mapping[str, _Label], notes: list[str]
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


def _network_names(column: _Label, series: str) -> list[str]:
    """Each value's name. Values that differ only in case take the first spelling."""
    spelling: dict[str, str] = {}
    names = []
    for text in column.values:
        network = "unknown" if text.lower() in MISSING else spelling.setdefault(text.lower(), text)
        names.append(f"{network} {series}".strip())
    return names


def _tidy(
    source: str,
    series: Mapping[str, Floats],
    labels: Mapping[str, _Label],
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
