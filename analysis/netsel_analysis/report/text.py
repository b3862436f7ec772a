"""Keep users' names as plain text in CSV, LaTeX and plots."""

from os import PathLike

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a table row, these would be read as arguments of the `\\` before.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
    }
)
_ZERO_WIDTH_SPACE = "\u200b"


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def csv_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with an apostrophe before any text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_cell, index=_cell)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_cell))
    return safe


def write_csv(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write the columns, without the index, safe to open in a spreadsheet."""
    csv_safe(frame).to_csv(path, index=False)


def latex_text(text: object) -> str:
    """Escape everything that LaTeX would read as markup."""
    return str(text).translate(_LATEX)


def plot_text(text: object) -> str:
    """Keep Matplotlib from reading `$` as maths, or hiding a label that starts with `_`."""
    escaped = str(text).replace("$", r"\$")
    return _ZERO_WIDTH_SPACE + escaped if escaped.startswith("_") else escaped
