"""Real faults in real processes, through the command line."""

import os
import shlex
import signal
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from processes import Family
from toy_tasks import SHORT

import netsel
from netsel.simulate.simulators import plan_jobs

FINISHED_FLOWS = 3
# It marks the moment for the fault. While the file `hold` exists it keeps the run waiting.
POLICY = f"""
import os, time
import netsel

class Probe(netsel.Policy):
    def __init__(self, problem, seed, fault=""):
        super().__init__(problem, seed)
        self.fault = fault

    def choose(self, flow):
        if flow.id == {FINISHED_FLOWS}:
            open(f"reached-{{os.getpid()}}", "w").close()
            while os.path.exists("hold"):
                time.sleep(0.05)
            if self.fault == "raise":
                raise ZeroDivisionError("my own mistake")
            if self.fault == "exit":
                raise SystemExit(0)
        return flow.id % 2
"""
PROBE = "probe.py:Probe"
SET_SHORT = [f"--set={override}" for override in SHORT]
ENDLESS = ("--flows", 5000)


class Bench:
    """A working folder, and a folder for temporary files in which nothing may be left."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.temporary = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.endpoint = f"ipc://{self.temporary}/agent"
        self._stack = stack
        (folder / "probe.py").write_text(POLICY)

    def netsel(self, *words):
        family = Family(
            "-m", "netsel", *words, cwd=self.folder, env={"TMPDIR": str(self.temporary)}
        )
        return self._stack.enter_context(family)

    def run(self, *words, out="out"):
        return self.netsel("run", "two-cell", "--out", out, "--no-estimate", *SET_SHORT, *words)

    def reach_the_fault(self, family):
        family.wait_for(lambda: list(self.folder.glob("reached-*")))

    def assert_nothing_left(self):
        assert list(self.temporary.iterdir()) == []

    def assert_reported(self, run, *causes):
        """The run ends in time, says why and how to repeat it, and keeps its finished flows."""
        assert run.ends() != 0
        for text in (*causes, "netsel run two-cell", "--flows 5000", "marked incomplete"):
            assert text in run.output
        assert "Traceback" not in run.output
        with pytest.raises(netsel.InputError, match="incomplete"):
            netsel.load(self.folder / "out")
        kept = netsel.load(self.folder / "out", allow_incomplete=True).flows
        assert list(kept.flow[:FINISHED_FLOWS]) == list(range(FINISHED_FLOWS))
        assert kept.mos.notna().all()


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield Bench(tmp_path, stack)


def host_of(family):
    (host,) = psutil.Process(family.parent.pid).children()
    return host


@pytest.mark.parametrize(
    ("victim", "sent", "cause"),
    [
        ("domain", signal.SIGABRT, "aborted"),
        ("host", signal.SIGKILL, "host was killed by SIGKILL"),
    ],
)
def test_a_simulator_dies(bench, victim, sent, cause):
    run = bench.run("--policy", PROBE, *ENDLESS)
    bench.reach_the_fault(run)
    process = host_of(run) if victim == "host" else host_of(run).children()[0]
    with open(f"/proc/{process.pid}/fd/2", "a") as its_output:
        its_output.write("its last words\n")
    process.send_signal(sent)
    bench.assert_reported(run, cause, "ns-3's output", "its last words")
    bench.assert_nothing_left()


def test_a_policy_raises(bench):
    run = bench.run("--policy", f"{PROBE},fault=raise", *ENDLESS)
    bench.reach_the_fault(run)
    bench.assert_reported(run, "ZeroDivisionError: my own mistake", "probe.py, line")
    bench.assert_nothing_left()


def test_ctrl_c(bench):
    run = bench.run("--policy", PROBE, *ENDLESS)
    bench.reach_the_fault(run)
    run.press_ctrl_c()
    bench.assert_reported(run)
    bench.assert_nothing_left()


def test_sigterm_to_a_python_program(bench):
    program = (
        f"import netsel; scenario = netsel.load_scenario('two-cell', flows=99, overrides={SHORT})\n"
        f"netsel.run(scenario, {PROBE!r}, out='out')"
    )
    (bench.folder / "hold").touch()
    with Family("-c", program, cwd=bench.folder, env={"TMPDIR": str(bench.temporary)}) as run:
        bench.reach_the_fault(run)
        os.killpg(run.parent.pid, signal.SIGTERM)
        assert run.ends() == 143
    assert len(netsel.load(bench.folder / "out", allow_incomplete=True).flows) == FINISHED_FLOWS
    bench.assert_nothing_left()


def test_the_terminal_hangs_up(bench):
    terminal, its_other_end = os.openpty()
    # The first terminal that a session's leader opens becomes the one that controls it.
    program = (
        f"import os; tty = os.open({os.ttyname(its_other_end)!r}, os.O_RDWR)\n"
        "os.dup2(tty, 1); os.dup2(tty, 2); from netsel.cli import main; main()"
    )
    words = "run", "two-cell", "--out", "out", "--policy", PROBE, "--no-estimate", *SET_SHORT
    (bench.folder / "hold").touch()
    environment = {"TMPDIR": str(bench.temporary), "TERM": "xterm"}
    with Family("-c", program, *words, cwd=bench.folder, env=environment) as run:
        bench.reach_the_fault(run)
        os.close(its_other_end)
        os.close(terminal)
        os.killpg(run.parent.pid, signal.SIGHUP)  # as a shell passes it on
        assert run.ends() == 129
    assert len(netsel.load(bench.folder / "out", allow_incomplete=True).flows) == FINISHED_FLOWS
    bench.assert_nothing_left()


@pytest.mark.parametrize("fault", ["ctrl-c", "kill-9"])
def test_the_parent_ends_while_ns3_loads(bench, fault):
    run = bench.run("--policy", PROBE, *ENDLESS)

    def is_loading():
        with suppress(psutil.NoSuchProcess):  # cppyy runs the compiler briefly
            return any(each.memory_info().rss > 200e6 for each in run.members())

    run.wait_for(is_loading)
    run.press_ctrl_c() if fault == "ctrl-c" else run.parent.kill()
    assert run.ends() != 0
    assert "Traceback" not in run.output
    bench.assert_nothing_left()


def test_a_separate_agent_is_killed_and_its_socket_blocks_no_successor(bench):
    agent = bench.netsel("agent", "--policy", PROBE, "--listen", bench.endpoint)
    run = bench.run("--agent", bench.endpoint, *ENDLESS)
    bench.reach_the_fault(run)
    agent.parent.kill()
    bench.assert_reported(run, "agent", "disconnected")

    # The successor raises, and the run passes its error on.
    for mark in bench.folder.glob("reached-*"):
        mark.unlink()
    (bench.folder / "out").rename(bench.folder / "first")
    agent = bench.netsel("agent", "--policy", f"{PROBE},fault=raise", "--listen", bench.endpoint)
    run = bench.run("--agent", bench.endpoint, *ENDLESS)
    bench.reach_the_fault(run)
    bench.assert_reported(run, "my own mistake")
    assert agent.ends() != 0
    bench.assert_nothing_left()


def test_kill_9_of_the_run_ends_its_simulators_and_its_separate_agent(bench):
    agent = bench.netsel("agent", "--policy", PROBE, "--listen", bench.endpoint)
    run = bench.run("--agent", bench.endpoint, *ENDLESS, "--oracle")
    bench.reach_the_fault(run)
    run.parent.kill()
    run.ends()
    assert agent.ends() != 0
    assert "disconnected" in agent.output
    bench.assert_nothing_left()
    with pytest.raises(netsel.InputError):
        netsel.load(bench.folder / "out")


def test_kill_9_of_a_sweep_ends_everything_and_it_resumes_to_the_same_tables(bench, monkeypatch):
    words = shlex.split(f"sweep two-cell --policy {PROBE} --vary flows=2,4 --seeds 1 --jobs 2")
    (bench.folder / "hold").touch()
    sweep = bench.netsel(*words, *SET_SHORT, "--no-estimate", "--out", "out")
    bench.reach_the_fault(sweep)
    sweep.wait_for(lambda: list(bench.folder.glob("out/runs/*/flows.parquet")))
    sweep.parent.kill()
    sweep.ends()
    bench.assert_nothing_left()

    (bench.folder / "hold").unlink()
    monkeypatch.chdir(bench.folder)
    resumed, unbroken = (
        netsel.sweep(
            "two-cell", [PROBE], out, vary={"flows": [2, 4]}, overrides=SHORT, seeds=1, jobs=1
        ).runs
        for out in ("out", "unbroken")
    )
    assert resumed.mos.notna().all()
    pd.testing.assert_frame_equal(resumed, unbroken, check_exact=True)


def test_an_unwritable_folder_is_refused_before_simulating(bench):
    run = bench.run("--policy", PROBE, *ENDLESS, out="probe.py/out")
    assert run.ends(60) != 0
    assert run.output.startswith("netsel: cannot write to probe.py/out: ")
    assert len(run.output.splitlines()) == 1
    assert not list(bench.folder.glob("reached-*"))
    bench.assert_nothing_left()


def test_the_disk_fills_during_a_run(bench):
    (bench.folder / "hold").touch()
    run = bench.run("--policy", PROBE, "--flows", 4)
    bench.reach_the_fault(run)
    # The kernel fails every write to this device with "no space left".
    os.symlink("/dev/full", bench.folder / "out/.netsel/flows.parquet.part")
    (bench.folder / "hold").unlink()
    assert run.ends(60) != 0
    assert "cannot write to out: the disk is full" in run.output
    assert "Traceback" not in run.output
    with pytest.raises(netsel.InputError):
        netsel.load(bench.folder / "out", allow_incomplete=True)
    (rescued,) = bench.temporary.iterdir()
    assert str(rescued) in run.output
    assert len(netsel.load(rescued).flows) == 4


@pytest.mark.parametrize("trace", ["pcap", "packets", "radio"])
def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch, trace):
    def on_a_full_disk(*arguments):
        jobs = plan_jobs(*arguments)
        for name in "user0-network0.pcap", "packets.csv", "radio.csv", "probe":
            os.symlink("/dev/full", Path(jobs[0].folder, name))
        return jobs

    monkeypatch.setattr("netsel.simulate.simulators.plan_jobs", on_a_full_disk)
    scenario = netsel.load_scenario("two-cell", flows=3, overrides=SHORT)
    with pytest.raises(netsel.SimulationError, match=r"temporary folder is full.*TMPDIR"):
        netsel.run(scenario, "fixed:lte", traces=[trace], out=tmp_path)


def test_eight_runs_at_once_do_not_collide(bench):
    (bench.folder / "hold").touch()
    seeds = [1, 2] * 4
    runs = [
        bench.run("--policy", PROBE, "--flows", 4, "--seed", seed, out=f"out-{number}")
        for number, seed in enumerate(seeds)
    ]
    for run in runs:
        run.wait_for((bench.folder / f"reached-{run.parent.pid}").exists)
    (bench.folder / "hold").unlink()
    assert [run.ends(120) for run in runs] == [0] * 8
    tables = [netsel.load(bench.folder / f"out-{number}").flows for number in range(8)]
    assert not tables[0].equals(tables[1])
    for number, table in enumerate(tables):
        pd.testing.assert_frame_equal(table, tables[number % 2], check_exact=True)
    bench.assert_nothing_left()


def test_a_policy_that_exits_is_a_failure_and_not_a_success(bench, monkeypatch):
    monkeypatch.chdir(bench.folder)
    scenario = netsel.load_scenario("two-cell", flows=5, overrides=SHORT)
    with pytest.raises(netsel.SimulationError, match="SystemExit"):
        netsel.run(scenario, f"{PROBE},fault=exit")
