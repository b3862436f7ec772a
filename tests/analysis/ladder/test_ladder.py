"""What each level draws, how policies are tuned, and what a run is measured by."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import KPIS, climb, draw_recording, make_problem
from scipy.stats import ks_2samp

from netsel import analysis
from netsel.simulate.deciders import LocalDecider
from netsel_agent.policy import Policy
from netsel_agent.registry import parse_policy
from netsel_agent.runner import flows_of
from netsel_analysis.ladder.levels import LEVELS
from netsel_analysis.ladder.metrics import Yardstick
from netsel_analysis.ladder.recordings import Contexts
from netsel_analysis.ladder.trials import Trials
from netsel_analysis.models.families import KpiModel
from netsel_analysis.verdict.scores import regret_curves
from netsel_bridge.errors import InputError
from netsel_bridge.messages import PROTOCOL_VERSION, Hello, Offer

BASE = KpiModel(4.0, 40.0, 0.05, 0.005, 0.075, 50.0)
PROBLEM = make_problem(types=("file-sharing", "voice-call"), flows=400)


def model_of(epoch, kind, network):
    """Voice shows almost no throughput and half the delay. The faster network changes once."""
    throughput_mbps = 0.01 if kind else 12.0 if epoch == network else 2.0
    return replace(BASE, throughput_mean_mbps=throughput_mbps, delay_location_s=0.1 / (1 + kind))


@pytest.fixture(scope="module")
def recordings():
    return {seed: draw_recording(PROBLEM, model_of, seed, epochs=2) for seed in range(4)}


def cell(trial, column, epoch, kind, network):
    rows = (trial.contexts.epoch == epoch) & (trial.contexts.traffic_type == kind)
    return getattr(trial.table, column)[rows, network]


def test_each_level_adds_its_one_thing(recordings):
    trials = Trials(PROBLEM, recordings)
    levels = ("paper", "fitted", "fitted-per-type", "resampled", "replayed")
    paper, fitted, per_type, resampled, replayed = (
        trials.build("scenario", level, [1]) for level in levels
    )
    assert paper.table.delay_s.mean() == pytest.approx(0.6511, rel=0.25)
    for kind, delay_s in enumerate((0.1, 0.05)):
        assert cell(fitted, "delay_s", 0, kind, 0).mean() == pytest.approx(0.075, abs=0.01)
        assert cell(per_type, "delay_s", 0, kind, 0).mean() == pytest.approx(delay_s, abs=0.003)
    assert cell(fitted, "throughput_mbps", 1, 0, 1).mean() == pytest.approx(12, rel=0.2)

    shuffled, in_order = (
        np.column_stack([cell(trial, kpi, 1, 0, 0) for kpi in KPIS]).tolist()
        for trial in (resampled, replayed)
    )
    assert shuffled != in_order and sorted(shuffled) == sorted(in_order)
    assert replayed.table.mos.ravel().tolist() == recordings[1]["mos"].tolist()


@pytest.mark.parametrize("level", ["fitted", "fitted-per-type"])
def test_the_report_describes_the_fit_that_is_played(level):
    def record(seed):  # seeds so unlike each other that one fit to both would be far from either
        model = replace(BASE, delay_location_s=0.05 + 0.4 * seed)
        return draw_recording(PROBLEM, lambda *_: model, seed).assign(seed=seed)

    recordings = {seed: record(seed) for seed in (0, 1)}
    trials = Trials(PROBLEM, recordings)
    played = [trials.build("scenario", level, [seed]).table.delay_s.ravel() for seed in recordings]
    samples = analysis.kpi_samples(pd.concat(recordings.values()))
    described = samples.loc[samples["source"] == level, "delay_s"]
    assert ks_2samp(np.concatenate(played), described).statistic < 0.05


class Listener(Policy):
    def __init__(self, heard):
        super().__init__(PROBLEM)
        self.heard = heard

    def choose(self, flow):
        return flow.id % 2

    def update(self, flow, network, outcome):
        self.heard.append((flow, outcome))


@pytest.mark.parametrize("shared_agent", [False, True])
@pytest.mark.parametrize("level", [name for name, level in LEVELS.items() if level.outcomes])
def test_every_level_gives_a_policy_the_same_fields(level, shared_agent, monkeypatch):
    flows = draw_recording(PROBLEM, model_of, 0, epochs=2, users=3)
    flows = flows.assign(offered_mbps=1.1 * flows["throughput_mbps"], jitter_s=flows["delay_s"] / 9)
    heard = []
    trial = Trials(PROBLEM, {0: flows}, shared_agent=shared_agent).build("scenario", level, [0])
    monkeypatch.setattr("netsel_analysis.ladder.trials.build_policy", lambda *_: Listener(heard))
    trial.choices(None)
    contexts = sorted((flow.id, flow.user, flow.time_s, flow.traffic_type) for flow, _ in heard)
    recorded = flows[["flow", "user", "start_s", "traffic_type"]].drop_duplicates()
    assert contexts == list(recorded.itertuples(index=False, name=None))
    for _, outcome in heard:
        assert outcome.jitter_s > 0 and outcome.offered_mbps >= outcome.throughput_mbps


def test_jitter_tells_networks_apart_only_from_the_fitted_level_up(recordings):
    flows = recordings[0].assign(jitter_s=(recordings[0]["network"] == "b") * 0.01)
    trials = Trials(PROBLEM, {0: flows})
    paper, fitted = (
        trials.build("scenario", x, [0]).table.jitter_s.mean(axis=0) for x in ("paper", "fitted")
    )
    assert paper == pytest.approx([0.005, 0.005], abs=0.001)
    assert fitted == pytest.approx([0, 0.01])


def test_silent_flows_are_a_mass_and_unavailable_networks_stay_out(recordings):
    flows = recordings[0].copy()
    away = (flows["network"] == "b") & (flows["flow"] < 100) | (flows["flow"] == 0)
    silent = (flows["network"] == "a") & (flows["flow"] % 4 == 1)
    flows.loc[away | silent, [*KPIS, "mos"]] = [0, np.nan, 1, 1]
    flows["available"] = ~away
    trial = Trials(PROBLEM, {0: flows}, 20_000).build("paper", "fitted", [0])
    delivered = ~np.isnan(trial.table.delay_s)
    assert (~delivered[50:, 0]).mean() == pytest.approx(0.25, abs=0.02)
    assert np.array_equal(delivered[:, 1], np.arange(20_000) >= 5000)
    assert np.array_equal(np.bincount(trial.contexts.epoch), [10_000, 10_000])
    assert (trial.table.mos[~delivered] == 1).all()


def test_a_partial_recording_is_refused(recordings):
    for broken in (recordings[0].drop(index=5), recordings[0][:-1], recordings[0][:0]):
        with pytest.raises(InputError, match="one row per flow and network"):
            Trials(PROBLEM, {0: broken})


def test_small_cells_pool_seeds_evenly_and_large_ones_do_not(recordings):
    assert Trials(PROBLEM, recordings).pools([1, 2, 3]) == [[1], [2], [3]]
    short = make_problem(flows=40)
    few = {seed: draw_recording(short, model_of, seed, epochs=2) for seed in range(10)}
    pools = np.array(Trials(short, few).pools(range(10)))
    assert pools[:, 0].tolist() == list(range(10)) and 3 <= pools.shape[1] <= 5
    assert set(np.bincount(pools.ravel())) == {pools.shape[1]}


def test_settings_come_from_the_tuning_seeds_alone(recordings):
    others = {0: recordings[0]} | {seed + 10: recordings[seed] for seed in (1, 2)}
    first, second = (
        climb(PROBLEM, each, ["ucb1", "m-ucb"], ["paper", "replayed"])
        for each in (recordings, others)
    )
    pd.testing.assert_frame_equal(first["tuning"], second["tuning"])
    groups = first["tuning"].groupby(["level", "policy"])
    assert set(groups.size()) == {8} and set(groups["chosen"].sum()) == {1}
    assert sorted(first["tuning"].query("chosen")["mean_mos"]) == sorted(groups["mean_mos"].max())
    assert set(first["scores"]["seed"]) == {1, 2, 3}

    carried = first["tuning"].query("chosen and level == 'paper' and policy == 'ucb1'")["candidate"]
    alone = climb(PROBLEM, recordings, carried, ["paper", "replayed"])["scores"]
    query = "level == 'replayed' and settings == 'carried' and policy.str.startswith('ucb1')"
    assert (
        first["scores"].query(query)["mean_mos"].tolist() == alone.query(query)["mean_mos"].tolist()
    )


def test_regret_is_against_means_from_other_seeds(recordings):
    scores = climb(PROBLEM, recordings, ["fixed:a"], ["paper", "replayed"])["scores"]
    row = scores.query("level == 'replayed' and seed == 1").iloc[0]
    others = pd.concat([recordings[seed] for seed in (0, 2, 3)])
    means = others.groupby(["condition", "traffic_type", "network"])["mos"].mean().unstack()
    run = recordings[1].query("network == 'a'")
    expected = run.join((means.max(axis=1) - means["a"]).rename("gap"), on=means.index.names)["gap"]
    assert row["expected_regret"] == pytest.approx(expected.mean())
    assert row["best_share"] == pytest.approx((expected <= 0.02).mean())
    assert (row["mean_mos"], row["switch_rate"]) == pytest.approx((run["mos"].mean(), 0))
    per_flow = analysis.expected_regret(run, others)["expected_regret"]
    assert per_flow.tolist() == pytest.approx(expected.tolist())


def test_threads_change_nothing_at_the_papers_horizon(recordings):
    policies, levels = ["thompson", "random"], ["resampled"]
    alone, threaded = (
        climb(PROBLEM, recordings, policies, levels, jobs=jobs, paper_horizon=10_000)["scores"]
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(alone, threaded)
    long = alone.query("horizon == 'paper' and policy == 'random'")
    curve, per_flow = regret_curves(long).iloc[-1], long["expected_regret"].mean()
    assert (curve["flows"], curve["regret"]) == pytest.approx((10_000, 10_000 * per_flow))


def test_recovery_and_ties_by_hand():
    epoch, zeros = np.repeat([0, 1, 2], 100), np.zeros(300, int)
    contexts = Contexts(
        zeros, epoch, epoch, zeros, zeros, np.ones((300, 2), bool), np.zeros((300, 2))
    )
    yardstick = Yardstick(contexts, np.array([[[4, 3]], [[3, 4]], [[4, 3.99]]]))
    late = yardstick.metrics(yardstick.regret((np.arange(300) >= 130).astype(int)))
    # The window of flows 26 to 35 is the first with under half of its choices stale.
    assert (late["recovery_flows"], late["recovered_share"]) == (26, 1)
    assert (late["best_share"], late["tie_share"]) == pytest.approx((0.9, 1 / 3))
    never = yardstick.metrics(yardstick.regret(zeros))
    assert (never["recovery_flows"], never["recovered_share"]) == (100, 0)


def test_switches_and_fairness_are_per_user():
    flows = pd.DataFrame(
        {
            "flow": range(8),
            "user": [0, 1] * 4,
            "network": ["a", "b", "a", None, "a", "b", "a", "a"],
            "mos": [4, 2, 4, 1, 4, 2, 4, 3],
        }
    )
    users = analysis.user_summary(flows)
    assert users["switch_rate"].tolist() == [0, 0.5]
    assert analysis.jain_index(users["mean_mos"]) == pytest.approx(36 / 40)


def test_users_learn_apart_unless_they_share_an_agent():
    problem = make_problem(flows=40)
    flows = {0: draw_recording(problem, model_of, 0, users=20)}
    spec = parse_policy("ucb1,alpha=0.01")
    for shared, least, most in ((False, 0.5, 0.5), (True, 0.0, 0.3)):
        trial = Trials(problem, flows, shared_agent=shared).build("scenario", "replayed", [0])
        choices = trial.choices(spec)
        assert least <= min(choices.mean(), 1 - choices.mean()) <= most


def test_each_user_has_the_luck_that_it_has_in_closed_loop():
    flows = {7: draw_recording(PROBLEM, model_of, 7, users=3)}
    trial, spec = Trials(PROBLEM, flows).build("scenario", "replayed", [7]), parse_policy("random")
    offers = tuple(Offer(name, "") for name in PROBLEM.network_names)
    hello = Hello(PROTOCOL_VERSION, offers, PROBLEM.traffic_types, flows=400, seed=7, users=3)
    decider = LocalDecider(spec, hello)
    in_closed_loop = [decider.decide(flow, []) for flow in flows_of(trial.table, PROBLEM)]
    assert trial.choices(spec).tolist() == in_closed_loop


def test_hindsight_regret_covers_the_flows_that_the_oracle_tried(recordings):
    run, tried = recordings[0].query("network == 'a'"), recordings[0].query("flow % 10 == 0")
    outcomes = tried["mos"].to_numpy().reshape(-1, 2)
    regret = analysis.hindsight_regret(run, tried)["hindsight_regret"]
    assert regret.tolist() == (outcomes.max(axis=1) - outcomes[:, 0]).tolist() and regret.any()


def test_a_policy_that_raises_is_listed_and_the_others_go_on(recordings, tmp_path):
    (tmp_path / "late.py").write_text(
        "import netsel\n"
        "class Late(netsel.Policy):\n"
        "    def choose(self, flow): return 0\n"
        "    def update(self, flow, network, outcome):\n"
        "        if outcome.delay_s < 0.2: raise KeyError('too quick')\n"
    )
    name = f"{tmp_path}/late.py:Late"
    tables = climb(PROBLEM, recordings, [name, "random"], ["paper", "replayed"])
    scored = set(tables["scores"][["level", "policy"]].itertuples(index=False, name=None))
    assert scored == {("paper", name), ("paper", "random"), ("replayed", "random")}
    assert tables["failures"]["seed"].tolist() == [0, 1, 2, 3]
    message = f"KeyError: 'too quick'\nRaised in {tmp_path}/late.py:5"
    assert set(tables["failures"]["message"]) == {message}
