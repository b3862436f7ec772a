"""Campaigns on a real `dask scheduler` and `dask worker` processes, all on loopback."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest
from processes import END_WITHIN_S, Family, wait_until
from toy_tasks import SHORT, Toy, started, toy_table

from netsel.experiments.campaign import run_campaign
from netsel.scenarios.loading import load_scenario
from netsel.simulate.run import RunTask
from netsel.workers import cluster
from netsel_agent.registry import parse_policy
from netsel_bridge.errors import InputError, NetselError

pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
COIN = """
import netsel

class Coin(netsel.Policy):
    def choose(self, flow):
        from mint import toss
        return toss(self.rng, self.available(flow))
"""


@pytest.fixture
def dask(tmp_path, monkeypatch):
    """The scheduler's address, the scheduler and two workers, each in a folder of its own."""
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 3)
    with ExitStack() as stack:

        def start(name, *arguments):
            (tmp_path / name).mkdir()
            family = Family("-m", "dask", *arguments, *LOOPBACK, cwd=tmp_path / name)
            return stack.enter_context(family)

        scheduler = start("scheduler", "scheduler", "--port", 0, "--scheduler-file", "at.json")
        scheduler.wait_for(lambda: "Scheduler at" in scheduler.output)
        file = tmp_path / "scheduler" / "at.json"
        scheduler.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [start(name, "worker", address, "--nthreads", 1) for name in "ab"]
        for worker in workers:
            worker.wait_for(lambda worker=worker: "Registered to" in worker.output)
        yield address, scheduler, workers


def test_a_cluster_survives_a_lost_worker_and_stops_when_told(dask, tmp_path):
    address, scheduler, workers = dask

    def campaign(seeds, **options):
        tasks = [Toy(seed, str(tmp_path)) for seed in seeds]
        return run_campaign(tasks, tmp_path / "out", scheduler=address, **options)

    def process_running(seed):
        return psutil.Process(wait_until(lambda: dict(started(tmp_path)).get(seed)))

    for name in "hold-3", "raise-5", "hold-10", "hold-20":
        (tmp_path / name).touch()
    thread = ThreadPoolExecutor(1)

    # A worker is killed in the middle of a task, which the other one takes over.
    running = thread.submit(campaign, range(6))
    held = process_running(3)
    victim = next(worker for worker in workers if held in worker.members())
    dask_worker = held.parent()
    victim.parent.kill()
    dask_worker.kill()
    victim.ends()
    (tmp_path / "hold-3").unlink()
    assert "ZeroDivisionError" in running.result(60)[5].message

    (tmp_path / "raise-5").unlink()
    for seed, result in enumerate(campaign(range(6))):
        pd.testing.assert_frame_equal(result.flows, toy_table(seed), check_exact=True)
    assert [seed for seed, _ in started(tmp_path)].count(3) == 2

    # The client leaves, and its task does not go on running.
    script = (
        "from netsel.experiments.campaign import run_campaign; from toy_tasks import Toy\n"
        f"run_campaign([Toy(10, {str(tmp_path)!r})], 'out', scheduler={address!r})"
    )
    with Family("-c", script, cwd=tmp_path) as client:
        client.wait_for(lambda: 10 in dict(started(tmp_path)))  # Shows why, if the client fails.
        held = process_running(10)
        client.press_ctrl_c()
        client.ends()
        wait_until(lambda: not held.is_running(), END_WITHIN_S)

    running = thread.submit(campaign, [20])
    process_running(20)
    scheduler.parent.kill()
    with pytest.raises(NetselError, match="lost the Dask scheduler"):
        running.result(60)


def test_serial_parallel_and_dask_runs_of_a_users_policy_are_identical(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coin.py").write_text(COIN)
    (tmp_path / "mint.py").write_text("def toss(rng, sides): return int(rng.choice(sides))")
    (tmp_path / "pay.py").write_text("def net(flow): return flow.qoe - flow.switched")
    scenario = load_scenario("two-cell", flows=4, overrides=[*SHORT, "reward=pay.py:net"])
    (tmp_path / "pay.py").unlink()
    specs = [RunTask(scenario, seed, parse_policy("coin.py:Coin")) for seed in (1, 2)]
    (tmp_path / "coin.py").unlink()
    (tmp_path / "mint.py").unlink()
    serial = run_campaign(specs, "serial", jobs=1)
    assert not serial[0].flows.equals(serial[1].flows)
    for folder, options in {"parallel": {"jobs": 2}, "dask": {"scheduler": dask[0]}}.items():
        for expected, result in zip(serial, run_campaign(specs, folder, **options), strict=True):
            pd.testing.assert_frame_equal(result.flows, expected.flows, check_exact=True)
    for worker in dask[2]:
        worker.parent.terminate()
        worker.ends(2 * END_WITHIN_S)


def test_an_absent_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"cannot reach a Dask scheduler at {address}"):
            run_campaign([Toy(0, str(tmp_path))], tmp_path / "out", scheduler=address)


@pytest.mark.parametrize("address", ["tpc://127.0.0.1:8786", "tcp://127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_named(tmp_path, address):
    with pytest.raises(InputError, match=address):
        run_campaign([Toy(0, str(tmp_path))], tmp_path / "out", scheduler=address)
