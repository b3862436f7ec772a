"""Numbers and text as people and spreadsheets write them in CSV cells."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netsel_bridge.errors import InputError

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"})

_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_HAS_DIGIT = re.compile(r"\d")
_WITH_ONE_MARK = re.compile(r"[+-]?\d+[.,]\d+")
# A number that groups its thousands with the key.
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACE_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_OTHER_MARK = {",": ".", ".": ","}


class NumberColumn(NamedTuple):
    """Where a column is, which values it allows, and what a cell such as `1%` stands for."""

    position: int
    lowest: float = -math.inf
    highest: float = math.inf
    one_percent: float | None = None

    def allows(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """True for each value that is missing or in range."""
        return ~((values < self.lowest) | (values > self.highest) | np.isinf(values))


class TextColumn(NamedTuple):
    """A column of text as its distinct values, and for each row an index into them."""

    values: list[str]
    codes: NDArray[np.intp]


class Columns(NamedTuple):
    """The columns asked for, in the order asked."""

    numbers: list[NDArray[np.float64]]
    texts: list[TextColumn]


def tidy_text(text: str) -> str:
    """Text without outer or repeated spaces."""
    return " ".join(text.split())


def parse_numbers(
    columns: Sequence[NumberColumn],
    cells: Sequence[Sequence[str]],
    place: Callable[[NumberColumn, int], str],
    usual_mark: str | None,
) -> list[NDArray[np.float64]]:
    """Each column's cells as floats, NaN where missing.

    `place(column, row)` words an error. `usual_mark` is the decimal mark of the rest of the file.
    """
    decimal_mark = _decimal_mark(columns, cells, place, usual_mark)
    parsed = []
    for column, texts in zip(columns, cells, strict=True):
        numbers = {text: _number(text, decimal_mark, column) for text in set(texts)}
        if None in numbers.values():
            row = next(row for row, text in enumerate(texts) if numbers[text] is None)
            raise InputError(f"{place(column, row)}: {texts[row][:40]!r} is not a number")
        values = np.array([numbers[text] for text in texts], dtype=np.float64)
        if not (allowed := column.allows(values)).all():
            row = int(allowed.argmin())
            raise InputError(
                f"{place(column, row)}: {texts[row][:40]} is not from {column.lowest:g} to "
                f"{column.highest:g}; check the column's unit, and leave missing values empty"
            )
        parsed.append(values)
    return parsed


def evident_decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that shows one: `0,5` does and `1,234` does not."""
    for text in filter(_WITH_ONE_MARK.fullmatch, cells):
        if len(fitting := [mark for mark in ".," if _fits(text, mark)]) == 1:
            return fitting[0]
    return None


def _decimal_mark(
    columns: Sequence[NumberColumn],
    cells: Sequence[Sequence[str]],
    place: Callable[[NumberColumn, int], str],
    usual_mark: str | None,
) -> str:
    """The one decimal mark that fits every cell, or else an error."""
    distinct = [{text for text in set(texts) if _HAS_DIGIT.search(text)} for texts in cells]
    numbers = set().union(*distinct)
    fitting = [mark for mark in ".," if all(_fits(text.rstrip("% "), mark) for text in numbers)]
    if usual_mark == "," and "," in fitting:
        return ","
    if usual_mark != "," and len(fitting) == 1:
        return fitting[0]
    for column, texts, found in zip(columns, cells, distinct, strict=True):
        doubtful = {text for text in found if "," in text}
        # 13.577 may be thousands among decimal commas, or beside 915 if nothing shows the mark.
        if usual_mark == "," or (usual_mark is None and not all("." in text for text in found)):
            doubtful |= set(filter(_GROUPED["."].fullmatch, found))
        if doubtful:
            row = next(row for row, text in enumerate(texts) if text in doubtful)
            raise InputError(
                f"{place(column, row)}: cannot tell the decimal mark of {texts[row][:40]!r}; "
                "save the file with commas between cells, decimal points and no thousands separator"
            )
    return "."


def _fits(text: str, decimal_mark: str) -> bool:
    separator = _OTHER_MARK[decimal_mark]
    if text.count(decimal_mark) > 1:
        return False
    return separator not in text or _GROUPED[separator].fullmatch(text) is not None


def _number(text: str, decimal_mark: str, column: NumberColumn) -> float | None:
    if decimal_mark == "." and _PLAIN.fullmatch(text):
        return float(text)
    if text.lower() in MISSING:
        return math.nan
    scale = 1.0
    if text.endswith("%") and column.one_percent:
        text, scale = text[:-1].rstrip(), column.one_percent
    text = _SPACE_BETWEEN_THOUSANDS.sub("", text).replace("−", "-")
    text = text.replace(_OTHER_MARK[decimal_mark], "").replace(",", ".")
    return float(text) * scale if _PLAIN.fullmatch(text) else None
