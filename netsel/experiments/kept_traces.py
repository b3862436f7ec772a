"""The traces that a study or a sweep keeps with its runs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from netsel.simulate.spec import CAPTURES
from netsel.store.results import load
from netsel_bridge.errors import InputError, unknown_name

# A campaign's results travel as tables, which packet captures are not.
KEEPABLE = tuple(name for name in CAPTURES if name != "pcap")


def kept_traces(names: Iterable[str]) -> list[str]:
    """Checked, and in one order, so that the order of the options changes no run's key."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in KEEPABLE:
            raise unknown_name("trace to keep", name, KEEPABLE)
    return [name for name in KEEPABLE if name in names]


def load_trace(folder: str | Path, name: str, /, **where: Any) -> pd.DataFrame:
    """A kept trace, or `flows`, of the runs of a study or sweep, with columns that name each run.

    Each keyword picks runs by a column of the table `runs`, as in `seed=1000, policy="ucb1"`.
    """
    result = load(folder, allow_incomplete=True)
    if "runs" not in result.tables or "run" not in result.runs:
        raise InputError(f"{folder} is not a study or sweep that lists its runs")
    runs = result.runs[result.runs["error"].isna()] if "error" in result.runs else result.runs
    labels = list(runs.columns[: runs.columns.get_loc("seed") + 1])
    for column, value in where.items():
        if column not in labels:
            raise unknown_name("column of runs", column, labels)
        if not (runs[column] == value).any():
            raise unknown_name(column, value, map(str, runs[column].dropna().unique()))
        runs = runs[runs[column] == value]
    parts = []
    for run in runs.to_dict("records"):
        tables = load(Path(folder, "runs", run["run"])).tables
        if name in tables:
            parts.append(tables[name].assign(**{label: run[label] for label in labels}))
    if not parts:
        raise InputError(f"these runs have no table {name!r}; --keep takes: {', '.join(KEEPABLE)}")
    return pd.concat(parts, ignore_index=True)
