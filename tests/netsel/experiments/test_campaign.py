import os
import signal

import msgspec
import pandas as pd
import psutil
import pytest
from processes import Family
from toy_tasks import Toy, started, toy_table

from netsel.experiments.campaign import campaign_folder, run_campaign
from netsel.store.results import load
from netsel.workers import task
from netsel.workers.task import Failure
from netsel_bridge.errors import InputError, NetselError

# Deliberately without a __main__ guard.
SCRIPT = """
import sys
from netsel.experiments.campaign import run_campaign
from toy_tasks import Toy
run_campaign([Toy(seed, sys.argv[1]) for seed in range(6)], "out", jobs=2)
"""


def toys(notes, seeds):
    return [Toy(seed, str(notes)) for seed in seeds]


def seeds_started(notes):
    return sorted(seed for seed, _ in started(notes))


def assert_right(outcomes, seeds):
    assert [outcome.manifest["seed"] for outcome in outcomes] == list(seeds)
    for outcome, seed in zip(outcomes, seeds, strict=True):
        pd.testing.assert_frame_equal(outcome.flows, toy_table(seed), check_exact=True)


def test_only_what_is_missing_failed_or_damaged_runs(tmp_path):
    out, progress = tmp_path / "out", []
    (tmp_path / "raise-1").touch()
    first = run_campaign(toys(tmp_path, [0, 1, 2, 0]), out, jobs=1)
    assert seeds_started(tmp_path) == [0, 1, 2]
    assert first[1].message.startswith("ZeroDivisionError: on purpose\n")
    assert first[1].command == "toy 1"
    failed_run = load(out / "runs" / task.task_key(first[1].task), allow_incomplete=True)
    assert failed_run.manifest["error"] == first[1].message

    (tmp_path / "raise-1").unlink()
    (tmp_path / "started").unlink()
    (out / "runs" / task.task_key(Toy(2, str(tmp_path))) / "flows.parquet").write_text("cut")
    again = run_campaign(
        toys(tmp_path, [3, 2, 1, 0]), out, jobs=1, progress=lambda *counts: progress.append(counts)
    )
    assert_right(again, [3, 2, 1, 0])
    assert seeds_started(tmp_path) == [1, 2, 3]
    assert progress == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_the_key_follows_every_field():
    values = [0, 1, None, float("inf"), float("nan"), {"a": 1, "b": 2}]

    class Holder(msgspec.Struct):
        value: float | dict | None

        def key_fields(self):
            return self

    keys = {task.task_key(Holder(value)) for value in values}
    assert len(keys) == len(values)
    assert task.task_key(Holder({"b": 2, "a": 1})) in keys
    assert task.task_key(Holder(1.0)) in keys


def test_workers_serve_every_campaign_of_one_block_and_then_end(tmp_path):
    with campaign_folder(tmp_path / "out"):
        for seeds in range(4), range(4, 8):
            assert_right(run_campaign(toys(tmp_path, seeds), tmp_path / "out", jobs=2), seeds)
    workers = {pid for _, pid in started(tmp_path)}
    assert len(workers) <= 2
    assert os.getpid() not in workers
    assert not any(map(psutil.pid_exists, workers))


def test_a_worker_that_dies_fails_only_its_task(tmp_path):
    (tmp_path / "die-0").touch()
    failure, *rest = run_campaign(toys(tmp_path, range(4)), tmp_path / "out", jobs=2)
    assert isinstance(failure, Failure)
    assert "killed by signal 9" in failure.message
    assert_right(rest, [1, 2, 3])


def test_a_task_class_in_the_main_script_is_explained(tmp_path):
    local = msgspec.defstruct("Local", [], bases=(Toy,), module="__main__")
    with pytest.raises(InputError, match="move it to a module or run with jobs=1"):
        run_campaign([local(0, str(tmp_path))], tmp_path, jobs=2)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_script_leaves_no_process_and_resumes(tmp_path, interruption):
    (tmp_path / "script.py").write_text(SCRIPT)
    holds = [tmp_path / "hold-2", tmp_path / "hold-3"]
    for hold in holds:
        hold.touch()
    out = tmp_path / "out"
    with Family("script.py", tmp_path, cwd=tmp_path) as family:
        family.wait_for(lambda: len(started(tmp_path)) == 4)
        family.wait_for(lambda: len(list(out.glob("runs/*/flows.parquet"))) == 2)
        with pytest.raises(NetselError, match="in use by another netsel command"):
            run_campaign(toys(tmp_path, [9]), out)
        assert len(family.members()) == 3
        os.killpg(family.parent.pid, interruption)
        assert family.ends() == (143 if interruption == signal.SIGTERM else -interruption)

    for path in [*holds, tmp_path / "started"]:
        path.unlink()
    assert_right(run_campaign(toys(tmp_path, range(6)), out, jobs=1), range(6))
    assert seeds_started(tmp_path) == [2, 3, 4, 5]
