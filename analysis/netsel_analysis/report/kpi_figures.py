"""Figures of packet-level KPIs beside the synthetic ones."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from netsel_analysis.kpis.distributions import ALL, MEASURED, PACKETS
from netsel_analysis.models.families import KPIS
from netsel_analysis.report.style import PAGE_IN, add_legend, colours, paper_style
from netsel_analysis.report.text import plot_text

LEAST_PAIRS = 20
_LABELS = {
    "throughput_mbps": "throughput (Mbit/s)",
    "delay_s": "delay (s)",
    "loss_rate": "loss rate",
    "mos": "MOS",
}
_LEAST_SHOWN = {"throughput_mbps": 1e-2, "delay_s": 1e-3, "loss_rate": 0.0}
_LINEAR_LOSS = 1e-3
_TRACE_GREYS = ("#555555", "#8a8a8a", "#b5b5b5")
_LEGEND_COLUMNS = 5
_PAPER: dict[str, Any] = {"color": "black", "linestyle": ":"}


def _scale(panel: Axes, which: str, kpi: str, values: pd.Series) -> None:
    """A logarithmic axis with plain ticks. That of loss is linear near zero."""
    axis, set_scale = getattr(panel, f"{which}axis"), getattr(panel, f"set_{which}scale")
    if kpi == "loss_rate":
        set_scale("symlog", linthresh=_LINEAR_LOSS, linscale=0.6)
        axis.set_ticks([0, 1e-3, 1e-2, 0.1, 1])
        limits = (-_LINEAR_LOSS / 5, 1.2)
    else:
        set_scale("log")
        limits = (values.min() / 1.3, values.max() * 1.3)
        steps = (1,) if limits[1] > 150 * limits[0] else (1, 3)
        axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    panel.set(**{f"{which}lim": limits})
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


@paper_style()
def kpi_figure(quantiles: pd.DataFrame, traffic_type: str = ALL) -> Figure:
    """Draw `kpi_quantiles` for one traffic type, or all: CDFs above, Q-Q plots below.

    The model is `fitted` for all types together and `fitted-per-type` for one type.
    """
    model = "fitted" if traffic_type == ALL else "fitted-per-type"
    simulated = quantiles["source"].isin([PACKETS, model])
    elsewhere = (quantiles["source"] == "paper") | quantiles["source"].str.startswith(MEASURED)
    rows = quantiles[simulated & (quantiles["traffic_type"] == traffic_type) | elsewhere]
    palette = colours(quantiles.loc[quantiles["source"] == PACKETS, "network"])
    traces = rows.loc[rows["source"].str.startswith(MEASURED), ["source", "network"]]
    trace_styles: dict[Any, dict[str, Any]] = {
        key: {"color": grey, "linestyle": dashes}
        for key, grey, dashes in zip(
            dict.fromkeys(traces.itertuples(index=False, name=None)),
            cycle(_TRACE_GREYS),
            cycle(("-", "-.")),
        )
    }
    legend = [Line2D([], [], color=c, label=plot_text(name)) for name, c in palette.items()]
    legend += [Line2D([], [], color="black", ls="--", lw=0.7, label=model)]
    legend += [Line2D([], [], label="paper", **_PAPER)]
    legend += [
        Line2D([], [], label=plot_text(f"{source}, {network}"), **style)
        for (source, network), style in trace_styles.items()
    ]
    columns = 2 if trace_styles else _LEGEND_COLUMNS + 2
    height_in = 3.5 + 0.15 * math.ceil(len(legend) / columns)

    # Margins are fixed: a layout engine would triple the time of a report's many such figures.
    figure = Figure(figsize=(PAGE_IN, height_in))
    margins = {"left": 0.075, "right": 0.985, "bottom": 0.4 / height_in, "top": 3.35 / height_in}
    axes = figure.subplots(2, 3, gridspec_kw=margins | {"wspace": 0.32, "hspace": 0.38})
    figure.legend(handles=legend, loc="upper center", ncols=columns)
    for (cdf, qq), kpi in zip(axes.T, KPIS, strict=True):
        own = rows[rows["kpi"] == kpi].sort_values("probability", kind="stable")
        own = own.assign(value=own["value"].clip(lower=_LEAST_SHOWN[kpi]))
        if not (own["source"] == PACKETS).any():
            cdf.text(0.5, 0.5, f"no {_LABELS[kpi].split()[0]} to compare", ha="center")
            cdf.set_axis_off()
            qq.set_axis_off()
            continue
        curves = dict(iter(own.groupby(["source", "network"], sort=False)))
        for (source, network), curve in curves.items():
            style = trace_styles.get((source, network), _PAPER)
            if source == PACKETS:
                style = {"color": palette[network], "linewidth": 1.2}
            elif source == model:
                style = {"color": palette[network], "linestyle": "--", "linewidth": 0.7}
            cdf.plot(curve["value"], curve["probability"], **style)
            for key, dashes in (((model, network), "--"), (("paper", ALL), ":")):
                if source == PACKETS and key in curves:
                    qq.plot(curve["value"], curves[key]["value"], dashes, color=palette[network])
        for panel, which in ((cdf, "x"), (qq, "x"), (qq, "y")):
            _scale(panel, which, kpi, own["value"])
        diagonal = np.array(qq.get_xlim())
        qq.plot(diagonal, diagonal, color="black", linewidth=0.4)
        cdf.set(xlabel=_LABELS[kpi], ylabel="CDF", ylim=(0, 1), yticks=[0, 0.5, 1])
        qq.set(xlabel=f"packets' {_LABELS[kpi]}", ylabel="model")
    return figure


@paper_style()
def autocorrelation_figure(autocorrelation: pd.DataFrame) -> Figure:
    """Draw `kpi_autocorrelation`, leaving out lags with too few pairs of flows."""
    figure = Figure(figsize=(PAGE_IN, 1.9), layout="constrained")
    axes = figure.subplots(1, len(_LABELS), sharex=True, sharey=True)
    palette = colours(autocorrelation["network"])
    enough = autocorrelation["pairs"] >= LEAST_PAIRS
    shown = autocorrelation.assign(correlation=autocorrelation["correlation"].where(enough))
    for panel, (kpi, label) in zip(axes, _LABELS.items(), strict=True):
        panel.axhline(0, color="black", linewidth=0.5)
        for network, rows in shown[shown["kpi"] == kpi].sort_values("lag").groupby("network"):
            style: dict[str, Any] = {"color": palette[network], "label": plot_text(network)}
            panel.plot(rows["lag"], rows["correlation"], **style)
        panel.set(title=label.split(" (")[0], xlabel="lag (flows)")
    axes[0].xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes[0].set(ylabel="rank correlation", xlim=(0, autocorrelation["lag"].max()))
    add_legend(figure, axes, _LEGEND_COLUMNS)
    return figure
