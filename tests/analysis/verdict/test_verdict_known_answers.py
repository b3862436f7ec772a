"""The whole ladder and verdict on recordings whose answer is known.

NETSEL_KNOWN_ANSWER_STUDIES=100 pytest -s runs that many studies a test and prints the rates.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from planted import climb, correlate_in_time, declare, draw_recording, make_problem
from scipy.optimize import brentq
from scipy.stats import binom

from netsel import analysis
from netsel_analysis.ladder.steps import mean_scores
from netsel_analysis.models.families import PAPER_MODEL, KpiModel
from netsel_analysis.models.synthetic import paper_models, true_mean_mos

WIDE = KpiModel(4.0, 3.0, 0.05, 0.01, 0.075, 50.0)
UCB, CONTEXTUAL, FORGETFUL = "ucb1", "sm-quadratic", "sliding-window-ucb"
POLICIES = ["fixed:a", "fixed:b", UCB, CONTEXTUAL, FORGETFUL, "random"]
CONTRASTS = declare(
    ("fixed:a", "fixed:b"),
    (FORGETFUL, "random"),
    (CONTEXTUAL, UCB),
    (UCB, "random"),
    (CONTEXTUAL, FORGETFUL),
)
PROBLEM = make_problem()


@pytest.fixture(autouse=True)
def no_true_means(monkeypatch):
    """The verdict does not use regret, and its true means would take most of the time."""
    unknown = np.full((2, 2, 2), np.nan)
    monkeypatch.setattr("netsel_analysis.ladder.trials.true_mean_rewards", lambda *_: unknown)


def verdicts(default_studies, record, paper_world, levels=None):
    """Each study has 10 judging and 3 tuning seeds of 300 flows, and five contrasts."""
    for study in range(int(os.environ.get("NETSEL_KNOWN_ANSWER_STUDIES", default_studies))):
        recordings = {seed: record(seed) for seed in range(13 * study, 13 * study + 13)}
        options = {"tuning_seeds": 3, "measure": mean_scores, "paper_world": paper_world}
        tables = climb(PROBLEM, recordings, POLICIES, levels, **options)
        table = analysis.verdict(tables["scores"], CONTRASTS)
        assert table["seeds"].tolist() == [10] * 5  # or failed runs would pass for no alarm
        yield table


def check_rate(name, errors, stated, told_apart):
    """Pass a true error rate of `stated` 19 times in 20, and fail one of `told_apart` as surely."""
    print(f"\n{name}: {sum(errors)} of {len(errors)} studies")
    allowed = binom.ppf(0.95, len(errors), stated)
    assert binom.cdf(allowed, len(errors), told_apart) < 0.05, "too few studies to tell"
    assert sum(errors) <= allowed


def test_recordings_from_the_synthetic_model_rarely_raise_an_alarm():
    def record(seed):
        models = paper_models(2, 2, seed)
        return draw_recording(PROBLEM, lambda epoch, _, network: models[epoch][network], seed, 2)

    studies = verdicts(60, record, paper_models, ["paper", "replayed"])
    alarms = [table["shifted"].any() for table in studies]
    check_rate("false alarms", alarms, stated=0.05, told_apart=0.2)


def test_a_planted_swap_of_015_mos_is_found_with_ten_seeds():
    def lead(throughput_mbps):
        faster = replace(PAPER_MODEL, throughput_mean_mbps=throughput_mbps)
        return (true_mean_mos(faster, PROBLEM) - true_mean_mos(PAPER_MODEL, PROBLEM)).mean()

    faster = replace(PAPER_MODEL, throughput_mean_mbps=brentq(lambda x: lead(x) - 0.15, 3, 30))
    models = [faster, PAPER_MODEL]

    def record(seed):
        return draw_recording(PROBLEM, lambda _, __, network: models[1 - network], seed)

    studies = [t.iloc[0] for t in verdicts(30, record, lambda *_: [models], ["paper", "replayed"])]
    missed = [row["outcome"] != "swaps" for row in studies]
    check_rate("swap missed", missed, stated=0.05, told_apart=0.3)
    assert np.mean([row["paper_difference"] for row in studies]) == pytest.approx(0.15, abs=0.02)
    assert np.mean([row["difference"] for row in studies]) == pytest.approx(-0.15, abs=0.02)


def test_a_planted_time_correlation_is_blamed_on_replay():
    def record(seed):
        return correlate_in_time(draw_recording(PROBLEM, lambda *_: WIDE, seed), seed)

    steps = [table["step"][1] for table in verdicts(20, record, lambda *_: [[WIDE, WIDE]])]
    missed = [step != "replayed" for step in steps]
    check_rate("time correlation not blamed", missed, stated=0.05, told_apart=0.35)


def test_a_planted_dependence_on_traffic_type_is_blamed_on_the_per_type_fit():
    models = [replace(WIDE, throughput_mean_mbps=mean) for mean in (2.0, 6.0)]

    def record(seed):
        return draw_recording(PROBLEM, lambda _, kind, network: models[kind == network], seed)

    steps = [table["step"][2] for table in verdicts(25, record, lambda *_: [[WIDE, WIDE]])]
    missed = [step != "fitted-per-type" for step in steps]
    check_rate("type dependence not blamed", missed, stated=0.15, told_apart=0.5)
