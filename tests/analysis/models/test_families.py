import dataclasses

import numpy as np
import pytest
from scipy import stats

from netsel_analysis.models.families import KPIS, PAPER_MODEL, KpiModel, fit_model
from netsel_analysis.models.goodness import goodness_of_fit
from netsel_bridge.errors import InputError

WIDE = KpiModel(8.0, 2.0, -0.02, 0.05, 2.0, 30.0)


def scipy_family(model, kpi):
    first, second = model.parameters(kpi)
    if kpi == "throughput_mbps":
        return stats.invgauss(first / second, scale=second)
    if kpi == "delay_s":
        return stats.truncnorm(-first / second, np.inf, first, second)
    return stats.beta(first, second)


@pytest.mark.parametrize("model", [PAPER_MODEL, WIDE])
@pytest.mark.parametrize("kpi", KPIS)
def test_draws_cdf_and_mean_match_scipy(model, kpi):
    sample = model.draw(np.random.default_rng(0), 5000)[KPIS.index(kpi)]
    family = scipy_family(model, kpi)
    assert stats.kstest(sample, family.cdf).pvalue > 0.01
    assert model.cdf(kpi, sample) == pytest.approx(family.cdf(sample), abs=1e-9)
    assert model.mean(kpi) == pytest.approx(family.mean())


@pytest.mark.parametrize("model", [PAPER_MODEL, WIDE])
def test_a_fit_has_the_moments_of_its_sample(model):
    samples = model.draw(np.random.default_rng(1), 2000)
    fitted = fit_model(*samples)
    for kpi, sample in zip(KPIS, samples, strict=True):
        family = scipy_family(fitted, kpi)
        assert (family.mean(), family.std()) == pytest.approx((sample.mean(), sample.std()), 1e-4)


def test_silent_flows_are_a_separate_mass():
    model = dataclasses.replace(PAPER_MODEL, silent_share=0.3)
    fitted = fit_model(*model.draw(np.random.default_rng(2), 100_000))
    assert dataclasses.astuple(fitted) == pytest.approx(dataclasses.astuple(model), rel=0.08)


def test_a_kpi_that_was_not_measured_is_never_invented():
    thin = ([np.nan, np.nan], [0.02, 0.03], [0.0, 0.0])
    assert np.isnan(fit_model(*thin).draw(np.random.default_rng(0), 3)[0]).all()
    assert fit_model(*thin, fallback=WIDE).parameters("throughput_mbps") == (8.0, 2.0)
    assert fit_model([0.0], [np.nan], [1.0]).silent_share == 1


def test_awkward_samples_keep_their_means():
    rng = np.random.default_rng(3)
    for _ in range(200):
        size = rng.integers(1, 5)
        samples = [
            rng.choice(values, size) for values in ([0, 0.01, 90], [0, 0.01, 2], [0, 0.5, 1])
        ]
        model = fit_model(*samples)
        for kpi, sample, drawn in zip(KPIS, samples, model.draw(rng, 200), strict=True):
            assert model.mean(kpi) == pytest.approx(sample.mean(), abs=1e-9)
            assert np.isfinite(drawn).all() and drawn.min() >= 0
            assert 0 <= goodness_of_fit(model, kpi, sample)[0] <= 1


def test_bad_values_are_refused():
    with pytest.raises(InputError, match="loss_rate"):
        fit_model([1.0], [0.1], [2.0])
    with pytest.raises(InputError, match="delay_scale_s"):
        dataclasses.replace(PAPER_MODEL, delay_scale_s=0.0)


@pytest.mark.parametrize("size", [7, 30_000])
@pytest.mark.parametrize("kpi", KPIS)
def test_distances_match_scipy(kpi, size):
    other = KpiModel(5.0, 9.0, 0.03, 0.02, 3.0, 60.0)
    sample = other.draw(np.random.default_rng(4), size)[KPIS.index(kpi)]
    family = scipy_family(WIDE, kpi)
    ks, wasserstein = goodness_of_fit(WIDE, kpi, sample)
    assert ks == pytest.approx(stats.kstest(sample, family.cdf).statistic, abs=2e-4)
    reference = family.rvs(400_000, random_state=5)
    assert wasserstein == pytest.approx(stats.wasserstein_distance(sample, reference), rel=0.03)


def test_no_loss_fits_a_model_of_no_loss():
    zeros = np.zeros(50)
    assert goodness_of_fit(fit_model(1.0, 0.1, zeros), "loss_rate", zeros)[0] < 1e-4
