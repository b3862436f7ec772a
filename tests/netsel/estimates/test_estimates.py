"""What an estimate counts and leaves untouched. benchmarks/estimates.py checks its accuracy."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from policy_worlds import table_of
from small_worlds import LTE, WIFI, scenario
from typer.testing import CliRunner

import netsel
from netsel import Load, Waypoints, replace
from netsel.cli import app
from netsel.cli.estimate import duration_text
from netsel.estimates import policies
from netsel.estimates.jobs import Estimate
from netsel.estimates.pilot import Pilot
from netsel.estimates.runs import RunCosts
from netsel.estimates.scenes import scenes_of
from netsel.simulate.run import RunTask
from netsel.simulate.work import Work
from netsel_agent.registry import build_policy, parse_policy
from netsel_ns3.scenario.pauses import unobserved_periods_s
from netsel_ns3.scenario.world import World

DIARIST = """
import netsel
class Diarist(netsel.Policy):
    flows_ever = 0
    def choose(self, flow):
        Diarist.flows_ever += 1
        with open("diary.txt", "a") as diary:
            print(flow.id, file=diary)
        return Diarist.flows_ever % 2
"""
SMALL = json.dumps(msgspec.to_builtins(scenario(flows=2, networks=[WIFI])))
TCP = "attributes.ns3::TcpL4Protocol::SocketType"
STUDY = {"policies": ["ucb1", "random"], "tuning_seeds": 1, "paper_horizon": 0, "jobs": 1}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {x: x.is_file() and (x.read_bytes(), x.stat().st_mtime_ns) for x in Path().rglob("*")}


def work_of(job, *args, **kwargs):
    def stop(work):
        raise StopIteration(work)

    with pytest.raises(StopIteration) as stopped:
        job(*args, **kwargs, announce=stop)
    return stopped.value.value


@pytest.mark.parametrize(
    "words",
    [
        ["run", SMALL, "--policy=random"],
        ["record", SMALL],
        ["sweep", SMALL, "--policy=random"],
        ["study", SMALL, "--policy=random", "--paper-horizon=100"],
        ["paper", "--steps=100"],
    ],
    ids=lambda words: words[0],
)
def test_a_dry_run_writes_nothing_and_refuses_what_the_command_would(words):
    netsel.run(SMALL, "random", seed=7, out="old")
    before = files()
    for options in ["--out=new"], ["--out=old", "--overwrite"]:
        done = CliRunner().invoke(app, [*words, *options, "--dry-run"])
        assert done.exit_code == 0 and done.stdout.startswith("Expected CPU time: about ")
    refused = CliRunner().invoke(app, [*words, "--out=old", "--dry-run"])
    assert refused.exit_code == 1 and "--overwrite" in refused.output
    assert files() == before


def test_a_long_run_is_announced_and_a_users_policy_meets_only_real_flows():
    Path("diarist.py").write_text(DIARIST)
    world = scenario(flows=60, networks=[WIFI, replace(WIFI, name="other", channel=44)])
    words = ["run", msgspec.json.encode(world).decode(), "--policy=diarist.py:Diarist"]
    done = CliRunner().invoke(app, [*words, "--out=told"])
    assert done.output.startswith("Expected CPU time") and "comes on top" in done.output
    assert Path("diary.txt").read_text().split() == [str(flow) for flow in range(60)]
    assert "Expected" not in CliRunner().invoke(app, [*words, "--out=not", "--no-estimate"]).output
    assert netsel.load("told").flows["network"][0] == "other"
    assert_frame_equal(netsel.load("told").flows, netsel.load("not").flows, check_exact=True)


def test_an_attribute_that_turns_the_short_cuts_off_is_named():
    words = [
        "record",
        SMALL,
        "--out=new",
        "--dry-run",
        "--set=attributes.ns3::WifiPhy::CcaSensitivity=-70",
    ]
    assert "off because of ns3::WifiPhy::CcaSensitivity." in CliRunner().invoke(app, words).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["paper", "--out=a-file/inside"], "a file stands where a folder is needed"),
        (["run", SMALL, "--agent=nonsense", "--out=new"], "must be ipc://PATH"),
        (["record", SMALL, "--set=attributes.ns3::Nope::X=1", "--out=new"], "has no attribute"),
        (
            [
                "sweep",
                SMALL,
                "--policy=random",
                f"--vary={TCP}=ns3::TcpBbr,ns3::No",
                "--out=new",
            ],
            "refuses the value",
        ),
    ],
)
def test_a_dry_run_names_what_would_stop_the_command(words, cause):
    Path("a-file").touch()
    done = CliRunner().invoke(app, [*words, "--dry-run"])
    assert done.exit_code == 1 and cause in done.output and "Traceback" not in done.output


def test_a_users_policy_keeps_nothing_of_its_trial_in_this_process():
    Path("diarist.py").write_text(DIARIST + "# Other tests have played the module without this.")
    problem = netsel.default_problem(2)
    spec, table = parse_policy("diarist.py:Diarist"), table_of(problem, np.full((9, 2), 0.05))
    (timing,) = policies.time_policies([(spec, problem, table)])
    assert len(timing.choices) == 9 and type(build_policy(spec, problem, 0)).flows_ever == 0


def test_a_job_of_a_few_flows_gets_no_pilot():
    def is_worth_it(flows):
        return Estimate(Work([RunTask(scenario(flows=flows), 1, None)])).is_worth_making()

    assert not is_worth_it(2) and is_worth_it(300)


def test_a_resumed_sweep_counts_only_the_missing_runs():
    netsel.sweep(SMALL, ["random"], "out", seeds=2, jobs=1)
    work = work_of(netsel.sweep, SMALL, ["random"], "out", seeds=3)
    assert [run.seed for run in work.runs] == [3]


def test_a_resumed_study_counts_only_the_missing_runs(monkeypatch):
    def counted(world, seeds, **options):
        work = work_of(netsel.run_study, world, "out", seeds=seeds, **STUDY, **options)
        return sorted((run.policy.name if run.policy else "", run.seed) for run in work.runs)

    expected = counted(SMALL, seeds=1)
    monkeypatch.setattr("netsel.experiments.study.write_report", lambda out: None)
    netsel.run_study(SMALL, "out", seeds=1, **STUDY)
    stored = [netsel.load(run).manifest for run in Path("out/runs").iterdir()]
    assert expected == sorted(
        (x["policy"]["name"] if x["policy"] else "", x["seed"]) for x in stored
    )
    assert counted(SMALL, seeds=1) == []
    assert counted(SMALL, seeds=2) == [("", 1001), ("random", 1001), ("ucb1", 1001)]
    # Recordings are only scored again.
    unrounded = replace(netsel.load_scenario(SMALL), round_mos=False)
    assert counted(unrounded, seeds=1, overwrite=True) == [("random", 1000), ("ucb1", 1000)]


def test_scenes_keep_a_short_rush_and_the_time_out_of_reach():
    rush = Load(at_fraction=0.5, terminals=20, down_mbps=4)
    rushed = scenario(networks=[replace(LTE, load=[rush, Load(at_fraction=0.55)])])
    quiet, busy = scenes_of(World(rushed), [0])
    assert (quiet.share, busy.share) == pytest.approx((0.95, 0.05))
    assert busy.scenario.networks[0].load[0] == replace(rush, at_fraction=0)
    assert quiet.scenario.networks[0].background_terminals == 20

    # Its load runs from 10 s before the user is in reach, and the scene must keep it running.
    drive = Waypoints(points_m=[(-1000, 0), (1000, 0)], speed_mps=20)
    hotspot = replace(WIFI, load=[replace(rush, at_fraction=0, terminals=4)])
    world = World(scenario(flows=140, networks=[hotspot], users=[drive]))
    paused, running = scenes_of(world, [0])
    in_reach = netsel.schedule_of(world.scenario, 1)["available"].mean()
    assert running.share == pytest.approx(in_reach + (10.7 + 2 * 10) / 98, abs=0.015)
    assert running.users_in_reach == {0: [0]} and paused.users_in_reach == {0: []}
    assert unobserved_periods_s(World(paused.scenario), [0])
    assert not unobserved_periods_s(World(running.scenario), [0])


def test_a_pilots_costs_add_up_as_the_run_would(monkeypatch):
    """Real probes, with costs of round numbers: a flow takes 1 s on lte, and 10 s on wifi."""
    world = scenario(flows=100, networks=[LTE, WIFI], traffic_types=["on-demand-audio"])
    pilot = Pilot([RunTask(world, 1, None)])
    edit, measured = msgspec.structs.replace, []
    for sample, costs in pilot.run():
        probes = [edit(x, cpu_s=10**x.probe.network, settled_s=0.4) for x in costs.probes]
        rounded = edit(costs, start_cpu_s=7, load_cpu_per_s=2, fork_cpu_s=3, probes=probes)
        measured.append((sample, rounded))
    monkeypatch.setattr(pilot, "run", lambda: measured)

    def flows_cpu_s(policy, oracle_share=0.0):
        run = RunTask(world, 1, policy and parse_policy(policy), oracle_share)
        return RunCosts(pilot).total_cpu_s([run]) - 2 * (7 + 2 * (world.end_s - 0.5))

    assert flows_cpu_s("fixed:lte") == pytest.approx(100, abs=1)
    assert flows_cpu_s("fixed:wifi") == pytest.approx(1000, abs=1)
    assert flows_cpu_s(None) == pytest.approx(1100, abs=1)
    assert flows_cpu_s("fixed:lte", 0.5) == pytest.approx(100 + 50 * (10 + 3 + 2 * 0.4), abs=1)


@pytest.mark.parametrize("growth_s", [0, 1e-6])
def test_a_policy_that_slows_down_as_it_learns_is_extrapolated(monkeypatch, growth_s):
    clock_s = [0.0]

    class Slowing(netsel.Policy):
        def choose(self, flow):
            clock_s[0] += 1e-5 + growth_s * flow.id
            return self.available(flow)[0]

    problem = netsel.default_problem(3)
    table = table_of(problem, np.full((10_000, 3), 0.05))
    monkeypatch.setattr(policies, "build_policy", lambda spec, *rest: Slowing(*rest))
    for clock in "process_time", "monotonic":
        monkeypatch.setattr(policies.time, clock, lambda: clock_s[0])
    (timing,) = policies.time_policies([(parse_policy("random"), problem, table)])
    assert timing.cpu_s(100_000) == pytest.approx(1 + growth_s * 100_000**2 / 2, rel=0.01)


def test_a_duration_has_two_digits_and_a_fitting_unit():
    texts = [duration_text(seconds) for seconds in (7.26, 119, 754, 9000, 4e9)]
    assert texts == ["7.3 s", "120 s", "13 min", "2.5 h", "46,000 days"]


def test_only_a_job_can_be_estimated():
    with pytest.raises(netsel.InputError, match="run_study"):
        netsel.estimate_cpu_s(netsel.replay, "recording", "ucb1")
