"""Read a user's own MOS curves from a CSV file."""

import math
import re
import warnings
from os import PathLike
from pathlib import Path

import numpy as np

from netsel_agent.mos import COEFFICIENTS, MosRow, MosTable
from netsel_analysis.traces.csv_file import CsvFile, column_key, tidy_text
from netsel_analysis.traces.csv_numbers import MISSING
from netsel_bridge.errors import InputError
from netsel_bridge.traffic_types import TRAFFIC_TYPES

_MAX_TABLE_BYTES = 1_000_000


def read_mos_table(path: str | PathLike[str], rounded: bool = True) -> MosTable:
    """Read a CSV file with the columns `traffic_type`, the nine coefficients and `technology`."""
    fields = {column_key(field): field for field in MosRow.__struct_fields__}
    fields |= {"α": "alpha", "β": "beta", "γ": "gamma"}
    file = CsvFile(Path(path), lambda name: column_key(name) in fields, _MAX_TABLE_BYTES)
    names = [fields.get(column_key(name), name) for name in file.header]
    for field in MosRow.__struct_fields__:
        if names.count(field) > 1:
            raise InputError(f"{file.path} has the column {field!r} twice")
        if field not in names and field not in ("technology", "max_mbps"):
            found = ", ".join(file.header)[:300]
            raise InputError(f"{file.path} has no column {field!r}; its columns are: {found}")
    wanted = [names.index(name) for name in (*COEFFICIENTS, "max_mbps") if name in names]
    others = [position for position, name in enumerate(names) if name and position not in wanted]
    numbers, cells = file.read(dict.fromkeys(wanted, lambda unit: None), others)
    texts = {
        names[i]: list(map(tidy_text, text.to_pylist()))
        for i, text in zip(others, cells, strict=True)
    }
    for name, text in texts.items():
        if name not in fields.values() and any(re.fullmatch(r"-?\d[\d.,]*", cell) for cell in text):
            warnings.warn(f"{file.path}: column {name!r} is not read", stacklevel=2)
    rows = []
    for row, coefficients in enumerate(np.transpose(numbers).tolist()):
        if "max_mbps" in names and math.isnan(coefficients[-1]):
            coefficients.pop()
        traffic_type = _type_name(texts["traffic_type"][row])
        technology = _technology(texts["technology"][row]) if "technology" in texts else ""
        try:
            rows.append(MosRow(traffic_type, technology, *coefficients))
        except InputError as error:
            raise InputError(f"{file.place(row)}: {error}") from None
    try:
        return MosTable(tuple(rows), rounded)
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None


def _type_name(text: str) -> str:
    """netsel's spelling of a built-in type, such as `live-video` for `Live Video`."""
    return next((name for name in TRAFFIC_TYPES if column_key(name) == column_key(text)), text)


def _technology(text: str) -> str:
    if text.lower() in MISSING or text.lower() in ("any", "all", "*"):
        return ""
    return "wifi" if column_key(text) == "wifi" else text.lower()
