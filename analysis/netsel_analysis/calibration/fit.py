"""Fits the default MOS table to its anchors.

Two of the nine coefficients are redundant, so a rule fixes them: beta is 1, and q makes QoS zero
at no delay, no loss and 1 Mbit/s. The score there is alpha + gamma.
"""

import itertools

import msgspec
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.optimize import least_squares

from netsel_agent.mos import MosRow, MosTable, unrounded_mos
from netsel_analysis.calibration.anchors import (
    MAX_MBPS,
    SOURCE_MBPS,
    UNUSABLE_MOS,
    anchors,
    unusable_kpis,
)
from netsel_bridge.traffic_types import BUILT_IN, THIN_TYPES, TRAFFIC_TYPES

_STREAMS = [name for name, traffic in BUILT_IN.items() if traffic.is_stream]
_TRANSFERS = [name for name in BUILT_IN if name not in _STREAMS]

_DIGITS = 5
# The fit is closest where flows are: most lose nothing, many meet an idle network, and few take
# longer than the paper's.
_LOSSLESS_WEIGHT = 8.0
_IDLE_DELAY_S, _IDLE_WEIGHT = 0.05, 4.0
_PAPER_DELAY_S, _LONG_DELAY_WEIGHT = 0.65, 0.05
# A stream's flows are near its source's rate, and most of them arrive whole and soon.
_SOURCE_RATE_WEIGHT, _FLAWLESS_STREAM_WEIGHT = 10.0, 10.0
# So heavy that the limit on an unusable flow's score is in effect a constraint.
_UNUSABLE_WEIGHT = 1e5

# Bounds of the free parameters. They keep the fit out of flat valleys, where coefficients grow
# without limit. The slopes are those of QoS at no delay and no loss.
_ALPHA_AND_GAMMA = (((0.1, 8.0), (-4.0, 1.0)), ((-8.0, -0.1), (4.0, 8.0)))
_C_PER_S = ((0.2, 10.0), (-10.0, -0.2))
_H = ((0.005, 2.0), (-2.0, -1.02))
_DELAY_SLOPE_PER_S = (0.01, 30.0)
_LOSS_SLOPE = (0.01, 200.0)
_THROUGHPUT_POWER = (0.005, 3.0)


def _coefficients(free: NDArray[np.float64]) -> tuple[float, ...]:
    """The nine coefficients, with the signs that make the score monotone."""
    alpha, gamma, c, h, delay_slope, loss_slope, *power = free
    sign = np.sign(alpha)
    b = sign * delay_slope / c
    g = -sign * loss_slope * h**2
    p = -sign * power[0] if power else 0.0
    return b, c, g, h, p, -b - g / h, alpha, 1.0, gamma


def fit_row(traffic_type: str) -> MosRow:
    """Weighted least squares on each branch of the signs of alpha, c and h; the best one wins."""
    throughput, delay, loss, target = anchors(traffic_type).T
    unusable = unusable_kpis(traffic_type).T
    max_mbps = MAX_MBPS.get(traffic_type)
    lossless, idle = loss == 0, delay <= _IDLE_DELAY_S
    full_rate = throughput == SOURCE_MBPS.get(traffic_type)
    root_weight = np.sqrt(
        np.where(lossless, _LOSSLESS_WEIGHT, 1.0)
        * np.where(idle, _IDLE_WEIGHT, 1.0)
        * np.where(delay > _PAPER_DELAY_S, _LONG_DELAY_WEIGHT, 1.0)
        * np.where(full_rate, _SOURCE_RATE_WEIGHT, 1.0)
        * np.where(full_rate & lossless & idle, _FLAWLESS_STREAM_WEIGHT, 1.0)
    )

    def residuals(free: NDArray[np.float64]) -> NDArray[np.float64]:
        curve = (*_coefficients(free), max_mbps or np.inf)
        errors = unrounded_mos(curve, throughput, delay, loss) - target
        excess = np.maximum(unrounded_mos(curve, *unusable) - UNUSABLE_MOS, 0.0)
        return np.append(root_weight * errors, np.sqrt(_UNUSABLE_WEIGHT) * excess)

    fits = []
    for alpha_and_gamma, c, h in itertools.product(_ALPHA_AND_GAMMA, _C_PER_S, _H):
        bounds = [*alpha_and_gamma, c, h, _DELAY_SLOPE_PER_S, _LOSS_SLOPE]
        alpha, gamma = (3.0, 0.5) if alpha_and_gamma[0][0] > 0 else (-1.5, 5.0)
        start = [alpha, gamma, np.sign(c[0]), 0.2 if h[0] > 0 else -1.3, 0.5, 1.0]
        if traffic_type not in THIN_TYPES:
            bounds.append(_THROUGHPUT_POWER)
            start.append(0.2)
        fits.append(least_squares(residuals, start, bounds=np.array(bounds).T, x_scale="jac"))
    best = min(fits, key=lambda fit: fit.cost)
    values = (float(f"{value:.{_DIGITS}g}") for value in _coefficients(best.x))
    return msgspec.structs.replace(MosRow(traffic_type, "", *values), max_mbps=max_mbps)


def fit_errors(table: MosTable) -> pd.DataFrame:
    """For each traffic type, the unrounded score's error at its anchors, in MOS."""
    rows = []
    for traffic_type in TRAFFIC_TYPES:
        throughput, delay, loss, target = anchors(traffic_type).T
        error = table.unrounded(traffic_type, throughput, delay, loss) - target
        rows.append(
            {
                "traffic_type": traffic_type,
                "anchors": len(error),
                "rms": np.sqrt(np.mean(error**2)),
                "rms_lossless": np.sqrt(np.mean(error[loss == 0] ** 2)),
                "largest": np.abs(error).max(),
            }
        )
    return pd.DataFrame(rows)


def curves_figure(table: MosTable) -> Figure:
    """Each type's unrounded score against each KPI. Full rate is its source's, or 3 Mbit/s."""
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    panels = figure.subplots(2, 3, sharex="col", sharey=True)
    rates, delays = np.geomspace(0.001, 30, 300), np.geomspace(0.005, 2, 300)
    losses = np.geomspace(1e-3, 1, 300)
    for axes, names in zip(panels, (_STREAMS, _TRANSFERS), strict=True):
        for name in names:
            axes[0].semilogx(rates, table.unrounded(name, rates, 0.04, 0.0))
            rate_mbps = SOURCE_MBPS.get(name, 3.0)
            axes[1].semilogx(delays, table.unrounded(name, rate_mbps, delays, 0.0))
            axes[2].semilogx(losses, table.unrounded(name, rate_mbps, 0.04, losses), label=name)
        axes[0].set_ylabel("Unrounded MOS")
        axes[2].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    labels = (
        "Throughput (Mbit/s)\nat 40 ms, no loss",
        "One-way delay (s)\nat full rate, no loss",
        "Loss rate\nat full rate, 40 ms",
    )
    for axes, label in zip(panels[1], labels, strict=True):
        axes.set_xlabel(label)
    for axes in panels.flat:
        axes.grid(alpha=0.3)
    return figure
