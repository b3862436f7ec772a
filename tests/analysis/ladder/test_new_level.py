"""A level is one record: adding one changes no other level, and the whole report shows it."""

from dataclasses import replace
from unittest.mock import patch

import pandas as pd
from planted import climb, declare, draw_recording, make_problem

from netsel import analysis
from netsel_analysis.ladder.levels import LEVELS, Fitted, Level
from netsel_analysis.models.families import PAPER_MODEL
from netsel_analysis.verdict.scores import regret_curves

PROBLEM = make_problem(flows=60)
POLICIES = ["thompson", "random"]


def model_of(epoch, kind, network):
    return replace(PAPER_MODEL, throughput_mean_mbps=2 + 5 * (epoch == network))


def test_each_level_has_a_stream_of_its_own():
    assert len({level.stream for level in LEVELS.values()}) == len(LEVELS)


def test_a_new_level_shifts_no_other_and_is_drawn_with_them():
    recordings = {seed: draw_recording(PROBLEM, model_of, seed, epochs=2) for seed in range(4)}
    before = climb(PROBLEM, recordings, POLICIES, paper_horizon=200)["scores"]
    new = Level("per-network", "each network's own parameters", Fitted(("network",)), stream=99)
    first, *others = LEVELS.items()
    with patch.dict(LEVELS, [first, (new.name, new), *others], clear=True):
        scores = climb(PROBLEM, recordings, POLICIES, paper_horizon=200)["scores"]
        old_levels = scores[scores["level"] != new.name].reset_index(drop=True)
        pd.testing.assert_frame_equal(old_levels, before, check_exact=True)
        assert set(scores.loc[scores["level"] == new.name, "horizon"]) == {"scenario", "paper"}

        closed_loop = scores.query("level == 'replayed'").assign(level="closed-loop")
        scores, names = pd.concat([scores, closed_loop]), list(LEVELS)
        panels = analysis.regret_figure(regret_curves(scores)).axes
        assert [panel.get_title() for panel in panels] == names and len(names) == 7
        assert len(analysis.ladder_figure(scores).axes[0].get_xticks()) == len(names)
        leads = analysis.contrast_levels(scores, declare(POLICIES))
        labels = analysis.contrast_figure(leads).axes[0].get_yticklabels()
        assert [label.get_text() for label in labels] == names
        steps = analysis.contrast_steps(scores, declare(POLICIES))
        assert len(steps[steps["level"] == new.name]) == 3  # at each horizon, and between them
