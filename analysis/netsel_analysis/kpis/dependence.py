"""What independent draws leave out: dependence between KPIs, and correlation in time.

Both work on ranks within a network, condition and traffic type. Otherwise a change of load, or
the mix of types, would show up as dependence although the fitted levels already model it.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from netsel_analysis.kpis.distributions import ALL
from netsel_analysis.models.families import KPIS

MAX_LAG = 20


def _centred_ranks(flows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    cell = flows.groupby(["network", "condition", "traffic_type"], observed=True).ngroup()
    values = flows[columns].groupby(cell.to_numpy())
    return (values.rank() - 0.5) / values.transform("count") - 0.5


def _correlation(first: np.ndarray, second: np.ndarray) -> tuple[int, float]:
    known = ~np.isnan(first + second)
    first, second = first[known], second[known]
    scale = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return len(first), float((first * second).sum() / scale) if scale else np.nan


def kpi_dependence(flows: pd.DataFrame) -> pd.DataFrame:
    """Give Spearman's correlation between each two KPIs, per network and traffic type.

    It covers the flows that delivered something, and is NaN where a KPI never varies.
    """
    flows = flows[flows["available"] & flows["delay_s"].notna()].reset_index(drop=True)
    ranks = _centred_ranks(flows, list(KPIS)).to_numpy(float)
    groups = {(name, ALL): rows for name, rows in flows.groupby("network").indices.items()}
    groups |= flows.groupby(["network", "traffic_type"], observed=True).indices
    rows = [
        [*key, KPIS[one], KPIS[other], *_correlation(ranks[group, one], ranks[group, other])]
        for key, group in groups.items()
        for one, other in combinations(range(len(KPIS)), 2)
    ]
    columns = ["network", "traffic_type", "kpi", "other_kpi", "flows", "correlation"]
    return pd.DataFrame(rows, columns=columns)


def kpi_autocorrelation(flows: pd.DataFrame, max_lag: int = MAX_LAG) -> pd.DataFrame:
    """Give the rank correlation of each KPI and the MOS between flows `lag` apart on a network.

    For several runs at once, add a `seed` column that tells them apart.
    """
    flows = flows[flows["available"]].reset_index(drop=True)
    columns = [*KPIS, "mos"]
    ranks = _centred_ranks(flows, columns).to_numpy(float)
    position = flows["flow"].to_numpy(np.int64)
    if "seed" in flows:
        position = position + pd.factorize(flows["seed"])[0] * (position.max() + max_lag + 1)
    rows = []
    for network, group in flows.groupby("network", observed=True).indices.items():
        group = group[np.argsort(position[group], kind="stable")]
        at, series = position[group], ranks[group].T.copy()
        for lag in range(1, max_lag + 1):
            later = np.searchsorted(at, at + lag).clip(max=len(at) - 1)
            earlier = np.flatnonzero(at[later] == at + lag)
            rows += [
                [network, kpi, lag, *_correlation(values[earlier], values[later[earlier]])]
                for kpi, values in zip(columns, series, strict=True)
            ]
    return pd.DataFrame(rows, columns=["network", "kpi", "lag", "pairs", "correlation"])
