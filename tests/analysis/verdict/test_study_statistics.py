"""Intervals, findings and rankings on score tables made by hand."""

import numpy as np
import pandas as pd
import pytest
from planted import declare
from scipy import stats

from netsel import analysis
from netsel_analysis.intervals import estimate, holm
from netsel_analysis.ladder.metrics import METRICS

NOISE = np.array([1, -1, 0.5, -0.5, 0.8, -0.8, 0.2, -0.2])
LEVELS = ["paper", "fitted", "fitted-per-type", "resampled", "replayed", "closed-loop"]


def scores_of(per_level, settings="retuned", horizon="scenario", metric="mean_reward"):
    """`per_level` is {level: {policy: value per seed}}."""
    rows = [
        {"horizon": horizon, "level": level, "settings": settings, "policy": policy}
        | {"seed": seed, "pooled": 1, **dict.fromkeys(METRICS, np.nan), metric: value}
        for level, policies in per_level.items()
        for policy, values in policies.items()
        for seed, value in enumerate(
            np.broadcast_to(values, np.size(values) if np.ndim(values) else 8)
        )
    ]
    return pd.DataFrame(rows)


def leads(means, noise=0.01, **options):
    """Policy a leads b by `means` up the ladder, while seeds differ much more than that."""
    base = 3 + NOISE / 2
    per_level = {
        level: {"a": base + mean + noise * np.roll(NOISE, index), "b": base}
        for index, (level, mean) in enumerate(zip(LEVELS, means, strict=False))
    }
    return scores_of(per_level, **options)


def tuning_of(rows):
    table = pd.DataFrame(rows, columns=["level", "policy", "mean_reward"])
    return table.assign(horizon="scenario", candidate=table["policy"], chosen=True)


def test_an_interval_is_students():
    values = np.random.default_rng(0).normal(0.1, 0.2, 7)
    expected = stats.ttest_1samp(values, 0)
    assert estimate(values).p_value == pytest.approx(expected.pvalue)
    assert estimate(values).interval(0.9) == pytest.approx(expected.confidence_interval(0.9))


@pytest.mark.parametrize("values", [[], [0.3], [0.3, 0.3], [0.3, np.nan]])
def test_too_few_seeds_give_no_interval(values):
    (judged,) = holm([estimate(values)])
    assert np.isnan(judged.low) and judged.sign == 0 and not judged.within(1)


def test_intervals_exclude_zero_exactly_where_holm_rejects():
    rng = np.random.default_rng(1)
    for _ in range(200):
        samples = rng.normal(rng.uniform(0, 1.5, (5, 1)), 1, (5, 8))
        p_values = stats.ttest_1samp(samples, 0, axis=1).pvalue
        order = np.argsort(p_values)
        rejected = np.maximum.accumulate(p_values[order] * np.arange(5, 0, -1)) < 0.05
        judged = holm([estimate(sample) for sample in samples])
        assert [judged[index].sign != 0 for index in order] == rejected.tolist()


def test_overlapping_pools_do_not_narrow_the_interval():
    own = np.random.default_rng(2).normal(size=(2000, 10))
    pooled = np.mean([np.roll(own, by, axis=1) for by in (0, 1, 3, 7)], axis=0)
    variances = [estimate(values, pooled=4).standard_error ** 2 for values in pooled]
    assert np.mean(variances) == pytest.approx(1 / 10, rel=0.05)


def test_the_seeds_asked_for_give_the_stated_power():
    values = 0.06 + 0.1 * NOISE / NOISE.std(ddof=1)
    total = len(values) + estimate(values).more_seeds(alpha=0.05)
    trials = np.random.default_rng(3).normal(0.06, 0.1, (4000, total))
    assert np.mean(stats.ttest_1samp(trials, 0, axis=1).pvalue < 0.05) == pytest.approx(
        0.8, abs=0.04
    )


@pytest.mark.parametrize(
    ("means", "noise", "finding", "outcome", "step"),
    [
        ([0.2] * 6, 0.01, "better", "survives", None),
        ([0.2, 0.2, 0.2, -0.2, -0.2, -0.2], 0.01, "worse", "swaps", "resampled"),
        ([0.2, 0.2, 0.2, 0.2, 0.15, 0], 0.01, "equivalent", "changes", "closed-loop"),
        ([0.1, 0.4, 0.4, 0.4, 0.4, 0.4], 0.01, "better", "survives", "fitted"),
        ([0.02, 0.02, 0.02, 0.02, -0.02, -0.02], 0.005, "equivalent", "survives", None),
        ([0.3, 0.2, 0.2, 0.2, 0.1, -0.05], 0.3, "inconclusive", "inconclusive", None),
    ],
)
def test_the_verdict_names_the_outcome_and_its_step(means, noise, finding, outcome, step):
    row = analysis.verdict(leads(means, noise), declare(("a", "b"))).iloc[0]
    assert (row["finding"], row["outcome"], row["step"]) == (finding, outcome, step)
    assert (row["difference"], row["paper_difference"]) == pytest.approx((means[-1], means[0]))
    assert (row["more_seeds"] > 0) == (outcome == "inconclusive")


