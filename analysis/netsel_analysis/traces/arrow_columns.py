"""Columns read with Arrow, which is several times faster than Python on large files."""

from collections.abc import Sequence

import pyarrow as pa
from pyarrow import csv

from netsel_analysis.traces.csv_cells import MISSING, Columns, NumberColumn, TextColumn, tidy_text

_NULLS = sorted({spell(text) for text in MISSING for spell in (str, str.upper, str.title)})


def text_column(column: pa.ChunkedArray) -> TextColumn:
    """An Arrow column of any type as text."""
    encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    values = [tidy_text(text) for text in encoded.dictionary.to_pylist()]
    return TextColumn(values, encoded.indices.to_numpy())


def read_plain_rows(
    body: bytes,
    width: int,
    delimiter: str,
    decimal_mark: str,
    numbers: Sequence[NumberColumn],
    texts: Sequence[int],
) -> Columns | None:
    """Read lines of `width` cells. Give None if any line or cell needs closer attention."""
    types = {str(position): pa.string() for position in texts}
    types |= {str(column.position): pa.float64() for column in numbers}
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=[str(position) for position in range(width)]),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=_NULLS,
                decimal_point=decimal_mark,
            ),
        )
    except pa.ArrowException:
        return None
    if len(table) != body.strip(b"\r\n").count(b"\n") + 1:
        return None  # an open quotation mark may have swallowed rows
    values = [table[str(column.position)].to_numpy() for column in numbers]
    if not all(column.allows(value).all() for column, value in zip(numbers, values, strict=True)):
        return None
    labels = [text_column(table[str(position)]) for position in texts]
    if any('"' in text for column in labels for text in column.values):
        return None  # Arrow keeps quotation marks that follow a space
    return Columns(values, labels)
