"""Packet-level KPIs against the paper's distributions and against fitted ones."""

import math
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from netsel_analysis.ladder.levels import LEVELS, Fitted
from netsel_analysis.models.families import KPIS, PAPER_MODEL
from netsel_analysis.models.goodness import NO_LOSS_BELOW
from netsel_bridge.errors import InputError
from netsel_bridge.traffic_types import THIN_TYPES, TRAFFIC_TYPES

ALL = "(all)"
PACKETS = "packets"
MEASURED = "measured: "
_FITS = {name: each.outcomes for name, each in LEVELS.items() if isinstance(each.outcomes, Fitted)}
MODELS = ("paper", *_FITS)

_KEYS = ["source", "network", "traffic_type"]
_MODEL_DRAWS = 100_000
_THIN_MBPS = 0.1
_MAX_FITS = 4000
_PROBABILITIES = np.array([0.01, *np.linspace(0.025, 0.975, 39), 0.99]).round(3)


def _thin_types(flows: pd.DataFrame) -> set[str]:
    rates = flows.reindex(columns=["traffic_type", "offered_mbps"])
    offered_mbps = rates.groupby("traffic_type", observed=True)["offered_mbps"].median()
    light = set(offered_mbps.index[offered_mbps < _THIN_MBPS])
    return (light - set(TRAFFIC_TYPES)) | THIN_TYPES


def kpi_samples(
    flows: pd.DataFrame,
    thin_types: Collection[str] | None = None,
    traces: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Stack the flows' KPIs with draws from the levels that have a model, and any measured traces.

    `flows` is a run's or a recording's table, or several concatenated. Flows on no available
    network are left out. Thin types have no throughput: by default the built-in ones, and others
    that offer under 0.1 Mbit/s. If there is a `seed` column, each seed gets its own fits, which
    are those that a study plays at the scenario's horizon.
    """
    flows = flows[flows["available"]].astype({"network": "category", "traffic_type": "category"})
    if flows.empty:
        raise InputError("no flow had a network, so there are no KPIs to compare")
    flows = flows.sort_values("traffic_type", kind="stable")  # draws take their types by position
    thin_types = _thin_types(flows) if thin_types is None else thin_types
    thin = flows["traffic_type"].isin(thin_types).to_numpy()
    rng = np.random.default_rng(0)
    paper = dict(zip(KPIS, PAPER_MODEL.draw(rng, _MODEL_DRAWS), strict=True))
    parts = [
        flows[[*_KEYS[1:], *KPIS]].assign(source=PACKETS),
        pd.DataFrame(paper).assign(source="paper", network=ALL, traffic_type=ALL),
        *(_fitted(flows, thin, name) for name in _FITS),
    ]
    if traces is not None:
        parts.append(measured_samples(traces))
    samples = pd.concat(parts, ignore_index=True)[[*_KEYS, *KPIS]]
    return samples.assign(
        throughput_mbps=samples["throughput_mbps"].mask(samples["traffic_type"].isin(thin_types)),
        source=pd.Categorical(samples["source"], samples["source"].unique()),
    ).astype({"network": "category", "traffic_type": "category"})


def measured_samples(traces: pd.DataFrame) -> pd.DataFrame:
    """The output of `read_trace` in the shape of `kpi_samples`."""
    sources = MEASURED + traces["source"].astype(str)
    return traces.assign(source=sources, traffic_type=ALL)[[*_KEYS, *KPIS]]


def _fitted(flows: pd.DataFrame, thin: np.ndarray, level: str) -> pd.DataFrame:
    """Draws from the level's model of each seed and cell, mixed as the flows are."""
    fit, rng = _FITS[level], np.random.default_rng(LEVELS[level].stream)
    keys = [*fit.per, "seed"] if "seed" in flows else list(fit.per)
    cells = list(flows.groupby(keys, observed=True, dropna=False).indices.values())
    shares = np.array([len(rows) for rows in cells]) / len(flows)
    if len(cells) > _MAX_FITS:
        shares = rng.multinomial(_MAX_FITS, shares) / _MAX_FITS
    kpis = flows[list(KPIS)].to_numpy(float)
    draws, stand_ins = [], []
    for rows, share in zip(cells, shares, strict=True):
        if count := math.ceil(share * _MODEL_DRAWS):
            draws.append(fit.model(list(kpis[rows].T), thin[rows]).draw(rng, count))
            stand_ins.append(np.resize(rng.permutation(rows), count))
    names = flows[_KEYS[1:]].iloc[np.concatenate(stand_ins)].assign(source=level)
    return names.assign(**dict(zip(KPIS, np.concatenate(draws, axis=1), strict=True)))


def _groups(samples: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], float, list[np.ndarray]]]:
    """Per source, network and traffic type: the silent share, and the others' sorted KPIs."""
    kpis = samples[list(KPIS)].to_numpy(float, copy=True)
    kpis[kpis[:, 2] < NO_LOSS_BELOW, 2] = 0
    silent = np.isnan(kpis[:, 1]) & (kpis[:, 2] == 1)
    per_network = samples.groupby(_KEYS[:2], observed=True).indices
    groups = {(*key, ALL): rows for key, rows in per_network.items()}
    for key, rows in (groups | samples.groupby(_KEYS, observed=True).indices).items():
        delivered = kpis[rows[~silent[rows]]].T
        yield key, float(silent[rows].mean()), [np.sort(v[~np.isnan(v)]) for v in delivered]


