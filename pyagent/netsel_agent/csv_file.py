"""Read named columns from a user's CSV file: coefficient tables and measured traces alike."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netsel_agent.csv_numbers import NumberColumn, parse_numbers
from netsel_bridge.errors import InputError

MAX_BYTES = 256_000_000
MAX_ROWS = 5_000_000

_DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 100_000
_HEAD_ROWS = 100
# A spreadsheet's summary of the rows above it.
_SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average")
# Below this size, importing Arrow takes longer than it saves.
_ARROW_FROM_BYTES = 200_000


class TextColumn(NamedTuple):
    """A column of text as its distinct values, and for each row an index into them."""

    values: list[str]
    codes: NDArray[np.intp]


class Columns(NamedTuple):
    """The columns asked for, in the order asked."""

    numbers: list[NDArray[np.float64]]
    texts: list[TextColumn]


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


class CsvFile:
    """A UTF-8 table whose header is the early row with the most names that `is_known` accepts."""

    def __init__(
        self, path: str | PathLike[str], is_known: Callable[[str], bool], max_bytes: int = MAX_BYTES
    ) -> None:
        self.path = Path(path)
        if self.path.is_dir() or not self.path.exists():
            raise InputError(f"{self.path}: no such file")
        with self.path.open("rb") as file:
            self._content = file.read(max_bytes + 1)
        if len(self._content) > max_bytes:
            raise InputError(f"{self.path} is larger than the limit of {max_bytes / 1e6:g} MB")
        try:
            head = self._content.decode("utf-8-sig")[:_HEAD_CHARACTERS]
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text; save it as CSV UTF-8") from None
        if "\0" in head:
            raise InputError(f"{self.path} is not UTF-8 text; save it as CSV UTF-8")
        self._find_header(head, is_known)

    def _find_header(self, head: str, is_known: Callable[[str], bool]) -> None:
        best = (-1, 0)
        for delimiter in _DELIMITERS:
            reader = _reader(io.StringIO(head, newline=""), delimiter)
            for row in itertools.islice(reader, _HEAD_ROWS):
                cells = [" ".join(cell.split()) for cell in row]
                known = sum(map(is_known, cells))
                rank = (known, sum(map(bool, cells)) if known or len(cells) > 1 else 0)
                if any(cells) and rank > best:
                    best, self.header = rank, cells
                    self._delimiter, self._header_lines = delimiter, reader.line_num
        if best[0] < 0:
            raise InputError(f"{self.path} is empty")

    def read(self, numbers: Sequence[NumberColumn], texts: Sequence[int]) -> Columns:
        """Read columns by position. Empty rows, comments and repeated headers are passed over."""
        if len(self._content) >= _ARROW_FROM_BYTES and (
            columns := self._read_if_plain(numbers, texts)
        ):
            return columns
        positions = [*(column.position for column in numbers), *texts]
        cells: list[list[str]] = [[] for _ in positions]
        distinct: dict[str, str] = {}
        for count, (_, row) in enumerate(self._rows()):
            if count == MAX_ROWS:
                raise InputError(f"{self.path} has more than the limit of {MAX_ROWS:,} rows")
            for column, position in zip(cells, positions, strict=True):
                cell = row[position].strip()
                column.append(distinct.setdefault(cell, cell))

        def place(column: NumberColumn, row: int) -> str:
            return f"{self.place(row)}, column {self.header[column.position]!r}"

        return Columns(
            parse_numbers(numbers, cells[: len(numbers)], place),
            [_text_column(column) for column in cells[len(numbers) :]],
        )

    def place(self, row: int) -> str:
        """The file and line of a row that `read` returned, for an error message."""
        line, _ = next(itertools.islice(self._rows(), row, None))
        return f"{self.path}, line {line}"

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = io.TextIOWrapper(io.BytesIO(self._content), "utf-8-sig", newline="")
        reader = _reader(itertools.islice(lines, self._header_lines, None), self._delimiter)
        width = len(self.header)
        named = max(position for position, name in enumerate(self.header) if name) + 1
        last_line = self._header_lines
        try:
            for row in reader:
                line, last_line = last_line + 1, self._header_lines + reader.line_num
                first = row[0].strip() if row else ""
                if not first and not "".join(row).strip():
                    continue
                if first.lower() in _SUMMARY_WORDS or self._is_header(first, row):
                    continue
                if first.startswith("#") and (len(row) < named or not "".join(row[1:]).strip()):
                    continue
                if len(row) < named or "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.path}, line {line}: {len(row)} cells where the header has "
                        f"{width}, in the row that starts {first[:40]!r}"
                    )
                if last_line > line and any(self._delimiter in c for c in row if "\n" in c):
                    raise InputError(f"{self.path}, line {line}: a quotation mark is not closed")
                yield line, row
        except csv.Error as error:
            raise InputError(f"{self.path}, line {last_line + 1}: {error}") from None

    def _is_header(self, first: str, row: list[str]) -> bool:
        return first == self.header[0] and [cell.strip() for cell in row] == self.header

    def _read_if_plain(
        self, numbers: Sequence[NumberColumn], texts: Sequence[int]
    ) -> Columns | None:
        """Read at Arrow's speed, or give None for a file that needs any of `read`'s care."""
        import pyarrow as pa
        import pyarrow.compute as pc
        from pyarrow import csv as arrow_csv

        types = {str(position): pa.string() for position in (0, *texts)}
        types |= {str(column.position): pa.float64() for column in numbers}
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(self._content),
                arrow_csv.ReadOptions(
                    skip_rows=self._header_lines,
                    column_names=[str(position) for position in range(len(self.header))],
                ),
                arrow_csv.ParseOptions(delimiter=self._delimiter),
                arrow_csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=["", "-", "NA"]
                ),
            )
        except pa.ArrowException:
            return None
        if not self._content.count(b"\n") - self._header_lines <= len(table) <= MAX_ROWS:
            return None  # an open quotation mark may have swallowed rows
        if types["0"] == pa.string():
            first = pc.utf8_lower(pc.utf8_trim_whitespace(table["0"]))
            if pc.any(pc.is_in(first, pa.array(_SUMMARY_WORDS))).as_py():
                return None
        values = [table[str(column.position)].to_numpy() for column in numbers]
        if not all(c.allows(v).all() for c, v in zip(numbers, values, strict=True)):
            return None
        encoded = [table[str(position)].combine_chunks().dictionary_encode() for position in texts]
        text_columns = [
            TextColumn([text.strip() for text in e.dictionary.to_pylist()], e.indices.to_numpy())
            for e in encoded
        ]
        if any('"' in text for column in text_columns for text in column.values):
            return None  # Arrow keeps quotation marks that follow a space
        return Columns(values, text_columns)


def _reader(lines: Iterator[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _text_column(cells: Sequence[str]) -> TextColumn:
    index: dict[str, int] = {}
    codes = [index.setdefault(cell, len(index)) for cell in cells]
    return TextColumn(list(index), np.array(codes, dtype=np.intp))
