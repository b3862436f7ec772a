"""Read columns from a user's CSV file: measured traces and MOS tables alike."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from netsel_analysis.traces.csv_header import (
    DELIMITERS,
    HEADER_ROWS,
    NUMBER,
    filled_width,
    find_header,
)
from netsel_analysis.traces.csv_numbers import JOIN, MISSING, CellError, Notation, decimal_marks
from netsel_bridge.errors import InputError

MAX_BYTES = 256_000_000
MAX_ROWS = 5_000_000

# Tried in turn, after any byte-order mark. The last takes any bytes, so nothing is ever guessed.
_ENCODINGS = ("utf-8", "cp1252", "latin-1")
_BATCH_ROWS = 200
# A spreadsheet's summary of the rows above it.
_SUMMARY = re.compile(
    r"(grand total|subtotal|totals?|sum|mean|average|avg|median|(min|max)(imum)?|std?[. ]*dev):?",
    re.IGNORECASE,
)


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def tidy_text(text: str) -> str:
    """Text without outer or repeated spaces, and with one spelling of each accent."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


class CsvFile:
    """A table whose header is the early row with the most names that `is_known` accepts.

    A column without a name is named by its position, from 1. `notes` says what was passed over.
    """

    def __init__(
        self, path: Path, is_known: Callable[[str], bool], max_bytes: int = MAX_BYTES
    ) -> None:
        from bs4 import UnicodeDammit  # slow to import, and most scenarios read no file

        self.path = path
        self.notes: list[str] = []
        if path.is_dir() or not path.exists():
            raise InputError(f"{path}: no such file")
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
        # The line's end keeps the decoder from logging an empty file as a failure.
        text = UnicodeDammit(content or b"\n", user_encodings=_ENCODINGS).unicode_markup or ""
        if JOIN in text:
            raise InputError(f"{path} is not plain text; save it as CSV UTF-8")
        self._utf8 = text.replace("\ufeff", "").encode()  # joined files keep their byte-order marks
        heads = {delimiter: self._head(delimiter) for delimiter in DELIMITERS}
        if not (header := find_header(heads, is_known)):
            raise InputError(f"{path} is empty")
        self._delimiter, self._rows_above = header.delimiter, header.row + 1
        self._names = list(map(tidy_text, header.cells))
        if header.is_data:
            self._rows_above = header.row
            self._names = [str(position + 1) for position in range(len(header.cells))]
            self.notes.append(
                f"no header: the data start in row {header.row + 1}, and the columns are named by "
                "position"
            )
        below = heads[self._delimiter][self._rows_above :]
        self._sample = [row for row in below if any(row) and self._fits(row)]
        self._hash_is_name = all(re.match(r"#\S", row[0]) for row in self._sample)  # runs #1, #2
        self._lines_left_out: set[int] = set()
        self.header = [
            name or (str(i + 1) if any("".join(row[i : i + 1]) for row in self._sample) else "")
            for i, name in enumerate(self._names)
        ]

    def _reader(self, delimiter: str) -> Any:
        lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(self._utf8), "utf-8")
        if delimiter == " ":  # spaces at the end of a line are no cell
            lines = (line.rstrip(" \n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def _head(self, delimiter: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # `_batches` reports it, if this is the file's delimiter
            rows += islice(self._reader(delimiter), 2 * HEADER_ROWS)
        return rows

    def read(
        self,
        numbers: Mapping[int, Callable[[str], float | None]],
        texts: Sequence[int],
        missing: Collection[str] = (),
    ) -> tuple[list[NDArray[np.float64]], list[pa.Array]]:
        """Columns of numbers and of text, by position. See `Notation.factor` for `numbers`."""
        columns: dict[int, list[str]] = {position: [] for position in (*numbers, *texts)}
        count = 0
        for _, cells in self._batches():
            if (count := count + len(cells[0])) > MAX_ROWS:
                raise InputError(f"{self.path} has more than the limit of {MAX_ROWS:,} rows")
            for position, column in columns.items():
                column.append(JOIN.join(cells[position]))
        if self._lines_left_out:
            self.notes.append(f"rows left out, as comments or totals: {len(self._lines_left_out)}")
        marks = self._marks([batch for position in numbers for batch in columns[position]])
        missing = MISSING | {text.strip().lower() for text in missing}
        return (
            [self._numbers(i, columns[i], Notation(*marks, missing, numbers[i])) for i in numbers],
            [_split(columns[i]) for i in texts],
        )

    def place(self, row: int) -> str:
        """The file and line of a row that `read` returned, for an error message."""
        lines = chain.from_iterable(lines for lines, _ in self._batches())
        return f"{self.path}, line {next(islice(lines, row, None))}"

    def _marks(self, batches: list[str]) -> tuple[str, str]:
        """The decimal mark and the separator of thousands, or "" where the file is unclear."""
        if self._delimiter != ",":  # a latitude in another column shows the mark, but not 802.11n
            batches = [*batches, *filter(NUMBER.fullmatch, chain.from_iterable(self._sample))]
        shown = decimal_marks(JOIN.join(batches))
        if len(shown) == 1:
            return shown, ".,".replace(shown, "")
        return "" if shown or self._delimiter == ";" else ".", ""

    def _numbers(self, position: int, batches: list[str], notation: Notation) -> NDArray[Any]:
        cells = _split(batches)
        try:
            return notation.parse(cells)
        except CellError as error:
            place = self.place(cells.index(error.cell).as_py())
            raise InputError(f"{place}, column {self.header[position]!r}: {error}") from error

    def _batches(self) -> Iterator[tuple[Sequence[int], list[Sequence[str]]]]:
        """The data, some rows at a time: the line of each row, and the cells of each column."""
        reader, width = self._reader(self._delimiter), len(self._names)
        # Most batches are all data, and the rows' lengths and first cells are enough to tell.
        doubtful_start = re.compile(
            rf"\0\s*(#|({_SUMMARY.pattern}|{re.escape(self._names[0])}|)\s*\0)", re.IGNORECASE
        )
        for _ in islice(reader, self._rows_above):
            pass
        while True:
            first_line = reader.line_num + 1
            try:
                rows = list(islice(reader, _BATCH_ROWS))
            except csv.Error as error:
                raise self._fault(reader.line_num, f"{error}; is a quotation mark open?") from None
            if not rows:
                return
            lines, cells = range(first_line, reader.line_num + 1), list(zip(*rows, strict=False))
            if (
                len(lines) == len(rows)
                and set(map(len, rows)) == {width}
                and not doubtful_start.search(JOIN.join(["", *set(cells[0]), ""]))
                and not (width == 1 and " " in "".join(cells[0]))
            ):
                yield lines, list(cells)
            elif data := dict(self._data_rows(rows, first_line)):
                yield list(data), list(zip(*data.values(), strict=False))

    def _data_rows(self, rows: list[list[str]], line: int) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold data, each with the line where it starts."""
        for row in rows:
            if any("\n" in cell and self._delimiter in cell for cell in row):
                raise self._fault(line, "a quotation mark is not closed")
            if self._holds_data(row, line):
                self._check_length(row, line)
                yield line, row + [""] * (len(self._names) - len(row))
            line += 1 + "".join(row).count("\n")

    def _holds_data(self, row: list[str], line: int) -> bool:
        """False for an empty row, a comment, a summary such as "Total" or the header again."""
        first = next(filter(None, map(str.strip, row)), "")
        if not first or (first in self._names and list(map(tidy_text, row)) == self._names):
            return False
        is_comment = row[0].lstrip().startswith("#") and first.lower() not in MISSING
        if is_comment and (filled_width(row) == 1 or not self._fits(row)):
            return False
        if (is_comment and not self._hash_is_name) or _SUMMARY.fullmatch(first):
            self._lines_left_out.add(line)  # it could pass for data, so the user is told
            return False
        return True

    def _fits(self, row: list[str]) -> bool:
        return filled_width(self._names) <= len(row) and filled_width(row) <= len(self._names)

    def _check_length(self, row: list[str], line: int) -> None:
        width, start = len(self._names), repr(row[0][:40])
        if not self._fits(row):
            raise self._fault(
                line,
                f"{len(row)} cells where the header has {width}, in the row that starts {start}",
            )
        if width == 1 and re.search(r"\S +[\d+-]", row[0]):
            raise self._fault(line, f"the header names one column, but {start} may be several")

    def _fault(self, line: int, text: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {text}")


def _split(batches: list[str]) -> pa.Array:
    return pc.split_pattern(pa.array(batches, pa.string()), JOIN).flatten()