def kpi_summary(samples: pd.DataFrame) -> pd.DataFrame:
    """Summarise `kpi_samples` per source, network and traffic type, "(all)" included.

    All but `silent_share` describe the flows that delivered something.
    """
    rows = []
    for key, silent_share, (throughput, delay, loss) in _groups(samples):
        rows.append(
            [
                *key,
                np.median(throughput) if len(throughput) else math.nan,
                *(np.quantile(delay, [0.5, 0.95]) if len(delay) else [math.nan] * 2),
                *([loss.mean(), np.mean(loss == 0)] if len(loss) else [math.nan] * 2),
                silent_share,
            ]
        )
    columns = ["median_throughput_mbps", "median_delay_s", "p95_delay_s", "mean_loss_rate"]
    return pd.DataFrame(rows, columns=[*_KEYS, *columns, "zero_loss_share", "silent_share"])


def kpi_quantiles(samples: pd.DataFrame) -> pd.DataFrame:
    """Give 41 quantiles of each KPI in `kpi_samples`, for CDFs and Q-Q plots."""
    rows = [
        [*key, kpi, probability, value]
        for key, _, kpis in _groups(samples)
        for kpi, values in zip(KPIS, kpis, strict=True)
        if len(values)
        for probability, value in zip(
            _PROBABILITIES, np.quantile(values, _PROBABILITIES), strict=True
        )
    ]
    table = pd.DataFrame(rows, columns=[*_KEYS, "kpi", "probability", "value"])
    return table.astype({"value": "float32"})


def kpi_distances(samples: pd.DataFrame) -> pd.DataFrame:
    """Give the Wasserstein and Kolmogorov-Smirnov distances from the packets to each model.

    Wasserstein is in the KPI's unit. With n `flows`, even a right model has KS near 0.9/√n.
    """
    groups = {key: kpis for key, _, kpis in _groups(samples)}
    rows = []
    for source, network, traffic_type in groups:
        for model in MODELS if source == PACKETS else ():
            key = (model, ALL, ALL) if model == "paper" else (model, network, traffic_type)
            packets = groups[source, network, traffic_type]
            rows += [
                [network, traffic_type, kpi, model, len(seen), *_distances(seen, drawn)]
                for kpi, seen, drawn in zip(KPIS, packets, groups.get(key, ()), strict=False)
                if len(seen) and len(drawn)
            ]
    return pd.DataFrame(rows, columns=[*_KEYS[1:], "kpi", "model", "flows", "wasserstein", "ks"])


def _distances(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Both distances between two sorted samples, in a fifth of the time that SciPy takes."""
    grid = np.sort(np.concatenate([first, second]))
    cdfs = [np.searchsorted(sample, grid, side="right") / len(sample) for sample in (first, second)]
    apart = np.abs(cdfs[0] - cdfs[1])
    return float((apart[:-1] * np.diff(grid)).sum()), float(apart.max())
