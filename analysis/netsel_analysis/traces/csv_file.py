"""Read named columns from a user's CSV file: coefficient tables and measured traces alike."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from netsel_analysis.traces.csv_cells import (
    Columns,
    NumberColumn,
    TextColumn,
    evident_decimal_mark,
    parse_numbers,
    tidy_text,
)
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
            raise InputError(f"{self.path} has NUL characters; save it as CSV UTF-8")
        self._find_header(head, is_known)
        self._decimal_mark: str | None = "."
        if self._delimiter != ",":
            cells = re.split(f'[{self._delimiter}\r\n" ]', head)
            default = None if self._delimiter == ";" else "."
            self._decimal_mark = evident_decimal_mark(cells) or default
        self._named_width = max(i for i, name in enumerate(self.header) if name) + 1
        self.summary_rows: set[tuple[str, ...]] = set()

    def _find_header(self, head: str, is_known: Callable[[str], bool]) -> None:
        best = (-1, 0)
        for delimiter in _DELIMITERS:
            reader = _reader(io.StringIO(head, newline=""), delimiter)
            for row in itertools.islice(reader, _HEAD_ROWS):
                cells = list(map(tidy_text, row))
                known = sum(map(is_known, cells))
                rank = (known, sum(map(bool, cells)) if known or len(cells) > 1 else 0)
                if any(cells) and rank > best:
                    best, self.header = rank, cells
                    self._delimiter, self._header_lines = delimiter, reader.line_num
        if best[0] < 0:
            raise InputError(f"{self.path} is empty")

    def read(self, numbers: Sequence[NumberColumn], texts: Sequence[int]) -> Columns:
        """Read columns by position.

        Empty rows, comments and repeated headers are passed over. So are rows such as "Total",
        which go into `summary_rows`.
        """
        worth_trying = len(self._content) >= _ARROW_FROM_BYTES
        if worth_trying and (columns := self._read_with_arrow(numbers, texts)):
            return columns
        positions = [*(column.position for column in numbers), *texts]
        cells: list[list[str]] = [[] for _ in positions]
        distinct: dict[str, str] = {}
        for count, (_, row) in enumerate(self._rows()):
            if count == MAX_ROWS:
                raise self._too_many_rows()
            for column, position in zip(cells, positions, strict=True):
                cell = row[position].strip()
                column.append(distinct.setdefault(cell, cell))

        def place(column: NumberColumn, row: int) -> str:
            return f"{self.place(row)}, column {self.header[column.position]!r}"

        return Columns(
            parse_numbers(numbers, cells[: len(numbers)], place, self._decimal_mark),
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
        last_line = self._header_lines
        try:
            for row in reader:
                line, last_line = last_line + 1, self._header_lines + reader.line_num
                if self._holds_no_data(row):
                    continue
                if len(row) < self._named_width or "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.path}, line {line}: {len(row)} cells where the header has "
                        f"{width}, in the row that starts {row[0][:40]!r}"
                    )
                if last_line > line and any(self._delimiter in c for c in row if "\n" in c):
                    raise InputError(f"{self.path}, line {line}: a quotation mark is not closed")
                yield line, row
        except csv.Error as error:
            raise InputError(f"{self.path}, line {last_line + 1}: {error}") from None

    def _holds_no_data(self, row: list[str]) -> bool:
        first = row[0].strip() if row else ""
        if first.lower() in _SUMMARY_WORDS:
            self.summary_rows.add(tuple(row))
            return True
        if not first or first.startswith("#"):
            is_short_comment = bool(first) and len(row) < self._named_width
            if is_short_comment or not "".join(row[1:]).strip():
                return True
        return first == self.header[0] and list(map(tidy_text, row)) == self.header

    def _read_with_arrow(
        self, numbers: Sequence[NumberColumn], texts: Sequence[int]
    ) -> Columns | None:
        """The same columns as `read` gives, or None for a file that needs reading row by row."""
        if self._decimal_mark is None or re.search(rb"\r(?!\n)", self._content):
            return None
        from netsel_analysis.traces.arrow_columns import read_plain_rows

        def drop_if_no_data(line: re.Match[bytes]) -> bytes:
            row: list[str] = next(_reader(iter([line[1].decode()]), self._delimiter), [])
            return b"" if self._holds_no_data(row) else line[0]

        # Lines that are blank, or that start as a comment, the header or a summary does.
        starts = "|".join(map(re.escape, ("#", self.header[0] or "#", *_SUMMARY_WORDS)))
        suspect = rf'(?i)\n([ \t",;|]*(?:(?:{starts}).*|\r?(?=\n|\Z)))'
        after_header = self._content.split(b"\n", self._header_lines)[self._header_lines :]
        try:
            body = re.sub(suspect.encode(), drop_if_no_data, b"\n".join([b"", *after_header]))
        except csv.Error:
            return None
        if body.count(b"\n") > MAX_ROWS:
            raise self._too_many_rows()
        width = len(self.header)
        return read_plain_rows(body, width, self._delimiter, self._decimal_mark, numbers, texts)

    def _too_many_rows(self) -> InputError:
        return InputError(f"{self.path} has more than the limit of {MAX_ROWS:,} rows")


def _reader(lines: Iterator[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _text_column(cells: Sequence[str]) -> TextColumn:
    index: dict[str, int] = {}
    codes = [index.setdefault(cell, len(index)) for cell in cells]
    return TextColumn(list(map(tidy_text, index)), np.array(codes, dtype=np.intp))
