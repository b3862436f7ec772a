"""A table that a user has sorted, or joined without a fresh index, gives the same answers."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from paths import ROOT

import netsel
from netsel import analysis
from netsel.store.results import Result

STORED = ROOT / "tests/stored/format-1"
STUDY = netsel.load(STORED / "commute-study").tables
RECORDING = netsel.load(STORED / "two-cell-recording")
TABLES = STUDY | {
    "recording": RECORDING.flows,
    "run": RECORDING.flows.sample(frac=1, random_state=0).groupby("flow").head(1).sort_index(),
    "ties": STUDY["tuning"].assign(mean_mos=3.0),
}
FIRST, *RIVALS = STUDY["scores"]["policy"].unique()


def shuffled(table):
    return table.sample(frac=1, random_state=1).set_axis(np.arange(len(table)) % 3)


def both_ways(function, arguments):
    for arrange in pd.DataFrame.copy, shuffled:
        yield function(*(arrange(TABLES[x]) if str(x) in TABLES else x for x in arguments))


@pytest.mark.parametrize("policy", ["fixed:wifi", "ucb1"])
def test_replay(policy):
    mixed = Result(RECORDING.manifest, {"flows": shuffled(RECORDING.flows)})
    assert_frame_equal(netsel.replay(mixed, policy), netsel.replay(RECORDING, policy))


@pytest.mark.parametrize(
    "call",
    [
        *([name, "scores"] for name in ("summary", "by_level", "swaps", "replay_error")),
        *([name, "scores", "contrasts"] for name in ("contrast_levels", "contrast_steps")),
        *([name, "recording"] for name in ("kpi_dependence", "kpi_autocorrelation")),
        ["verdict", "scores", "contrasts"],
        ["rank_correlation", "scores"],
        ["lead_over", "scores", FIRST],
        ["winners", "tuning"],
        ["winners", "ties"],
        ["deployment_loss", "scores", "tuning"],
        ["regret_ratio", "scores", "tuning", FIRST, RIVALS],
        ["network_means", "recording"],
        ["kpi_samples", "recording"],
        ["user_summary", "run"],
        ["expected_regret", "run", "recording"],
        ["hindsight_regret", "run", "recording"],
    ],
    ids=lambda call: call[0],
)
def test_tables(call):
    def ordered(table):
        keys = list(table.select_dtypes(exclude="float"))
        return table.sort_values(keys, kind="stable", ignore_index=True)

    if call[0] == "kpi_samples":  # its rows have no key, so compare what is made of them
        tables = map(analysis.kpi_summary, both_ways(analysis.kpi_samples, call[1:]))
    else:
        tables = both_ways(getattr(analysis, call[0]), call[1:])
    assert_frame_equal(*map(ordered, tables))


@pytest.mark.parametrize(
    "call",
    [
        ["regret_figure", "regret_curves"],
        ["kpi_figure", "kpi_quantiles"],
        ["autocorrelation_figure", "kpi_autocorrelation"],
        ["timeline_figure", "run"],
    ],
    ids=lambda call: call[0],
)
def test_figures(call):
    first, second = (
        [sorted(str(line.get_xydata().round(6)) for line in panel.lines) for panel in figure.axes]
        for figure in both_ways(getattr(analysis, call[0]), call[1:])
    )
    assert first == second
