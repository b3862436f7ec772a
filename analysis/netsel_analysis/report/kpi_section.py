"""The part of a report that sets packet-level KPIs beside the synthetic ones."""

import re
from collections.abc import Mapping

import pandas as pd

from netsel_analysis.kpis.distributions import (
    ALL,
    MEASURED,
    MODELS,
    PACKETS,
    kpi_quantiles,
    kpi_summary,
    measured_samples,
)
from netsel_analysis.report.kpi_figures import LEAST_PAIRS, autocorrelation_figure, kpi_figure
from netsel_analysis.report.page import Page


def kpi_overview(summary: pd.DataFrame) -> pd.DataFrame:
    """`kpi_summary` over all traffic types, in the units that people read."""
    rows = summary[summary["traffic_type"] == ALL]
    measured = rows["source"].str.startswith(MEASURED)
    rows = pd.concat([rows[~measured].sort_values("network", kind="stable"), rows[measured]])
    return pd.DataFrame(
        {
            "network": rows["network"],
            "source": rows["source"],
            "median Mbit/s": rows["median_throughput_mbps"],
            "median delay ms": rows["median_delay_s"] * 1e3,
            "p95 delay ms": rows["p95_delay_s"] * 1e3,
            "mean loss": rows["mean_loss_rate"],
            "zero loss": rows["zero_loss_share"],
            "silent": rows["silent_share"],
        }
    )


def _distances_by_model(distances: pd.DataFrame) -> pd.DataFrame:
    keys = ["network", "traffic_type", "kpi", "flows"]
    wide = distances.pivot(index=keys, columns="model", values=["ks", "wasserstein"])
    wide = wide.reindex(columns=pd.MultiIndex.from_product([["ks", "wasserstein"], MODELS]))
    wide.columns = [f"{'KS' if kind == 'ks' else 'W'} {model}" for kind, model in wide.columns]
    return wide.reset_index()


def add_kpi_section(
    page: Page, tables: Mapping[str, pd.DataFrame], traces: pd.DataFrame | None = None
) -> None:
    """Add what `kpi_tables` found, and any further measured traces."""
    summary, quantiles = tables["kpi_summary"], tables["kpi_quantiles"]
    if traces is not None:
        samples = measured_samples(traces)
        summary, quantiles = (
            pd.concat([old[~old["source"].isin(samples["source"])], new], ignore_index=True)
            for old, new in ((summary, kpi_summary(samples)), (quantiles, kpi_quantiles(samples)))
        )
    distances = _distances_by_model(tables["kpi_distances"])
    dependence = tables["kpi_dependence"]

    page.heading("KPIs")
    page.table(
        "kpi-overview",
        kpi_overview(summary),
        "Packet-level KPIs beside the paper's distributions and the same families fitted per "
        "network and epoch. 'silent' is the share of flows that delivered nothing; the other "
        "columns describe the rest. 'zero loss' is the share that lost under 0.01%. Throughput "
        "leaves out thin traffic types.",
    )
    page.figure(
        "kpis",
        kpi_figure(quantiles),
        "All traffic types together: CDFs (solid: packets) and Q-Q plots, from the 1st to the 99th "
        "percentile. A model that fits lies on the diagonal.",
    )
    page.table(
        "kpi-distances",
        distances[distances["traffic_type"] == ALL].drop(columns="traffic_type"),
        "Kolmogorov-Smirnov and Wasserstein (W, in the KPI's unit) distances from the packets to "
        "each model. With n flows, even a right model has KS near 0.9/√n. The fits are to these "
        "same flows, which flatters them where flows are few.",
    )
    page.figure(
        "autocorrelation",
        autocorrelation_figure(tables["kpi_autocorrelation"]),
        "Correlation in time of each flow's rank within its network, epoch and traffic type, at "
        f"lags with {LEAST_PAIRS} pairs or more. The synthetic levels assume zero.",
    )
    page.table(
        "kpi-dependence",
        dependence[dependence["traffic_type"] == ALL].drop(columns="traffic_type"),
        "Spearman's correlation between KPIs, within a network, epoch and traffic type. The "
        "paper's model assumes zero.",
    )
    types = summary.loc[summary["source"] == PACKETS, "traffic_type"].unique()
    for number, name in enumerate(sorted(set(types) - {ALL}), 1):
        with page.folded(f"KPIs of {name}"):
            stem = f"kpis-{number}-{re.sub('[^A-Za-z0-9]+', '-', name)[:40]}"
            page.figure(stem, kpi_figure(quantiles, name), f"CDFs and Q-Q plots of {name}.")
    with page.folded("Tables per traffic type"):
        page.table("kpi-summary", summary, "KPIs per source, network and traffic type.")
        page.table("kpi-distances-per-type", distances, "Distances to each model.")
        page.table("kpi-dependence-per-type", dependence, "Correlation between KPIs.")
        page.table("kpi-autocorrelation", tables["kpi_autocorrelation"], "Correlation in time.")
        page.table("network-means", tables["network_means"], "Mean MOS of each network.")
