"""Numbers as people and spreadsheets write them in CSV cells."""

import math
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"})
# Cells are kept joined by this, which is small in memory and quick to search.
JOIN = "\0"

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_WITH_UNIT = re.compile(r"(.*\d)\s*(\D+)")
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def decimal_marks(cells: str) -> str:
    """The decimal marks that joined cells show: `0,5` and `1.234,5` show one, `1,234` does not."""
    start, end = rf"\0 *(?!{_EITHER_WAY}[^\d\0]*\0)[+−-]?", r"\d+([eE][+-]?\d+)?[^\d\0]*\0"
    return "".join(
        mark
        for mark, other in (".,", ",.")
        if mark in cells and re.search(rf"{start}[\d\s'’{other}]*[{mark}]{end}", f"\0{cells}\0")
    )


class CellError(ValueError):
    """A cell that is not a number, or that may be either of two."""

    def __init__(self, cell: str, fault: str) -> None:
        super().__init__(fault)
        self.cell = cell


class Notation(NamedTuple):
    """How a column writes its numbers.

    `1,234` and `1.234` are refused unless their sign is the `decimal_mark` or the `separator` of
    thousands. `factor` gives the value of a unit in a cell, such as `%`, or None.
    """

    decimal_mark: str
    separator: str
    missing: Collection[str]
    factor: Callable[[str], float | None]

    def parse(self, cells: pa.Array) -> NDArray[np.float64]:
        """The cells as floats, NaN where missing."""
        fraction = rf"([{self.decimal_mark}]\d*)?" if self.decimal_mark else ""
        matches = pc.match_substring_regex(cells, rf"^ *\d+{fraction}([eE][+-]?\d\d?)? *$")
        is_plain = matches.to_numpy(zero_copy_only=False)
        plain = pc.ascii_trim_whitespace(cells.filter(matches))
        if self.decimal_mark == ",":
            plain = pc.replace_substring(plain, ",", ".")
        numbers = np.empty(len(cells))
        numbers[is_plain] = plain.cast(pa.float64())
        others = cells.filter(~is_plain).dictionary_encode()
        distinct = np.array(list(map(self._number, others.dictionary.to_pylist())))
        numbers[~is_plain] = distinct[others.indices.to_numpy()]
        return numbers

    def _number(self, cell: str) -> float:
        text, scale = cell.strip().replace("−", "-"), 1.0
        if text.lower() in self.missing:
            return math.nan
        if (parts := _WITH_UNIT.fullmatch(text)) and (factor := self.factor(parts[2])):
            text, scale = parts[1], factor
        if grouped := _GROUPED.fullmatch(text):
            sign, is_alone = grouped[1], not (grouped[2] or grouped[3])
            if is_alone and sign in ".," and sign not in (self.decimal_mark, self.separator):
                raise CellError(
                    cell,
                    f"cannot tell the decimal mark of {text!r}; save the file with commas between "
                    "cells, decimal points and no thousands separator",
                )
            if not (is_alone and sign == self.decimal_mark):
                text = text.replace(sign, "")
        try:
            return float(text.replace(",", ".").replace("_", " ")) * scale  # 1_0 is not 10
        except ValueError:
            raise CellError(cell, f"{cell.strip()[:40]!r} is not a number") from None
