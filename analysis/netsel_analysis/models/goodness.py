"""How well the paper's families, fitted or as published, describe measured KPIs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netsel_analysis.models.families import (
    KPIS,
    PAPER_MODEL,
    Floats,
    KpiModel,
    delivered_samples,
    fit_model,
)
from netsel_bridge.errors import InputError

FAMILIES = dict(zip(KPIS, ("inverse Gaussian", "truncated Gaussian", "beta"), strict=True))
PARAMETERS = dict(
    zip(KPIS, (("mean", "shape"), ("location", "scale"), ("alpha", "beta")), strict=True)
)

# A beta draw is never exactly 0, as most measured losses are. Below this, both count as no loss.
NO_LOSS_BELOW = 1e-4
# Distances are taken at this many order statistics, which puts KS within its inverse.
_CHECKPOINTS = 10_000
_GRID_POINTS = 2000
# Hides the tiny mean that stands in for 0 when a sample is all zeros.
_DECIMALS = 9
_FIGURES = (
    *("parameter_1", "parameter_2"),
    *("mean", "median", "zero_share"),
    *("ks", "wasserstein"),
    *("paper_ks", "paper_wasserstein"),
)


def goodness_of_fit(model: KpiModel, kpi: str, sample: ArrayLike) -> tuple[float, float]:
    """The Kolmogorov-Smirnov and Wasserstein distances between a sample and one KPI's family."""
    ordered = np.sort(np.asarray(sample, dtype=np.float64), axis=None)
    if not (ordered.size and ordered[0] >= 0 and np.isfinite(ordered[-1])):
        raise InputError("a sample needs at least one value, and none negative, infinite or NaN")
    return _distances(model, kpi, ordered)


def _distances(model: KpiModel, kpi: str, ordered: Floats) -> tuple[float, float]:
    def share(x: Floats, *, below: bool = False) -> Floats:
        return np.searchsorted(ordered, x, "left" if below else "right") / ordered.size

    ranks = np.linspace(0, ordered.size - 1, min(ordered.size, _CHECKPOINTS + 1)).round()
    checkpoints = np.unique(ordered[ranks.astype(np.intp)])

    least = NO_LOSS_BELOW if kpi == "loss_rate" else 10.0**-_DECIMALS
    steps = np.concatenate([[least], checkpoints[checkpoints > least]])
    expected = model.cdf(kpi, steps)
    after_step = np.abs(share(steps) - expected)
    before_step = np.abs(share(steps, below=True) - expected)[1:]
    ks = np.concatenate([after_step, before_step]).max()

    # The area between two CDFs is twice the part where the model's is higher, plus the difference
    # of the means. That part ends with the sample, so the model's tail needs no grid.
    fractions = np.union1d(np.linspace(0, 1, _GRID_POINTS), np.geomspace(1e-6, 1, _GRID_POINTS))
    edges = np.union1d(checkpoints, ordered[-1] * fractions)
    middles = (edges[1:] + edges[:-1]) / 2
    higher = np.maximum(model.cdf(kpi, middles) - share(middles), 0.0) @ np.diff(edges)
    area = max(float(2 * higher + model.mean(kpi) - ordered.mean()), 0.0)
    return round(float(ks), _DECIMALS), round(area, _DECIMALS)


def fitted_samples(trace: pd.DataFrame) -> Iterator[tuple[str, str, KpiModel, dict[str, Floats]]]:
    """For each source and network: its model, and the sorted samples of the KPIs that it has."""
    if missing := [name for name in ("source", "network", *KPIS) if name not in trace]:
        raise InputError(f"a trace needs the columns {', '.join(missing)}; see read_trace")
    groups = trace.groupby(["source", "network"], sort=False, observed=True, dropna=False)
    for (source, network), rows in groups:
        throughput, delay, loss = (rows[kpi].to_numpy(dtype=np.float64) for kpi in KPIS)
        samples = map(np.sort, delivered_samples(throughput, delay, loss))
        model = fit_model(throughput, delay, loss)
        yield source, network, model, dict(zip(KPIS, samples, strict=True))


def fit_traces(trace: pd.DataFrame) -> pd.DataFrame:
    """Fit the paper's families to what `read_trace` gives: a row per source, network and KPI.

    `ks` and `wasserstein` compare the sample with the fit, `paper_ks` and `paper_wasserstein` with
    the published parameters. A KPI that was not measured has 0 samples and NaN elsewhere.
    """
    rows = []
    for source, network, model, samples in fitted_samples(trace):
        for kpi, sample in samples.items():
            row = (source, network, kpi, FAMILIES[kpi], sample.size, model.silent_share)
            figures = _figures(model, kpi, sample) if sample.size else [np.nan] * len(_FIGURES)
            rows.append((*row, *figures))
    labels = ("source", "network", "kpi", "family", "samples", "silent_share")
    return pd.DataFrame(rows, columns=[*labels, *_FIGURES])


def _figures(model: KpiModel, kpi: str, ordered: Floats) -> list[float]:
    return [
        *model.parameters(kpi),
        *(ordered.mean(), np.median(ordered), np.mean(ordered == 0)),
        *_distances(model, kpi, ordered),
        *_distances(PAPER_MODEL, kpi, ordered),
    ]
