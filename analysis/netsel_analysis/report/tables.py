"""A table as text: for the page, for LaTeX and for the terminal."""

import pandas as pd

from netsel_analysis.report.text import latex_text


def _texts(column: pd.Series) -> list[str]:
    if not pd.api.types.is_float_dtype(column):
        return ["-" if pd.isna(value) else str(value) for value in column]
    sizes = column[column.abs() > 0].abs()
    decimals = 1 if sizes.median() >= 10 else 4 if sizes.median() < 0.01 else 3
    rounded = column.round(decimals) + 0.0  # no "-0.000"
    return ["-" if pd.isna(value) else f"{value:.{decimals}f}" for value in rounded]


def cell_texts(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows, with numbers rounded for reading."""
    columns = (_texts(table[name]) for name in table)
    return [list(map(str, table.columns)), *map(list, zip(*columns, strict=True))]


def _alignments(table: pd.DataFrame) -> str:
    return "".join("r" if pd.api.types.is_numeric_dtype(dtype) else "l" for dtype in table.dtypes)


def latex_table(table: pd.DataFrame) -> str:
    """A `tabular` that needs the booktabs package."""
    alignments = _alignments(table)
    header, *rows = cell_texts(table)
    lines = [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule"]
    lines += [" & ".join(map(latex_text, header)) + r" \\", r"\midrule"]
    for row in rows:
        cells = (
            f"${text}$" if side == "r" and text[-1].isdigit() else latex_text(text)
            for text, side in zip(row, alignments, strict=True)
        )
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def plain_table(table: pd.DataFrame) -> str:
    """Aligned columns of plain text."""
    rows = cell_texts(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if side == "r" else str.ljust for side in _alignments(table)]
    lines = (
        "  ".join(pad(text, width) for text, pad, width in zip(row, pads, widths, strict=True))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)
