"""Measured traces and netsel's own flows, as one table of KPIs in netsel's units."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netsel_analysis.models.families import KPIS, Floats
from netsel_analysis.traces.columns import KpiColumn, kpi_column
from netsel_analysis.traces.csv_file import CsvFile, column_key, tidy_text
from netsel_analysis.traces.csv_numbers import CellError
from netsel_analysis.traces.parquet_file import ParquetFile
from netsel_analysis.traces.rows import HIGHEST, Label, kpi_series, trace_table
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.traffic_types import THIN_TYPES

_EXAMPLE = dict(zip(KPIS, ("throughput_kbps", "delay_ms", "loss_percent"), strict=True))
_ROUND_TRIP_EXAMPLE = {"delay_s": "rtt_ms", "loss_rate": "ping_loss_percent"}
_LABELS = ("network", "technology", "traffictype", "available")
# G-NetTrack logs, as in the UCC data sets, name no units.
_UCC_SIGNATURE = {"dlbitrate", "networkmode", "state"}
_UCC_COLUMNS = {
    "dlbitrate": "throughput_kbps",
    "pingavg": "ping_ms",
    "pingloss": "ping_loss_percent",
    "networkmode": "network",
    "state": "state",
}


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
    if "network" in label_positions:
        label_positions.pop("technology", None)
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
        coded = cells.dictionary_encode()
        values = list(map(tidy_text, coded.dictionary.to_pylist()))
        labels[key] = Label(values, coded.indices.to_numpy())
    series = kpi_series(list(measured.values()), numbers)
    trace = trace_table(str(path), series, labels, notes, _thin_types(table.path))
    trace.attrs["notes"] = notes
    return trace


def _open(path: Path, renames: Mapping[str, str]) -> CsvFile | ParquetFile:
    if path.is_dir():
        if not (path / "flows.parquet").is_file():
            raise InputError(
                f"{path} has no flows.parquet; give the folder of a run or a recording, or files"
            )
        path = path / "flows.parquet"
    if path.suffix.lower() == ".parquet" and path.is_file():
        if _manifest_of(path).get("complete") is False:
            raise InputError(f"{path.parent} is incomplete: its run ended early")
        return ParquetFile(path)

    def is_known(name: str) -> bool:
        key = column_key(name)
        column = kpi_column(name)
        has_unit = column is not None and (column.scale is not None or not column.unit)
        return has_unit or key in renames or key in _LABELS or key in _UCC_COLUMNS

    return CsvFile(path, is_known)


def _manifest_of(table: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(table.with_name("manifest.json").read_bytes())
    except (OSError, ValueError):
        return {}  # the table stands alone
    return manifest if isinstance(manifest, dict) else {}


def _thin_types(table: Path) -> set[str]:
    """With those of a result's own types that are like a thin one."""
    scenario = _manifest_of(table).get("scenario")
    listed = scenario.get("traffic_types", ()) if isinstance(scenario, dict) else ()
    own = (x for x in listed if isinstance(x, dict) and x.get("like") in THIN_TYPES)
    return {*THIN_TYPES, *(x["name"].lower() for x in own)}


def _kpi_columns(
    table: CsvFile | ParquetFile, names: Sequence[str], notes: list[str]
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
                f"{table.path}: column {name!r} names no unit; if it holds {example}, rename it so"
                + _or_column(name, example)
            )
        if not column.is_readable:
            continue
        first, other = chosen.setdefault((column.series, column.kpi), (position, column))
        if first != position and other.round_trip == column.round_trip:
            raise InputError(
                f"{table.path}: columns {table.header[first]!r} and {name!r} hold the same KPI; "
                f"remove one{_or_column(name, 'ignore')}"
            )
    if not chosen:
        raise _no_kpi_error(table)
    for position, column in chosen.values():
        if column.loosely_named:
            notes.append(f"column {table.header[position]!r} is read as throughput")
        if column.round_trip:
            rule = "halved" if column.kpi == "delay_s" else "taken as two equal losses in a row"
            notes.append(f"column {table.header[position]!r} is a round trip: {rule}")
    return dict(chosen.values())


def _no_kpi_error(table: CsvFile | ParquetFile) -> InputError:
    name, meaning = table.header[-1][:100], "throughput_kbps"
    for other in table.header:
        if (column := kpi_column(other)) and column.scale:  # such as ul_bitrate_bps
            name, meaning = other, other.removeprefix(column.series).lstrip("_-. ")
    faults = [f"{table.path} has no column with a KPI and its unit, such as rtt_ms", *table.notes]
    return InputError(
        f"{'; '.join(faults)}; its columns are: {', '.join(table.header)[:300]}. If, say, {name!r} "
        f"holds {meaning}, name it so in the header{_or_column(name, meaning)}"
    )


def _or_column(name: str, meaning: str) -> str:
    """Follows advice to edit the file, which is the only way with `netsel study` and `report`."""
    return f" or, with `netsel fit`, pass --column {shlex.quote(f'{name}={meaning}')}"


def _missing_hint(cell: str) -> str:
    return (
        "if it means 'not measured', leave such cells empty or, with `netsel fit`, pass "
        f"--missing={shlex.quote(tidy_text(cell)[:40])}"
    )


def _checked(
    table: CsvFile | ParquetFile,
    position: int,
    column: KpiColumn,
    values: Floats,
    sentinels: Sequence[str],
) -> Floats:
    """A column's values with NaN for each sentinel, or an error for the first out of range."""
    name, highest = table.header[position], HIGHEST[column.kpi] / (column.scale or 1.0)
    numeric = pd.to_numeric([text.replace(",", ".") for text in sentinels], errors="coerce")
    values = np.where(np.isin(values, numeric), np.nan, values)
    if (wrong := (values < 0) | (values > highest)).any():
        value = f"{values[wrong.argmax()]:.15g}"
        raise InputError(
            f"{table.place(int(wrong.argmax()))}, column {name!r}: {value} is not from 0 to "
            f"{highest:g}; check the column's unit; {_missing_hint(value)}"
        )
    if len(values) and np.isnan(values).all():
        table.notes.append(f"column {name!r} is empty")
    return values
