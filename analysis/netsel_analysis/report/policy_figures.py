"""Figures of how policies did."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from netsel_analysis.ladder.levels import HORIZONS, LEVELS
from netsel_analysis.ladder.metrics import reward_column, reward_name
from netsel_analysis.report.style import (
    COLUMN_IN,
    GREY,
    PAGE_IN,
    add_legend,
    colours,
    paper_style,
)
from netsel_analysis.report.text import plot_text
from netsel_analysis.verdict.scores import by_level, margin_of

_TIMELINE_BINS = 60
_LEAST_BIN_FLOWS = 10


def _levels_in(table: pd.DataFrame) -> list[str]:
    return [level for level in LEVELS if (table["level"] == level).any()]


def _unit_of(table: pd.DataFrame) -> str:
    return "reward" if "margin" in table else "MOS"


@paper_style()
def contrast_figure(levels_table: pd.DataFrame, margin: float | None = None) -> Figure:
    """Draw `contrast_levels`: a panel per contrast, with the margin as a grey band."""
    levels, margin = _levels_in(levels_table), margin_of(levels_table, margin)
    contrasts = levels_table.groupby(["claim", "first", "second"], sort=False)
    figure = Figure(
        figsize=(PAGE_IN if len(contrasts) > 2 else COLUMN_IN, 2.5), layout="constrained"
    )
    axes = figure.subplots(1, len(contrasts), sharey=True, squeeze=False)[0]
    for panel, ((claim, *_), rows) in zip(axes, contrasts, strict=True):
        panel.axvspan(-margin, margin, color="#ececec", linewidth=0)
        panel.axvline(0, color="black", linewidth=0.5)
        for (horizon, colour), offset, marker in zip(
            colours(HORIZONS).items(), (-0.12, 0.12), "os", strict=True
        ):
            if len(own := rows[rows["horizon"] == horizon]):
                y = np.array([levels.index(level) for level in own["level"]]) + offset
                panel.hlines(y, own["low"], own["high"], color=colour)
                panel.plot(own["difference"], y, marker, color=colour, label=f"{horizon}'s horizon")
        panel.set_title("\n".join(map(plot_text, textwrap.wrap(claim, 18))))
        panel.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes[0].set_yticks(range(len(levels)), levels)
    axes[0].invert_yaxis()
    figure.supxlabel(
        f"{_unit_of(levels_table)} of the first policy minus the second", fontsize="medium"
    )
    add_legend(figure, axes, 2)
    return figure


@paper_style()
def ladder_figure(
    scores: pd.DataFrame, highlight: Sequence[str] = (), horizon: str = "scenario"
) -> Figure:
    """Draw each policy's mean reward up the ladder, relative to the highlighted ones.

    Other policies are grey, and may leave the panel. Only levels that ran every policy are drawn.
    """
    table = by_level(scores, horizon=horizon).set_index("policy")
    table = table.loc[:, table.count() == table.count().max()]
    palette = colours(highlight or table.index)
    shown = table.index.isin(palette)
    table -= table[shown].mean()
    figure = Figure(figsize=(COLUMN_IN, 3.0), layout="constrained")
    panel = figure.subplots()
    for policy, row in table.iterrows():
        if policy in palette:
            panel.plot(row.to_numpy(), "o-", color=palette[policy], label=plot_text(policy))
        else:
            panel.plot(row.to_numpy(), color=GREY, linewidth=0.6, zorder=1, label="others")
    ticks = [level.replace("-", "-\n", 1) for level in table.columns]
    panel.set_xticks(range(len(ticks)), ticks)
    reach = 1.4 * np.fmax(table[shown].abs().max().max(), margin_of(scores))
    panel.set(
        ylabel=f"{reward_name(scores)} above the named policies' average", ylim=(-reach, reach)
    )
    add_legend(figure, [panel], 2)
    return figure


@paper_style()
def regret_figure(
    regret_curves: pd.DataFrame, highlight: Sequence[str] = (), horizon: str = "scenario"
) -> Figure:
    """Draw cumulative expected regret with 95% bands, a panel per level.

    Policies not in `highlight` are grey, and may leave the panel.
    """
    curves = regret_curves[regret_curves["horizon"] == horizon]
    levels = _levels_in(curves)
    palette = colours(highlight or curves["policy"])
    shape = (1, len(levels)) if len(levels) <= 4 else (math.ceil(len(levels) / 3), 3)
    figure = Figure(figsize=(PAGE_IN, 0.6 + 1.6 * shape[0]), layout="constrained")
    axes = figure.subplots(*shape, squeeze=False).ravel()
    for panel in axes[len(levels) :]:
        panel.remove()
    for panel, level in zip(axes[: len(levels)], levels, strict=True):
        rows = curves[curves["level"] == level]
        for policy, points in rows.groupby("policy", sort=False):
            curve = points.sort_values("flows")
            flows = curve["flows"]
            if colour := palette.get(policy):
                panel.plot(flows, curve["regret"], color=colour, label=plot_text(policy))
                panel.fill_between(
                    flows, curve["low"], curve["high"], color=colour, alpha=0.12, lw=0
                )
            else:
                panel.plot(flows, curve["regret"], color=GREY, lw=0.5, zorder=1, label="others")
        highest = rows.loc[rows["policy"].isin(palette), "regret"].max()
        panel.set(title=level, xlim=(0, None), ylim=(0, 1.25 * highest if highest > 0 else None))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.supxlabel("flows", fontsize="medium")
    figure.supylabel(f"cumulative regret ({_unit_of(regret_curves)})", fontsize="medium")
    add_legend(figure, axes[: len(levels)], 5)
    return figure


@paper_style()
def timeline_figure(flows: pd.DataFrame) -> Figure:
    """Draw a run's mean reward and choices over time, or each network's reward in a recording."""
    order, distinct = pd.factorize(flows["flow"], sort=True)
    bins = min(_TIMELINE_BINS, max(len(distinct) // _LEAST_BIN_FLOWS, 1))
    reward, unit = reward_column(flows), reward_name(flows)
    flows = flows[["start_s", "network", reward]].assign(bin=order * bins // len(distinct))
    time_s = flows.groupby("bin")["start_s"].mean()
    per_network = flows.groupby(["bin", "network"], observed=True)[reward]
    is_recording = len(flows) > len(distinct)
    figure = Figure(figsize=(COLUMN_IN, 2.0 if is_recording else 3.0), layout="constrained")
    axes = figure.subplots(1 if is_recording else 2, sharex=True, squeeze=False)[:, 0]
    if is_recording:
        lines = per_network.mean().unstack()
    else:
        axes[0].plot(time_s, flows.groupby("bin")[reward].mean(), ".-", color="black")
        counts = per_network.count().unstack().reindex(time_s.index).fillna(0)
        lines = counts.div(flows.groupby("bin").size(), axis=0)
        axes[1].set(ylabel="share of flows", ylim=(-0.03, 1.03))
    for network, colour in colours(lines.columns).items():
        axes[-1].plot(time_s, lines[network], ".-", color=colour, label=plot_text(network))
    axes[0].set(ylabel=f"mean {unit}", ylim=(0.9, 5.1) if unit == "MOS" else (None, None))
    axes[-1].set_xlabel("time (s)")
    add_legend(figure, axes, 3)
    return figure
