"""The paper's three KPI distributions: drawing from them, and fitting them by moments."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, erfcx, ndtr, ndtri

from netsel_agent.kpi_arrays import checked_kpis
from netsel_bridge.errors import InputError, unknown_name

Floats = NDArray[np.float64]

KPIS = ("throughput_mbps", "delay_s", "loss_rate")

# A constant sample is fitted with this standard deviation, relative to its mean.
_LEAST_SPREAD = 1e-4
# Stands in for a mean of zero, which none of the families can have.
_LEAST_MEAN = 1e-12
# Location over scale. At -6 the truncated Gaussian is all but exponential, its widest shape.
_STANDARD_LOCATIONS = (-6.0, 8.0)
_LOSS_CONCENTRATIONS = (1e-3, 1e6)


@dataclass(frozen=True)
class KpiModel:
    """Independent KPIs: inverse Gaussian throughput, Gaussian delay truncated at 0, beta loss.

    A share `silent_share` of flows deliver nothing. A KPI whose two parameters are NaN was not
    measured, and is drawn as NaN.
    """

    throughput_mean_mbps: float
    throughput_shape_mbps: float
    delay_location_s: float
    delay_scale_s: float
    loss_alpha: float
    loss_beta: float
    silent_share: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name == "silent_share":
                if not 0 <= value <= 1:
                    raise InputError(f"silent_share must be from 0 to 1, not {value}")
            elif math.isinf(value):
                raise InputError(f"{name} must be finite")
            elif value <= 0 and name != "delay_location_s":
                raise InputError(f"{name} must be above 0, not {value}")

    def parameters(self, kpi: str) -> tuple[float, float]:
        """The two parameters of one of `KPIS`."""
        if kpi not in KPIS:
            raise unknown_name("KPI", kpi, KPIS)
        return (
            (self.throughput_mean_mbps, self.throughput_shape_mbps),
            (self.delay_location_s, self.delay_scale_s),
            (self.loss_alpha, self.loss_beta),
        )[KPIS.index(kpi)]

    def mean(self, kpi: str) -> float:
        """A KPI's mean over the flows that deliver something."""
        first, second = self.parameters(kpi)
        if kpi == "delay_s":
            return second * float(_truncated_mean(first / second))
        return first if kpi == "throughput_mbps" else first / (first + second)

    def cdf(self, kpi: str, values: Floats) -> Floats:
        """A KPI's distribution function over the flows that deliver something."""
        first, second = self.parameters(kpi)
        values = np.maximum(values, 0.0)
        if kpi == "loss_rate":
            return betainc(first, second, np.minimum(values, 1.0))
        if kpi == "delay_s":
            return 1 - ndtr((first - values) / second) / ndtr(first / second)
        root = np.sqrt(second / np.maximum(values, 1e-100))
        below, above = root * (values / first - 1), root * (values / first + 1)
        # The textbook's exp(2·shape/mean)·Φ(−above), in a form that cannot overflow.
        return ndtr(below) + np.exp(-(below**2) / 2) * erfcx(above / math.sqrt(2)) / 2

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Floats, Floats, Floats]:
        """Throughput, delay and loss of `n` flows. A silent flow has 0, NaN and 1."""
        throughput = rng.wald(self.throughput_mean_mbps, self.throughput_shape_mbps, n)
        np.maximum(throughput, 0.0, out=throughput)  # cancellation, for a very skewed shape
        delay = self._draw_delay(rng, n)
        if math.isnan(self.loss_alpha + self.loss_beta):
            loss = np.full(n, np.nan)
        else:
            loss = rng.beta(self.loss_alpha, self.loss_beta, n)
        if self.silent_share:
            silent = rng.random(n) < self.silent_share
            throughput[silent], delay[silent], loss[silent] = 0.0, np.nan, 1.0
        return throughput, delay, loss

    def _draw_delay(self, rng: np.random.Generator, n: int) -> Floats:
        location, scale = self.delay_location_s, self.delay_scale_s
        delay = location + scale * rng.standard_normal(n)
        # Only the negative draws pay for the inverse CDF, which gives the same distribution.
        negative = np.flatnonzero(delay < 0)
        upper_tail = (1 - rng.random(negative.size)) * ndtr(location / scale)
        delay[negative] = np.maximum(location - scale * ndtri(upper_tail), 0.0)
        return delay


