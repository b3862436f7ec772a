"""Every table that describes a set of packet-level flows."""

from collections.abc import Collection

import pandas as pd

from netsel_analysis.kpis.dependence import kpi_autocorrelation, kpi_dependence
from netsel_analysis.kpis.distributions import (
    kpi_distances,
    kpi_quantiles,
    kpi_samples,
    kpi_summary,
)
from netsel_analysis.ladder.metrics import network_means


def kpi_tables(
    flows: pd.DataFrame,
    thin_types: Collection[str] | None = None,
    traces: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """Run each KPI analysis on `flows`. The keys are the names of the functions."""
    samples = kpi_samples(flows, thin_types, traces)
    return {
        "kpi_summary": kpi_summary(samples),
        "kpi_quantiles": kpi_quantiles(samples),
        "kpi_distances": kpi_distances(samples),
        "kpi_dependence": kpi_dependence(flows),
        "kpi_autocorrelation": kpi_autocorrelation(flows),
        "network_means": network_means(flows),
    }
