"""Read a user's own MOS curves from a CSV file."""

import math
from os import PathLike

import numpy as np

from netsel_agent.mos import COEFFICIENTS, MosRow, MosTable
from netsel_analysis.traces.csv_cells import MISSING, NumberColumn
from netsel_analysis.traces.csv_file import CsvFile, column_key
from netsel_bridge.errors import InputError
from netsel_bridge.traffic_types import TRAFFIC_TYPES

_MAX_TABLE_BYTES = 1_000_000


def read_mos_table(path: str | PathLike[str], rounded: bool = True) -> MosTable:
    """Read a CSV file with the columns `traffic_type`, the nine coefficients and `technology`."""
    fields = {column_key(field): field for field in MosRow.__struct_fields__}
    fields |= {"α": "alpha", "β": "beta", "γ": "gamma"}
    file = CsvFile(path, lambda name: column_key(name) in fields, _MAX_TABLE_BYTES)
    names = [fields.get(column_key(name), name) for name in file.header]
    for field in MosRow.__struct_fields__:
        if names.count(field) > 1:
            raise InputError(f"{file.path} has the column {field!r} twice")
        if field not in names and field not in ("technology", "max_mbps"):
            found = ", ".join(file.header)[:300]
            raise InputError(f"{file.path} has no column {field!r}; its columns are: {found}")
    numbers, texts = file.read(
        [NumberColumn(names.index(name)) for name in (*COEFFICIENTS, "max_mbps") if name in names],
        [names.index(name) for name in ("traffic_type", "technology") if name in names],
    )
    rows = []
    for row, coefficients in enumerate(np.transpose(numbers).tolist()):
        if "max_mbps" in names and math.isnan(coefficients[-1]):
            coefficients.pop()
        traffic_type, technology, *_ = *(text.values[text.codes[row]] for text in texts), ""
        try:
            rows.append(MosRow(_type_name(traffic_type), _technology(technology), *coefficients))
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