PAPER_MODEL = KpiModel(3.0, 10.0, 0.6511, 0.07, 0.075, 10.0)
_NOT_MEASURED = KpiModel(*[math.nan] * 6)


def fit_model(
    throughput_mbps: ArrayLike,
    delay_s: ArrayLike,
    loss_rate: ArrayLike,
    fallback: KpiModel | None = None,
) -> KpiModel:
    """Match each KPI's mean and variance over the flows that delivered something.

    NaN means not measured. Flows with loss 1 and no delay make up `silent_share`. A KPI with no
    sample takes its parameters from `fallback`, or else is NaN.
    """
    kpis = checked_kpis(throughput_mbps, delay_s, loss_rate, allow_missing=True)
    other = fallback or _NOT_MEASURED
    parameters: list[float] = []
    fits = (_fit_throughput, _fit_delay, _fit_loss)
    samples = delivered_samples(*kpis)
    for kpi, fit, sample in zip(KPIS, fits, samples, strict=True):
        parameters += fit(sample) if sample.size else other.parameters(kpi)
    with_loss = np.count_nonzero(~np.isnan(kpis[2]))
    silent_share = 1 - samples[2].size / int(with_loss) if with_loss else other.silent_share
    return KpiModel(*[*parameters, silent_share])


def delivered_samples(throughput_mbps: Floats, delay_s: Floats, loss_rate: Floats) -> list[Floats]:
    """Each KPI's measured values, without the flows that delivered nothing."""
    silent = np.isnan(delay_s) & (loss_rate == 1)
    return [kpi[~(silent | np.isnan(kpi))] for kpi in (throughput_mbps, delay_s, loss_rate)]


def _fit_throughput(throughput_mbps: Floats) -> tuple[float, float]:
    """The inverse Gaussian's mean and shape."""
    mean, spread = _mean_and_spread(throughput_mbps)
    return mean, mean / spread**2


def _fit_delay(delay_s: Floats) -> tuple[float, float]:
    """The location and scale of the Gaussian before truncation at 0.

    Its standard deviation cannot exceed its mean: a wider sample keeps only its mean.
    """
    mean, spread = _mean_and_spread(delay_s)
    locations, spreads = _truncated_spreads()
    if spread <= spreads[0]:
        return mean, mean * spread
    location = float(np.interp(spread, spreads, locations))
    scale = mean / float(_truncated_mean(location))
    return location * scale, scale


def _fit_loss(loss_rate: Floats) -> tuple[float, float]:
    """The beta distribution's two shapes."""
    mean = min(max(float(loss_rate.mean()), _LEAST_MEAN), 1 - _LEAST_MEAN)
    least, most = _LOSS_CONCENTRATIONS
    concentration = mean * (1 - mean) / max(float(loss_rate.var()), 1e-300) - 1
    concentration = min(max(concentration, least), most)
    return mean * concentration, (1 - mean) * concentration


def _mean_and_spread(sample: Floats) -> tuple[float, float]:
    mean = max(float(sample.mean()), _LEAST_MEAN)
    return mean, max(float(sample.std()) / mean, _LEAST_SPREAD)


def _truncated_mean(location: float | Floats) -> Floats:
    """The mean of a Gaussian of scale 1 truncated at 0."""
    return location + np.exp(-np.square(location) / 2) / math.sqrt(2 * math.pi) / ndtr(location)


@cache
def _truncated_spreads() -> tuple[Floats, Floats]:
    """Locations at scale 1, and for each the standard deviation over the mean, ascending."""
    locations = np.linspace(*_STANDARD_LOCATIONS, 4001)[::-1].copy()
    means = _truncated_mean(locations)
    return locations, np.sqrt(1 - means * (means - locations)) / means
