"""Run what is missing from a campaign's folder."""

import logging
import shutil
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from netsel.simulate.rescore import rescored
from netsel.simulate.run import RunTask
from netsel.store.changes import listed
from netsel.store.earlier import EarlierRuns
from netsel.store.folders import locked, stored_manifest
from netsel.store.interrupts import ending_signals_interrupt, ending_signals_wait
from netsel.store.results import Result, load, new_manifest, save
from netsel.workers.cluster import run_on_cluster
from netsel.workers.pool import WorkerPool, usable_cores
from netsel.workers.task import Attempt, Failure, Task, attempt, task_key
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.reward import as_reward

_log = logging.getLogger("netsel")
_pools: dict[Path, WorkerPool] = {}


@contextmanager
def campaign_folder(folder: str | Path) -> Iterator[None]:
    """Have `folder` alone. Re-entrant; all campaigns in the block share their workers."""
    path = Path(folder).resolve()
    with ending_signals_interrupt(), locked(folder):
        if path in _pools:
            yield
            return
        _pools[path] = WorkerPool()
        try:
            yield
        finally:
            _pools.pop(path).close()


def run_campaign(
    tasks: Iterable[Task],
    folder: str | Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_disk: Collection[str] = (),
) -> list[Result | Failure]:
    """Return each task's result or failure, in order, running only those not yet in `folder`.

    `jobs` tasks run at once, by default one a core; with 1 they run in this process. With the
    address of a Dask `scheduler` they run on its workers. `progress(done, total)` counts the
    tasks that had to run. The tables `on_disk` are stored but not returned, to spare memory.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    keyed = [(task_key(task), task) for task in tasks]
    unique = dict(keyed)
    runs = Path(folder).resolve() / "runs"

    def lightened(outcome: Result | Failure) -> Result | Failure:
        if isinstance(outcome, Result):
            for name in on_disk:
                outcome.tables.pop(name, None)
        return outcome

    with campaign_folder(folder):
        outcomes: dict[str, Result | Failure] = {
            key: lightened(result) for key in unique if (result := _stored(runs / key)) is not None
        }
        if lacking := {
            key: task
            for key, task in unique.items()
            if key not in outcomes and isinstance(task, RunTask)
        }:
            earlier = EarlierRuns(
                each for each in sorted(runs.glob("*")) if each.name not in unique
            )
            outcomes |= {key: lightened(x) for key, x in _from_twins(lacking, earlier, runs)}
            new = (task.manifest_fields() for key, task in lacking.items() if key not in outcomes)
            if changes := earlier.changes(new):
                _log.warning("Simulating again, as the stored runs differ in: %s", listed(changes))
        missing = {key: task for key, task in unique.items() if key not in outcomes}
        report = progress or (lambda done, total: None)
        if missing:
            report(0, len(missing))
            with closing(_attempts(missing, _pools[runs.parent], jobs, scheduler)) as attempts:
                for done, (key, ended) in enumerate(attempts, 1):
                    outcomes[key] = lightened(_store(missing[key], ended, runs / key))
                    report(done, len(missing))
        else:
            report(len(unique), len(unique))
    return [outcomes[key] for key, _ in keyed]


def refuse_failed_reward(tasks: Iterable[RunTask], outcomes: Iterable[Result | Failure]) -> None:
    """A function fails on the worst flows, so the seeds that are left would flatter the rest."""
    for task, outcome in zip(tasks, outcomes, strict=True):
        blame = f"reward {as_reward(task.scenario.reward).function} "
        if isinstance(outcome, Failure) and outcome.message.startswith(blame):
            raise InputError(f"seed {task.seed}: {outcome.message.splitlines()[0]}")


def still_to_run(tasks: Mapping[str, RunTask], folder: str | Path) -> list[RunTask]:
    """Those of the tasks, by their keys, that `run_campaign` would simulate. It writes nothing."""
    runs = Path(folder) / "runs"
    missing = [task for key, task in tasks.items() if not is_stored(folder, key)]
    earlier = EarlierRuns(runs.glob("*") if any(not x.policy for x in missing) else ())
    return [x for x in missing if x.policy or not any(earlier.twins(x.manifest_fields()))]


def is_stored(folder: str | Path, key: str) -> bool:
    return (stored_manifest(Path(folder, "runs", key)) or {}).get("complete") is True


def most_workers(jobs: int | None, scheduler: str | None) -> int:
    """The processes that a campaign starts. A cluster's size is not known, so it counts as one."""
    return 1 if scheduler else 0 if jobs == 1 else jobs or usable_cores()


def _attempts(
    tasks: Mapping[str, Task], pool: WorkerPool, jobs: int | None, scheduler: str | None
) -> Generator[tuple[str, Attempt], None, None]:
    if scheduler is not None:
        return run_on_cluster(tasks, scheduler)
    if jobs == 1:
        return ((key, attempt(task)) for key, task in tasks.items())
    return pool.run_all(tasks, jobs or usable_cores())


def _from_twins(
    missing: Mapping[str, RunTask], earlier: EarlierRuns, runs: Path
) -> Iterator[tuple[str, Result | Failure]]:
    """Store the missing recordings whose packets are already there under another scoring."""
    for key, task in missing.items():
        stored = map(_stored, () if task.policy else earlier.twins(task.manifest_fields()))
        if twin := next(filter(None, stored), None):
            yield key, _store(task, Attempt.of(rescored(twin, task.scenario)), runs / key)


def _stored(run_folder: Path) -> Result | None:
    try:
        return load(run_folder)
    except InputError:  # absent, failed or damaged
        return None


def _store(task: Task, ended: Attempt, run_folder: Path) -> Result | Failure:
    result = ended.result() or Result(new_manifest("failure"), {})
    if ended.error is not None:
        result.manifest.update(complete=False, error=ended.error, command=task.command())
    with ending_signals_wait():
        shutil.rmtree(run_folder, ignore_errors=True)
        save(result, run_folder)
    if ended.error is not None:
        return Failure(task, ended.error, task.command())
    # Read back, so that a resumed campaign returns exactly what an unbroken one does.
    return load(run_folder)
