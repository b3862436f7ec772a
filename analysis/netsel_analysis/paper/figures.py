"""Figures 1 and 2: total regret against time."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from netsel_analysis.intervals import estimate
from netsel_analysis.report.style import COLUMN_IN, GREY, add_legend, colours, paper_style
from netsel_analysis.report.text import plot_text

_DASHES = {"sm": "--", "qrd": "-"}


@paper_style()
def total_regret_figure(curves: pd.DataFrame, change_steps: tuple[int, ...] = ()) -> Figure:
    """Mean regret with its 95% interval over the runs, from one scenario's rows of `curves`."""
    figure = Figure(figsize=(COLUMN_IN, 3.3), layout="constrained")
    axes = figure.subplots()
    palette = colours(curves.policy) | {"kpi-thompson": "black"}
    for step in change_steps:
        axes.axvline(step, color=GREY, linewidth=0.5)
    for policy, own in curves.groupby("policy", sort=False):
        by_step = own.pivot(index="step", columns="seed", values="regret")
        means = [estimate(runs) for runs in by_step.to_numpy()]
        low, high = np.transpose([mean.interval() for mean in means])
        axes.fill_between(by_step.index, low, high, color=palette[policy], alpha=0.15, linewidth=0)
        axes.plot(
            by_step.index,
            [mean.mean for mean in means],
            ":" if policy == "m-ucb" else _DASHES.get(policy.partition("-")[0], "-"),
            color=palette[policy],
            label=plot_text(policy),
        )
    axes.set(xlabel="step", ylabel="total regret (MOS)", xlim=(0, curves.step.max()))
    axes.set_ylim(bottom=0)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(EngFormatter(sep=""))
    add_legend(figure, [axes], columns=2)
    return figure