def test_a_contrast_is_judged_on_the_highest_level_and_the_seeds_that_both_have():
    scores = leads([0.2] * 6)
    lacking = (scores["policy"] == "b") & (
        (scores["level"] == "closed-loop") | (scores["seed"] == 3)
    )
    row = analysis.verdict(scores[~lacking], declare(("a", "b"))).iloc[0]
    assert (row["level"], row["seeds"], row["finding"]) == ("replayed", 7, "better")


def test_the_horizon_is_a_step_of_its_own():
    scores = pd.concat([leads([0.0] * 5), leads([0.3] * 4, horizon="paper")])
    steps = analysis.contrast_steps(scores, declare(("a", "b")))
    horizon = steps["horizon"] == "paper to scenario"
    assert steps.loc[horizon, "difference"].tolist() == pytest.approx([-0.3] * 4)
    assert steps.loc[~horizon, "difference"].abs().max() < 1e-9
    assert analysis.verdict(scores, declare(("a", "b")))["finding"].tolist() == [
        "equivalent",
        "better",
    ]


def test_rank_correlation_and_swaps():
    noise = NOISE / 100
    scores = scores_of(
        {
            "paper": {"a": 3 + noise, "b": 2.0, "c": 1.0},
            "fitted": {"a": 3 + noise, "b": 2.0, "c": 1.0},
            "replayed": {"a": 2 + noise, "b": 3.0, "c": 1.0},
        }
    )
    assert analysis.rank_correlation(scores)["tau"].tolist() == pytest.approx([1, 1 / 3, 1 / 3])
    assert analysis.swaps(scores)[["first", "second", "step"]].values.tolist() == [
        ["a", "b", "replayed"]
    ]
    assert analysis.lead_over(scores, "a")["finding"].tolist() == ["better", "worse"]


def test_deployment_uses_winners_from_the_tuning_seeds_and_the_carried_settings():
    retuned = scores_of({"paper": {"a": 3.0, "b": 4.0}, "replayed": {"a": 3.9, "b": 3.5}})
    carried = scores_of({"paper": {"a": 3.0}, "replayed": {"a": 3.2 + NOISE / 100}}, "carried")
    tuning = tuning_of(
        [("paper", "a", 2), ("paper", "b", 1), ("replayed", "a", 1), ("replayed", "b", 2)]
    )
    row = analysis.deployment_loss(pd.concat([retuned, carried]), tuning).iloc[-1]
    assert (row["paper_winner"], row["winner"], row["step"]) == ("a", "b", "replayed")
    assert row["difference"] == pytest.approx(0.3)


def test_replay_error_is_paired_and_judged_against_the_margin():
    base = 3 + NOISE
    replayed = {"near": base + NOISE / 100, "far": base + 0.2 + NOISE / 100, "noisy": base + NOISE}
    closed = dict.fromkeys(replayed, base[:6])
    errors = analysis.replay_error(scores_of({"replayed": replayed, "closed-loop": closed}))
    assert errors["agreement"].tolist() == ["agrees", "differs", "inconclusive"]
    assert errors["difference"][1] == pytest.approx(0.2) and set(errors["seeds"]) == {6}


def test_the_regret_ratio_is_against_the_rival_picked_in_tuning():
    regrets = {"ours": 0.1 + NOISE / 50, "x": 0.2 + NOISE / 25, "y": 0.15}
    scores = scores_of({"replayed": regrets}, metric="expected_regret")
    tuning = tuning_of([("replayed", "ours", 5), ("replayed", "x", 4), ("replayed", "y", 3)])
    row = analysis.regret_ratio(scores, tuning, "ours", ["x", "y"]).iloc[0]
    assert row["rival"] == "x"
    assert [row["low"], row["ratio"], row["high"]] == pytest.approx([0.5] * 3)


def test_the_regret_ratios_interval_stays_above_zero_and_covers_the_truth():
    rng = np.random.default_rng(0)
    tuning = tuning_of([("replayed", "ours", 5), ("replayed", "x", 4)])
    rows = []
    for _ in range(100):
        regrets = {"ours": rng.gamma(1, 0.05, len(NOISE)), "x": rng.gamma(1, 0.1, len(NOISE))}
        scores = scores_of({"replayed": regrets}, metric="expected_regret")
        rows.append(analysis.regret_ratio(scores, tuning, "ours", ["x"]))
    ratios = pd.concat(rows)
    assert (ratios["low"] > 0).all()
    assert 0.88 <= ((ratios["low"] < 0.5) & (ratios["high"] > 0.5)).mean() < 1
