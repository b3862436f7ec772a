"""A table as text: for the page, for LaTeX and for the terminal."""

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype
from tabulate import tabulate

from netsel_analysis.report.text import latex_text


def _texts(column: pd.Series, least_decimals: int) -> list[str]:
    if not is_float_dtype(column):
        return ["-" if pd.isna(value) else str(value) for value in column]
    sizes = column[column.abs() > 0].abs()
    decimals = 1 if sizes.median() >= 10 else 4 if sizes.median() < 0.01 else 3
    decimals = max(decimals, least_decimals)
    rounded = column.round(decimals) + 0.0  # no "-0.000"
    return ["-" if pd.isna(value) else f"{value:.{decimals}f}" for value in rounded]


def cell_texts(table: pd.DataFrame, least_decimals: int = 0) -> list[list[str]]:
    """The header and the rows, with numbers rounded for reading."""
    columns = (_texts(table[name], least_decimals) for name in table)
    return [list(map(str, table.columns)), *map(list, zip(*columns, strict=True))]


def _laid_out(rows: list[list[str]], table: pd.DataFrame, style: str) -> str:
    sides = ["right" if is_numeric_dtype(dtype) else "left" for dtype in table.dtypes]
    body = rows[1:] or [[""] * len(sides)]  # without a row, tabulate drops the columns too
    return tabulate(body, rows[0], style, disable_numparse=True, colalign=sides)


def latex_table(table: pd.DataFrame, least_decimals: int = 0) -> str:
    """A `tabular` that needs the booktabs package."""
    rows = [list(map(latex_text, row)) for row in cell_texts(table, least_decimals)]
    for position in np.flatnonzero(list(map(is_numeric_dtype, table.dtypes))):
        for row in rows[1:]:
            if row[position][-1].isdigit():
                row[position] = f"${row[position]}$"  # for a true minus sign
    text = _laid_out(rows, table, "latex_raw")  # tabulate's own escapes miss [, * and |
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
        text = text.replace(r"\hline", rule, 1)
    return text + "\n"


def plain_table(table: pd.DataFrame, least_decimals: int = 0) -> str:
    """Aligned columns of plain text."""
    return _laid_out(cell_texts(table, least_decimals), table, "plain")
