"""Find a CSV file's delimiter and header among its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

DELIMITERS = ",;\t| "
HEADER_ROWS = 100
NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?\s*", re.IGNORECASE)

_PUNCTUATION = set(DELIMITERS) - {" "}


class Header(NamedTuple):
    """A row that may be the header. If it `is_data`, the file has none and starts there."""

    rank: tuple[float, ...]
    delimiter: str
    row: int
    cells: list[str]
    is_data: bool


def find_header(
    heads: Mapping[str, list[list[str]]], is_known: Callable[[str], bool]
) -> Header | None:
    """The likeliest header, given the first rows as each delimiter splits them."""
    candidates = [row for mark, rows in heads.items() for row in _ranked(mark, rows, is_known)]
    return max(candidates, key=lambda header: header.rank, default=None)


def _ranked(
    delimiter: str, rows: list[list[str]], is_known: Callable[[str], bool]
) -> Iterator[Header]:
    """A header has known names, and as many cells as the rows of data below it.

    If no row has a known name, the first row that is as wide as most of the data ranks highest.
    """
    words = [[cell for cell in row if cell and not NUMBER.fullmatch(cell)] for row in rows]
    word_share = sum(map(len, words)) / (sum(map(len, rows)) or 1)
    widths = Counter(chain.from_iterable(map(_data_widths, rows)))
    for index, (row, names) in enumerate(zip(rows[:HEADER_ROWS], words, strict=False)):
        if not filled_width(row):
            continue
        is_comment = row[0].startswith("#")
        cells = row[1:] if delimiter == " " and row[0] == "#" else row  # as gnuplot's files have it
        width = filled_width(cells)
        is_unsplit = (delimiter == " " or width == 1) and _PUNCTUATION & set("".join(cells))
        alike = 0 if is_unsplit else max(widths[len(cells)], widths[width])
        widths.subtract(_data_widths(row))
        if known := sum(map(is_known, names)):
            rank: tuple[float, ...] = (True, alike > 0, known, len(names), alike, not is_comment)
        else:
            rank = (False, not is_comment, alike, -word_share, width > 1)
        yield Header(rank, delimiter, index, cells, not known and any(map(NUMBER.fullmatch, cells)))


def _data_widths(row: list[str]) -> set[int]:
    """The widths of a header that would suit this row, or none if the row holds no number."""
    has_number = any(NUMBER.fullmatch(cell.split(" ")[0]) for cell in row)
    return {len(row), filled_width(row)} if has_number else set()


def filled_width(row: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width
