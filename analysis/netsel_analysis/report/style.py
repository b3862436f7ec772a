"""One look for every figure: sized for an IEEE paper, in colour-blind-safe colours."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLUMN_IN = 3.5
PAGE_IN = 7.16
GREY = "#c4c4c4"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#8c613c")
_SETTINGS: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.titley": 1.0,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "netsel",  # the same tables give the same bytes
    "text.usetex": False,
}


@contextmanager
def paper_style() -> Iterator[None]:
    """Apply the style in a block, or as a decorator, and leave the user's settings as they were."""
    with matplotlib.rc_context(_SETTINGS):
        yield


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(_COLOURS)))


def add_legend(figure: Figure, axes: Iterable[Axes], columns: int) -> None:
    """One legend above the panels, with each label once."""
    entries: dict[str, Any] = {}
    for panel in axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), list(entries), loc="outside upper center", ncols=columns)
