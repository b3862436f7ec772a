"""Closed-loop runs over scenario fields, policy parameters and seeds, as one tidy table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from netsel.experiments.campaign import (
    campaign_folder,
    most_workers,
    refuse_failed_reward,
    run_campaign,
    still_to_run,
)
from netsel.experiments.kept_traces import kept_traces
from netsel.experiments.sweep_grid import settings_of
from netsel.scenarios.problem import mos_table_of
from netsel.simulate.run import RunTask
from netsel.simulate.work import Announce, Work
from netsel.store.changes import Manifest, listed
from netsel.store.earlier import EarlierRuns
from netsel.store.interrupts import ending_signals_wait
from netsel.store.results import Result, check_folder, claim_to_carry_on, new_manifest, save
from netsel.workers.task import Failure, task_key
from netsel_agent.parameters import parse_value
from netsel_analysis.intervals import estimate

_MEANS = ["mos", "mos_unrounded", "qoe", "reward", "throughput_mbps", "delay_s", "loss_rate"]
_RENAMED = {"reward": "reward_rule"}  # A varied key, whose name a mean has taken.


def sweep(
    scenario: str | Path,
    policies: Sequence[str],
    out: str | Path,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    flows: int | None = None,
    overrides: Sequence[str] = (),
    keep: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
    announce: Announce | None = None,
) -> Result:
    """Run each policy on seeds 1 to `seeds` for every combination in `vary`, and save to `out`.

    A key of `vary` is a scenario field or "policy.PARAMETER". The table `runs` has a row per run,
    failed ones included, and `summary` a row per setting. A failed run makes the result incomplete.
    `keep` names the traces to store with each run, for `load_trace`.
    """
    varied = {key: _RENAMED.get(key, key) for key in vary or {}}
    settings = settings_of(scenario, policies, vary or {}, seeds, flows, overrides)
    points = [(setting, seed) for setting in settings for seed in range(1, seeds + 1)]
    kept = tuple(kept_traces(keep))
    tasks = [RunTask(each.scenario, seed, each.policy, captures=kept) for each, seed in points]
    keys = [task_key(task) for task in tasks]
    by_key = dict(zip(keys, tasks, strict=True))
    mismatch = partial(_mismatch, Path(out), by_key)
    if announce:
        check_folder(out, overwrite, "sweep", mismatch)
        announce(Work(still_to_run(by_key, out), most_workers(jobs, scheduler)))
    with campaign_folder(out):
        overwrite = claim_to_carry_on(out, "sweep", overwrite, mismatch)
        outcomes = run_campaign(
            tasks, out, jobs=jobs, scheduler=scheduler, progress=progress, on_disk=kept
        )
        refuse_failed_reward(tasks, outcomes)
        runs = pd.DataFrame(
            {
                "policy": [setting.policy_text for setting, _ in points],
                **{
                    column: _column([each.values.get(key) for each, _ in points])
                    for key, column in varied.items()
                },
                "seed": [seed for _, seed in points],
                **pd.DataFrame(map(_means, outcomes), columns=_MEANS, dtype=float),
                "error": pd.array([getattr(each, "message", None) for each in outcomes], "string"),
                "run": keys,
                "command": [task.command() for task in tasks],
            }
        )
        manifest = new_manifest(
            "sweep",
            complete=runs["error"].isna().all(),
            scenario=str(scenario),
            overrides=overrides,
            varied=list(varied),
            kept_traces=kept,
            runs=keys,
            mos_tables=list(dict.fromkeys(mos_table_of(each.scenario) for each in settings)),
            user_policies={
                x.policy_text: x.policy for x in settings if x.policy.source is not None
            },
        )
        result = Result(
            manifest, {"runs": runs, "summary": _summary(runs, ["policy", *varied.values()])}
        )
        with ending_signals_wait():
            save(result, out, overwrite)
    return result


def _mismatch(folder: Path, tasks: Mapping[str, RunTask], stored: Manifest) -> str:
    """Say why the new tables would lack rows of the old ones, if they would."""
    old_keys = set(stored["runs"])
    if not (lost := old_keys - tasks.keys()):
        return ""
    earlier = EarlierRuns(folder / "runs" / key for key in sorted(lost))
    changes = earlier.changes(
        task.manifest_fields() for key, task in tasks.items() if key not in old_keys
    )
    why = f", which differ in: {listed(changes)}" if changes else ""
    return f"the new sweep leaves out {len(lost)} of its {len(old_keys)} runs{why}"


def _column(texts: list[str | None]) -> pd.Series:
    """Numbers or flags if all values are, else text. None marks a parameter that a policy lacks."""
    values = [None if text is None else parse_value(text) for text in texts]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean")
    return pd.Series(values if kinds <= {int, float} else texts)


def _means(outcome: Result | Failure) -> dict[str, float]:
    return {} if isinstance(outcome, Failure) else dict(outcome.flows[_MEANS].mean())


def _summary(runs: pd.DataFrame, setting_columns: list[str]) -> pd.DataFrame:
    rows = []
    for _, group in runs.groupby(setting_columns, dropna=False, sort=False):
        mos, reward = estimate(group["mos"]), estimate(group["reward"])
        failed = int(group["error"].notna().sum())
        means = mos.mean, *mos.interval(), reward.mean, *reward.interval()
        rows.append((group.index[0], mos.seeds, failed, *means))
    columns = ["row", "seeds", "failed", "mos", "mos_low", "mos_high"]
    columns += ["reward", "reward_low", "reward_high"]
    figures = pd.DataFrame(rows, columns=columns).set_index("row")
    return runs[setting_columns].join(figures, how="inner").reset_index(drop=True)
