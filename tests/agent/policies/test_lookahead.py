"""The worth of trying a network, against quadrature and a root finder."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from netsel_agent.policies.kpi_thompson.lookahead import Prospect, prospect_of, worth

QUANTILES = norm.ppf((np.arange(200_000) + 0.5) / 200_000)


@pytest.mark.parametrize("seed", range(20))
def test_the_worth_solves_its_equation(seed):
    rng = np.random.default_rng(seed)
    doubt, ceiling, flows = rng.uniform(), rng.uniform(3, 5), 10 ** rng.uniform(-1, 3)
    cases = [Prospect(w, rng.uniform(1, 5), 10 ** rng.uniform(-3, 0.3)) for w in (1 - doubt, doubt)]
    means = [np.minimum(case.mean + case.deviation * QUANTILES, ceiling) for case in cases]

    def surplus(level):
        values = [np.mean(x + flows * np.maximum(x - level, 0)) for x in means]
        return np.dot([case.weight for case in cases], values) - level

    assert worth(*cases, ceiling, flows) == pytest.approx(brentq(surplus, -5, 6), abs=2e-3)


def test_a_prospect_is_the_spread_of_the_belief_after_one_outcome():
    rng = np.random.default_rng(0)
    mean, variance, noise = 3.0, 0.8, 0.5
    outcomes = rng.normal(rng.normal(mean, variance**0.5, 100_000), noise**0.5)
    believed = (mean / variance + outcomes / noise) / (1 / variance + 1 / noise)
    deviation = prospect_of(1.0, (mean, variance, noise)).deviation
    assert deviation == pytest.approx(believed.std(), rel=0.01)
