"""A table as text: for the page, for LaTeX and for the terminal."""

import pandas as pd

from netsel_analysis.text import latex_text


def _text(value: object) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        if 0 < abs(value) < 0.001:
            return f"{value:.4f}".replace("-0.0000", "0.0000")
        return f"{value:.3f}" if abs(value) < 100 else f"{value:.0f}"
    return str(value)


def cell_texts(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows, with numbers rounded for reading."""
    columns = (map(_text, table[name].tolist()) for name in table)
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
