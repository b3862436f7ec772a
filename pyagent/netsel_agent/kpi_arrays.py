"""Checks whole arrays of KPIs against their ranges."""

from collections.abc import Callable, Collection, Mapping
from math import nan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netsel_bridge.errors import InputError
from netsel_bridge.ranges import RANGES, out_of_range


def check_ranges(
    columns: Mapping[str, np.ndarray],
    may_be_nan: Collection[str],
    place_of: Callable[[int], str],
    where: np.ndarray | bool = True,
) -> None:
    """Refuse the first bad value, at `place_of` its flat index. Loss 1 allows a NaN delay."""
    for name, (lowest, highest) in RANGES.items():
        if (values := columns.get(name)) is None:
            continue
        valid = (values >= lowest) & (values <= highest)
        if valid.all():
            continue
        nan_allowed = name in may_be_nan or (name == "delay_s" and columns["loss_rate"] == 1)
        bad = np.flatnonzero(where & ~(valid | (np.isnan(values) & nan_allowed)))
        if bad.size:
            raise out_of_range(name, values.flat[bad[0]], place_of(bad[0]))


def checked_kpis(
    throughput_mbps: ArrayLike,
    delay_s: ArrayLike | None,
    loss_rate: ArrayLike,
    *,
    allow_missing: bool = False,
) -> list[NDArray[np.float64]]:
    """The KPIs as arrays of one shape. With `allow_missing`, any of them may be NaN."""
    given = (throughput_mbps, nan if delay_s is None else delay_s, loss_rate)
    try:
        kpis = list(np.broadcast_arrays(*(np.asarray(kpi, dtype=np.float64) for kpi in given)))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"KPIs must be numbers or arrays of one shape: {error}") from None
    columns = dict(zip(("throughput_mbps", "delay_s", "loss_rate"), kpis, strict=True))
    may_be_nan = columns if allow_missing else ()
    check_ranges(columns, may_be_nan, lambda index: f" (item {index})" if kpis[0].ndim else "")
    return kpis
