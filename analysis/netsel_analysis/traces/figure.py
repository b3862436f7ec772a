"""Measured KPIs drawn beside their fitted and published distributions."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from netsel_analysis.models.families import PAPER_MODEL, Floats, KpiModel
from netsel_analysis.models.goodness import fitted_samples
from netsel_analysis.report.text import plot_text

_AXIS_LABELS = ("Throughput (Mbit/s)", "One-way delay (s)", "Loss rate")
_POINTS = 1000
_TITLE_CHARACTERS = 100


def fit_figure(title: str, model: KpiModel, samples: dict[str, Floats]) -> Figure:
    """One network's three CDFs, from its model and sorted samples."""
    figure = Figure(figsize=(7.16, 2.6), layout="constrained")
    figure.suptitle(plot_text(title[-_TITLE_CHARACTERS:]), fontsize=8)
    panels = figure.subplots(1, len(samples), sharey=True)
    lines = []
    for axes, label, (kpi, sample) in zip(panels, _AXIS_LABELS, samples.items(), strict=True):
        axes.set_xlabel(label, fontsize=8)
        axes.tick_params(labelsize=7)
        if not sample.size:
            axes.text(0.5, 0.5, "not measured", ha="center", fontsize=8, transform=axes.transAxes)
            axes.set_xticks([])
            continue
        x = np.linspace(0, 1.05 * sample[-1] or 0.01, _POINTS)
        share = np.searchsorted(sample, x, "right") / sample.size
        lines = [
            *axes.step(x, share, where="post", color="black", label="measured"),
            *axes.plot(x, model.cdf(kpi, x), color="#0072b2", label="fitted"),
            *axes.plot(x, PAPER_MODEL.cdf(kpi, x), "--", color="#d55e00", label="published"),
        ]
    panels[0].set_ylabel("Share at or below", fontsize=8)
    figure.legend(handles=lines, loc="outside lower center", ncols=3, fontsize=8, frameon=False)
    return figure


def save_fit_figures(trace: pd.DataFrame, path: Path) -> None:
    """Write a PDF with one page for each source and network."""
    with PdfPages(path) as pages:
        for source, network, model, samples in fitted_samples(trace):
            pages.savefig(fit_figure(f"{source}: {network}", model, samples))
