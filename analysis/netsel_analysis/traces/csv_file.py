"""Read columns from a user's CSV file: measured traces and MOS tables alike."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netsel_analysis.traces.csv_numbers import JOIN, MISSING, CellError, Notation, decimal_marks
from netsel_bridge.errors import InputError

MAX_BYTES = 256_000_000
MAX_ROWS = 5_000_000

# Tried in turn, after any byte-order mark. The last takes any bytes, so nothing is ever guessed.
_ENCODINGS = ("utf-8", "cp1252", "latin-1")
_PUNCTUATION = ",;\t|"
_HEAD_ROWS = 100
_BATCH_ROWS = 200
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?\s*", re.IGNORECASE)
# A spreadsheet's summary of the rows above it.
_SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "mean", "average")


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def tidy_text(text: str) -> str:
    """Text without outer or repeated spaces, and with one spelling of each accent."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


class CsvFile:
    """A table whose header is the early row with the most names that `is_known` accepts.

    Without a header, the columns are named 1, 2 and so on. `notes` says what was passed over.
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
        self._utf8 = text.encode()
        candidates = [row for mark in _PUNCTUATION + " " for row in self._ranked(mark, is_known)]
        if not candidates:
            raise InputError(f"{path} is empty")
        rank, self._delimiter, self._rows_above, self.header = max(candidates, key=lambda c: c[0])
        if not rank[0] and any(map(_NUMBER.fullmatch, self.header)):
            self._rows_above -= 1
            self.header = [str(position + 1) for position in range(len(self.header))]
            self.notes.append(
                f"no header: the data start in row {self._rows_above + 1}, and the columns are "
                "named by position"
            )

    def _reader(self, delimiter: str) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(self._utf8), "utf-8", newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def _ranked(self, delimiter: str, is_known: Callable[[str], bool]) -> Iterator[Any]:
        """Each early row, split at `delimiter`, with how much it looks like the header.

        A header has known names, and as many cells as the rows of data. If no row has a known name,
        the first row that is as wide as most of the data ranks highest.
        """
        rows: list[list[str]] = []
        with suppress(csv.Error):  # `_rows` reports it, if this is the file's delimiter
            rows += islice(self._reader(delimiter), _HEAD_ROWS + 1)
        if delimiter == " ":  # spaces at the end of a line are no cell
            rows = [row[: _filled_width(row)] for row in rows]
        words = [[cell for cell in row if cell and not _NUMBER.fullmatch(cell)] for row in rows]
        word_share = sum(map(len, words)) / (sum(map(len, rows)) or 1)
        data = [row for row in rows if any(_NUMBER.fullmatch(c.split(" ")[0]) for c in row)]
        widths = Counter(width for row in data for width in {len(row), _filled_width(row)})
        for count, (row, found) in enumerate(zip(rows[:_HEAD_ROWS], words, strict=False), 1):
            if not (width := _filled_width(row)):
                continue
            is_comment = row[0].startswith("#")
            if delimiter == " " and row[0] == "#":  # as gnuplot's data files have it
                row, width = row[1:], width - 1
            is_unsplit = (delimiter == " " or width == 1) and set(_PUNCTUATION) & set("".join(row))
            alike = 0 if is_unsplit else max(widths[len(row)], widths[width])
            if known := sum(map(is_known, found)):
                rank: list[float] = [True, alike > 0, known, len(found), alike, not is_comment]
            else:
                rank = [False, not is_comment, alike, -word_share, width > 1]
            yield rank, delimiter, count, list(map(tidy_text, row))

    def read(
        self,
        numbers: Mapping[int, Callable[[str], float | None]],
        texts: Sequence[int],
        missing: Collection[str] = (),
    ) -> tuple[list[NDArray[np.float64]], list[list[str]]]:
        """Columns of numbers and of text, by position. See `Notation.factor` for `numbers`."""
        columns: dict[int, list[str]] = {position: [] for position in (*numbers, *texts)}
        rows, count = self._rows(), 0
        while batch := list(islice(rows, _BATCH_ROWS)):
            if (count := count + len(batch)) > MAX_ROWS:
                raise InputError(f"{self.path} has more than the limit of {MAX_ROWS:,} rows")
            cells = list(zip(*batch, strict=False))
            for position, column in columns.items():
                column.append(JOIN.join(cells[position]))
        marks = self._marks([batch for position in numbers for batch in columns[position]])
        missing = MISSING | {text.strip().lower() for text in missing}
        return (
            [self._numbers(i, columns[i], Notation(*marks, missing, numbers[i])) for i in numbers],
            [JOIN.join(columns[i]).split(JOIN)[:count] for i in texts],
        )

    def place(self, row: int) -> str:
        """The file and line of a row that `read` returned, for an error message."""
        next(islice(self._rows(), row, None))
        return f"{self.path}, line {self._line}"

    def _marks(self, batches: list[str]) -> tuple[str, str]:
        """The decimal mark and the separator of thousands, or "" where the file is unclear."""
        if self._delimiter != ",":  # other columns, such as a latitude, may show the mark
            batches = [*batches, *map(JOIN.join, islice(self._rows(), _HEAD_ROWS))]
        shown = decimal_marks(JOIN.join(batches))
        if len(shown) == 1:
            return shown, ".,".replace(shown, "")
        return "" if shown or self._delimiter == ";" else ".", ""

    def _numbers(self, position: int, batches: list[str], notation: Notation) -> NDArray[Any]:
        try:
            return np.fromiter(chain.from_iterable(map(notation.parse, batches)), np.float64)
        except CellError as error:
            row = JOIN.join(batches).split(JOIN).index(error.cell)
            message = f"{self.place(row)}, column {self.header[position]!r}: {error}"
            raise InputError(message) from error

    def _rows(self) -> Iterator[list[str]]:
        """The rows of data. `_line` is where the latest one starts."""
        reader, width = self._reader(self._delimiter), len(self.header)
        # Most rows are data, and their length and first character are enough to tell.
        initials = {word[:1] for word in ("", "#", self.header[0], *_SUMMARY_WORDS)}
        initials |= {initial.upper() for initial in initials}
        for _ in islice(reader, self._rows_above):
            pass
        last_line = reader.line_num
        try:
            for row in reader:
                self._line, last_line = last_line + 1, reader.line_num
                if len(row) != width or row[0][:1] in initials or (width == 1 and " " in row[0]):
                    if self._holds_no_data(row):
                        continue
                    self._check_length(row)
                if last_line > self._line and any(self._delimiter in c for c in row if "\n" in c):
                    raise self._fault("a quotation mark is not closed")
                yield row
        except csv.Error as error:
            raise InputError(f"{self.path}, line {last_line + 1}: {error}") from None

    def _holds_no_data(self, row: list[str]) -> bool:
        """True for an empty row, a comment, a summary such as "Total" or the header again."""
        first = row[0].strip() if row else ""
        if first.lower() in _SUMMARY_WORDS:
            if (note := f"rows that start with {first!r} are left out") not in self.notes:
                self.notes.append(note)
            return True
        if first.startswith("#"):  # in a full row, it may be a name, such as #1 or #N/A
            return first.split()[0] == "#" or _filled_width(row) == 1 or not self._fits(row)
        if first == self.header[0] and list(map(tidy_text, row)) == self.header:
            return True
        return not first and not _filled_width(row)

    def _fits(self, row: list[str]) -> bool:
        return _filled_width(self.header) <= len(row) and _filled_width(row) <= len(self.header)

    def _check_length(self, row: list[str]) -> None:
        width = len(self.header)
        if not self._fits(row):
            raise self._fault(
                f"{len(row)} cells where the header has {width}, in the row that starts "
                f"{row[0][:40]!r}"
            )
        if width == 1 and re.search(r"\S +[\d+-]", row[0]):
            raise self._fault(f"the header names one column, but {row[0][:40]!r} may be several")

    def _fault(self, text: str) -> InputError:
        return InputError(f"{self.path}, line {self._line}: {text}")


def _filled_width(row: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width
