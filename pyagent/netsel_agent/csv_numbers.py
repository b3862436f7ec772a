"""Numbers as people and spreadsheets write them in CSV cells."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netsel_bridge.errors import InputError

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})

_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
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


def parse_numbers(
    columns: Sequence[NumberColumn],
    cells: Sequence[Sequence[str]],
    place: Callable[[NumberColumn, int], str],
) -> list[NDArray[np.float64]]:
    """Each column's cells as floats, NaN where missing. `place(column, row)` words an error."""
    decimal_mark = _decimal_mark(columns, cells, place)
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


def _decimal_mark(
    columns: Sequence[NumberColumn],
    cells: Sequence[Sequence[str]],
    place: Callable[[NumberColumn, int], str],
) -> str:
    """The one decimal mark that fits every cell. `1,234` alone fits both."""
    with_comma = (
        (column, row, text)
        for column, texts in zip(columns, cells, strict=True)
        for row, text in enumerate(texts)
        if "," in text and any(map(str.isdigit, text))
    )
    first = next(with_comma, None)
    if first is None:
        return "."
    distinct = {text.rstrip("% ") for texts in cells for text in set(texts)}
    fitting = [mark for mark in ".," if all(_fits(text, mark) for text in distinct)]
    if len(fitting) != 1:
        column, row, text = first
        raise InputError(
            f"{place(column, row)}: cannot tell what the comma in {text[:40]!r} means; "
            "write every number with a decimal point and no thousands separator"
        )
    return fitting[0]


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
