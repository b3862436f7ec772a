"""The paper's synthetic world: each network's KPI model, and its true mean MOS and reward."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import cache

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from netsel_agent.columns import Columns
from netsel_agent.problem import Problem
from netsel_agent.rewarding import rewards_of
from netsel_analysis.models.families import KPIS, PAPER_MODEL, KpiModel
from netsel_bridge.ranges import WORST_MOS

# The paper says only that each network's parameters were "slightly modified".
PAPER_SPREAD = 0.25

_N_POINTS = 2**14
_N_LOSS_QUANTILES = 2**11
_PLASTIC_NUMBER = 1.324717957244746  # its powers spread points evenly over a square


def paper_models(
    n_networks: int, n_epochs: int, world_seed: int, spread: float = PAPER_SPREAD
) -> list[list[KpiModel]]:
    """[epoch][network]: each published parameter times its own draw from 1 ± `spread`."""
    rng = np.random.default_rng([world_seed, *b"world"])
    published = np.array(astuple(PAPER_MODEL)[:6])
    factors = rng.uniform(1 - spread, 1 + spread, (n_epochs, n_networks, len(published)))
    return [[KpiModel(*values) for values in epoch] for epoch in (published * factors).tolist()]


def true_mean_mos(model: KpiModel, problem: Problem, technology: str = "") -> np.ndarray:
    """The mean MOS of each of the problem's traffic types, by quadrature, to within 0.002.

    It is NaN for a type that needs a KPI which the model lacks.
    """
    means = np.full(len(problem.traffic_types), WORST_MOS)
    if model.silent_share == 1:
        return means
    throughput, delay, loss, weight = _quadrature(model)
    table = problem.mos_table
    for index, name in enumerate(problem.traffic_types):
        kpis = (0.0 if table.is_thin(name) else throughput, delay, loss)
        if any(np.isnan(kpi).any() for kpi in kpis):
            means[index] = np.nan
        else:
            means[index] = np.average(table.score(name, *kpis, technology), weights=weight)
    return WORST_MOS + (1 - model.silent_share) * (means - WORST_MOS)


def true_means(models: Sequence[Sequence[KpiModel]], problem: Problem) -> np.ndarray:
    """[epoch, traffic type, network] from models [epoch][network]."""
    means = [
        [
            true_mean_mos(model, problem, network.technology)
            for model, network in zip(epoch, problem.networks, strict=True)
        ]
        for epoch in models
    ]
    return np.array(means).transpose(0, 2, 1)


def true_mean_rewards(models: Sequence[Sequence[KpiModel]], problem: Problem) -> np.ndarray:
    """As `true_means`, of a score less its charges, for a flow that does not switch."""
    if problem.reward.is_mos:
        return true_means(models, problem)
    means = np.empty((len(models), len(problem.traffic_types), len(problem.networks)))
    for epoch, network in np.ndindex(len(models), len(problem.networks)):
        model = models[epoch][network]
        *points, weight = _quadrature(model)
        weight = np.append(weight * (1 - model.silent_share) / weight.sum(), model.silent_share)
        kpis = dict(zip(KPIS, np.column_stack([points, (0.0, np.nan, 1.0)]), strict=True))
        for kind in range(len(problem.traffic_types)):
            keys = {"flow": 0, "traffic_type": kind, "network": np.full(len(weight), network)}
            rewards, _ = rewards_of(Columns(problem, kpis | keys, modelled=True))
            means[epoch, kind, network] = np.average(rewards, weights=weight)
    return means


@cache
def _even_points() -> np.ndarray:
    return (0.5 + np.outer(_PLASTIC_NUMBER ** -np.arange(1.0, 3), np.arange(_N_POINTS))) % 1


def _quadrature(model: KpiModel) -> tuple[np.ndarray, ...]:
    """Throughput, delay, loss and weight of points that stand for the model's distribution."""
    first, second = _even_points()
    # For inverse Gaussian x, z = √(λ/x)·(x/μ − 1) has the normal density times 2μ/(μ + x).
    mean = model.throughput_mean_mbps
    half_z = ndtri(first) * np.sqrt(mean / model.throughput_shape_mbps) / 2
    ratio = np.exp(2 * np.arcsinh(half_z))
    location, scale = model.delay_location_s, model.delay_scale_s
    delay = np.maximum(location - scale * ndtri(second * ndtr(location / scale)), 0.0)
    levels = (np.arange(_N_LOSS_QUANTILES) + 0.5) / _N_LOSS_QUANTILES
    loss = betaincinv(model.loss_alpha, model.loss_beta, levels)
    weight = np.nan_to_num(1 / (1 + ratio), nan=1.0)
    return mean * ratio, delay, loss.repeat(_N_POINTS // _N_LOSS_QUANTILES), weight
