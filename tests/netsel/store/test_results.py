import errno
import itertools
import json
import os
import pickle
import threading

import numpy as np
import pandas as pd
import pytest

from netsel.store import results
from netsel.store.folders import locked
from netsel.store.results import Result, claim_folder, load, new_manifest, save
from netsel_bridge.errors import InputError, NetselError


def result_of(value, *names, **fields):
    tables = {name: pd.DataFrame({"value": [value]}) for name in names}
    return Result(new_manifest("run", value=value, **fields), tables)


def test_a_result_comes_back_and_plain_pandas_reads_it(tmp_path):
    folder = tmp_path / "with space" / "100% [new]"
    flows = pd.DataFrame({"network": ["lte", None], "delay_s": [0.04, np.nan]})
    saved = Result(new_manifest("run", seed=np.int64(3)), {"flows": flows})
    save(saved, folder)
    loaded = pickle.loads(pickle.dumps(load(folder)))
    pd.testing.assert_frame_equal(loaded.flows, flows)
    pd.testing.assert_frame_equal(pd.read_parquet(folder / "flows.parquet"), flows)
    assert loaded.manifest == saved.manifest
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["complete"], manifest["seed"]) == (1, True, 3)
    assert manifest["versions"]["pandas"] == pd.__version__
    with pytest.raises(AttributeError, match="it has: flows"):
        _ = loaded.counterfactuals


def test_overwriting_must_be_asked_for_and_touches_only_the_old_tables(tmp_path):
    save(result_of(1, "flows", "packets"), tmp_path)
    for name in "report.html", "mine.parquet":
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        claim_folder(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        save(result_of(2, "flows"), tmp_path)
    with pytest.raises(InputError, match=r"mine\.parquet is not part"):
        save(result_of(2, "mine"), tmp_path, overwrite=True)
    assert load(tmp_path).flows.value[0] == 1

    save(result_of(2, "flows"), tmp_path, overwrite=True)
    assert load(tmp_path).flows.value[0] == 2
    assert not (tmp_path / "packets.parquet").exists()
    assert {(tmp_path / name).read_text() for name in ("report.html", "mine.parquet")} == {"mine"}


@pytest.mark.parametrize("name", ["manifest.json", "flows.parquet", "report.html"])
def test_a_folder_of_other_files_is_refused_even_with_overwrite(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=f"not a netsel result.*{name}"):
        save(result_of(1, "flows"), tmp_path, overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_log_may_wait_in_a_new_folder(tmp_path):
    (tmp_path / "run.log").write_text("started")
    save(result_of(1, "flows"), tmp_path)
    assert (tmp_path / "run.log").read_text() == "started"


def test_an_incomplete_result_is_read_only_on_request(tmp_path):
    save(result_of(1, "flows", complete=False), tmp_path)
    with pytest.raises(InputError, match="incomplete"):
        load(tmp_path)
    assert not load(tmp_path, allow_incomplete=True).complete


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade netsel"),
        ({"format_version": "1"}, "not a netsel result"),
        ({"complete": "no"}, "incomplete"),
        ({"tables": "flows"}, "damaged"),
        ({"tables": ["../flows"]}, "cannot be the name"),
        ({"tables": ["gone"]}, "gone.parquet is missing"),
    ],
)
def test_an_unusable_manifest_is_named(tmp_path, change, message):
    save(result_of(1, "flows"), tmp_path)
    path = tmp_path / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load(tmp_path)


@pytest.mark.parametrize("name", ["manifest.json", "flows.parquet"])
def test_a_damaged_file_is_read_or_gets_one_line(tmp_path, name):
    save(result_of(1, "flows"), tmp_path)
    whole = (tmp_path / name).read_bytes()
    rng = np.random.default_rng(0)
    refusals = []
    for trial in range(100):
        damaged = bytearray(whole[: rng.integers(1, len(whole))] if trial % 2 else whole)
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        (tmp_path / name).write_bytes(damaged)
        try:
            load(tmp_path)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) >= 45
    assert not any("\n" in refusal for refusal in refusals)


def test_a_save_cut_at_any_step_is_never_read_as_a_mixture(tmp_path, monkeypatch):
    def cut_after(steps):
        allowed = iter(range(steps))

        def replace(source, target):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            os.rename(source, target)

        return replace

    for steps in itertools.count():
        folder = tmp_path / str(steps)
        save(result_of(1, "flows", "old"), folder)
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", cut_after(steps))
            try:
                save(result_of(2, "flows", "new"), folder, overwrite=True)
                break
            except KeyboardInterrupt:
                pass
        if steps == 0:
            assert [table.value[0] for table in load(folder).tables.values()] == [1, 1]
            continue
        with pytest.raises(InputError, match="saving was interrupted"):
            load(folder, allow_incomplete=True)
        save(result_of(3, "flows"), folder)
        assert [path.name for path in folder.glob("*.parquet")] == ["flows.parquet"]
    assert steps == 4


def test_a_result_replaced_during_a_read_is_noticed(tmp_path, monkeypatch):
    save(result_of(1, "flows", "packets"), tmp_path)
    read_table = results._read_table

    def read_then_replace(path):
        table = read_table(path)
        save(result_of(2, "flows", "packets"), tmp_path, overwrite=True)
        return table

    monkeypatch.setattr(results, "_read_table", read_then_replace)
    with pytest.raises(NetselError, match="replaced while"):
        load(tmp_path)


def test_a_full_disk_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save(result_of(1, "flows"), tmp_path)
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(NetselError, match="the disk is full"):
        save(result_of(2, "flows"), tmp_path, overwrite=True)
    with pytest.raises(NetselError, match="the disk is full"):
        claim_folder(tmp_path / "new")
    assert load(tmp_path).flows.value[0] == 1
    assert not list(tmp_path.rglob("*.part"))


def test_a_path_below_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NetselError, match=r"cannot write to .*a file stands"):
        claim_folder(tmp_path / "file" / "out")


def test_the_lock_is_reentrant_but_keeps_other_threads_out(tmp_path):
    errors = []

    def intrude():
        try:
            save(result_of(2, "flows"), tmp_path, overwrite=True)
        except NetselError as error:
            errors.append(str(error))

    with locked(tmp_path):
        save(result_of(1, "flows"), tmp_path)
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()
    assert "in use" in errors[0]
    intrude()
    assert load(tmp_path).flows.value[0] == 2
