"""A recording scored again from its KPIs, against one simulated with that scoring."""

import pytest
from msgspec.structs import replace
from pandas.testing import assert_frame_equal

import netsel
from netsel.experiments.campaign import run_campaign
from netsel.simulate.run import RunTask
from netsel.workers.task import Failure
from netsel_agent.mos import default_table
from netsel_agent.registry import parse_policy

CURVES = """traffic_type,technology,b,c,g,h,p,q,alpha,beta,gamma
online-game,,0.7,4,-0.5,0.08,0,5.55,3.8,1,1
online-game,wifi,0.7,60,-0.5,0.08,0,5.55,3.8,1,1
"""
SCENARIO = netsel.Scenario(
    name="rescored",
    flows=4,
    flow_duration_s=0.2,
    drain_s=0.1,
    warmup_s=1,
    traffic_types=["online-game"],
    users=[netsel.Still(position_m=(5, 0))],
    networks=[
        netsel.Wifi(name="near"),
        netsel.Wifi(name="away", channel=44, position_m=(5000, 0)),
        netsel.Lte(name="lte", position_m=(400, 0)),
    ],
)


def test_another_scoring_needs_no_new_packets(tmp_path, monkeypatch, caplog):
    (tmp_path / "curves.csv").write_text(CURVES)
    scorings = {"mos_table": str(tmp_path / "curves.csv")}, {}, {"round_mos": False}
    scorings += ({"shared_agent": True},)
    first, *others = (netsel.load_scenario(replace(SCENARIO, **each)) for each in scorings)
    simulated = [netsel.record(scenario) for scenario in others]
    (stored,) = run_campaign([RunTask(first, 1, None)], tmp_path / "out", jobs=1)

    monkeypatch.setattr(RunTask, "execute", lambda spec: 1 / 0)
    made = run_campaign([RunTask(each, 1, None) for each in others], tmp_path / "out", jobs=1)
    for ours, theirs in zip(made, simulated, strict=True):
        assert_frame_equal(ours.flows, theirs.flows, check_exact=True)
        assert ours.manifest["scenario"] == theirs.manifest["scenario"]
        assert ours.flows["mos"].mean() != pytest.approx(stored.flows["mos"].mean())

    # Whatever the default table has become, a replay keeps to the stored one.
    replayed = netsel.replay(simulated[0], "ucb1")
    monkeypatch.setattr("netsel.scenarios.problem.default_table", lambda: 1 / 0)
    assert_frame_equal(netsel.replay(simulated[0], "ucb1"), replayed, check_exact=True)
    monkeypatch.setattr("netsel.scenarios.problem.default_table", default_table)
    simulated[0].manifest["code"]["scoring"] = "a formula with the same values"
    assert_frame_equal(netsel.replay(simulated[0], "ucb1"), replayed, check_exact=True)
    assert "stored MOS" not in caplog.text

    unlike = [RunTask(others[0], 2, None), RunTask(others[0], 1, parse_policy("random"))]
    unlike.append(RunTask(replace(others[0], flows=5), 1, None))
    assert all(isinstance(x, Failure) for x in run_campaign(unlike, tmp_path / "out", jobs=1))
