"""The steps of an experiment, each from tables to a table: candidates, play, tune and judge.

A table of *entrants* says who plays where: `horizon`, `level`, `settings`, `policy` and the `spec`
to build. A table of *runs* has a row for each entrant and trial, with what the run achieved or the
`message` of its failure. A `policy` is known by its label, and so is its tuned `candidate`.
"""

import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, tuning_grid
from netsel_analysis.ladder.metrics import METRICS, chosen, run_metrics
from netsel_analysis.ladder.trials import Trial
from netsel_bridge.messages import describe

Row = dict[str, Any]
Measure = Callable[[Trial, np.ndarray], Row]  # from a trial and a policy's choices

_STAGE = ["horizon", "level"]
_SCORE_KEYS = [*_STAGE, "settings", "policy", "seed", "pooled"]
_RUN_COLUMNS = [*_SCORE_KEYS, "candidate", "spec", "message", "command", *METRICS, "curve"]
_LEAST_THREADED_FLOWS = 10_000


def candidates(
    policies: Sequence[PolicySpec], stages: Mapping[tuple[str, str], Problem]
) -> pd.DataFrame:
    """The entrants of tuning: each setting of each policy, at each (horizon, level)."""
    rows = [
        (*stage, "tuning", policy.label, spec)
        for stage, problem in stages.items()
        for policy in policies
        for spec in tuning_grid(policy, problem)
    ]
    return pd.DataFrame(rows, columns=[*_STAGE, "settings", "policy", "spec"])


def mean_scores(trial: Trial, choices: np.ndarray) -> Row:
    mos, reward = _scores(trial, choices)
    return {"mean_reward": reward.mean(), "mean_mos": mos.mean()}


def all_metrics(trial: Trial, choices: np.ndarray) -> Row:
    return run_metrics(trial.contexts.user, choices, *_scores(trial, choices), trial.yardstick)


def _scores(trial: Trial, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each flow's MOS and reward."""
    mos = chosen(trial.table.mos, choices)
    return mos, mos if trial.table.reward is None else trial.table.rewards_for(choices)


def play(
    trials: Iterable[Trial],
    entrants: pd.DataFrame,
    measure: Measure,
    jobs: int = 1,
    keep_going: bool = True,
) -> pd.DataFrame:
    """Play each trial with the entrants of its horizon and level, and return the runs.

    A policy that raises gives a failed run, or its exception if not `keep_going`.
    """

    def run(trial: Trial, spec: PolicySpec) -> Row:
        try:
            choices = trial.choices(spec)
        except Exception as error:  # a user's policy can raise anything
            if not keep_going:
                raise
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return {"message": f"{describe(error)}\nRaised in {frame.filename}:{frame.lineno}"}
        return measure(trial, choices)

    by_stage = {stage: own.to_dict("records") for stage, own in entrants.groupby(_STAGE)}
    rows = []
    threads = ThreadPoolExecutor(jobs)
    try:
        for trial in trials:
            own = by_stage.get((trial.horizon, trial.level), [])
            labels = [entrant["spec"].label for entrant in own]
            specs = {label: entrant["spec"] for label, entrant in zip(labels, own, strict=True)}
            # Kernels release the GIL. A user's code need not be thread-safe, so it runs here.
            started = {
                label: threads.submit(run, trial, spec)
                for label, spec in specs.items()
                if jobs > 1 and spec.source is None and len(trial.table) >= _LEAST_THREADED_FLOWS
            }
            done = {label: run(trial, specs[label]) for label in specs if label not in started}
            done |= {label: future.result() for label, future in started.items()}
            rows += [
                entrant | {"seed": trial.seed, "pooled": trial.pooled} | done[label]
                for label, entrant in zip(labels, own, strict=True)
            ]
            del trial  # A long one takes hundreds of megabytes, and the next is about to be drawn.
    finally:
        threads.shutdown(cancel_futures=True)
    return runs_table(rows)


def runs_table(rows: Iterable[Row]) -> pd.DataFrame:
    """A table of runs with all its columns, whichever of them the rows have."""
    blank = {"message": "", "command": ""}
    runs = pd.DataFrame(
        [blank | row | {"candidate": row["spec"].label if row["spec"] else ""} for row in rows]
    )
    return runs.reindex(columns=list(dict.fromkeys([*_RUN_COLUMNS, *runs])))


def tune(runs: pd.DataFrame) -> pd.DataFrame:
    """Give each candidate that finished all its runs its means, and mark the `chosen`."""
    groups = _finished(runs, [*_STAGE, "policy", "candidate"])
    tuning = runs[[*_STAGE, "policy", "candidate", "spec"]].iloc[[rows[0] for rows in groups]]
    scores = {name: runs[name].to_numpy() for name in ("mean_reward", "mean_mos")}
    means = {name: [values[rows].mean() for rows in groups] for name, values in scores.items()}
    tuning = tuning.assign(**means).reset_index(drop=True)
    return tuning.assign(chosen=is_best(tuning, tuning["mean_reward"]))


def is_best(tuning: pd.DataFrame, merit: pd.Series) -> np.ndarray:
    """Mark each policy's candidate of highest merit at each stage. The first wins a tie."""
    policies = [tuning[name] for name in (*_STAGE, "policy")]
    return tuning.index.isin(merit.groupby(policies).idxmax())


def tuned(tuning: pd.DataFrame, stages: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """The entrants of judging: as `retuned` on each level, and as `carried` over from `paper`."""
    winners = tuning[tuning["chosen"]]
    rows = [
        (horizon, level, settings, row.policy, row.spec)
        for horizon, level in stages
        for settings, tuned_on in (("retuned", level), ("carried", "paper"))
        for row in winners[(winners.horizon == horizon) & (winners.level == tuned_on)].itertuples()
    ]
    return pd.DataFrame(rows, columns=[*_STAGE, "settings", "policy", "spec"])


def judge(runs: pd.DataFrame) -> pd.DataFrame:
    """Give each entrant's scores per seed, as the mean over its draws if it finished them all."""
    metrics, curves = runs[list(METRICS)].to_numpy(float), runs["curve"].to_numpy()
    groups = _finished(runs, _SCORE_KEYS)
    scores = runs[_SCORE_KEYS].iloc[[rows[0] for rows in groups]].reset_index(drop=True)
    means = pd.DataFrame([metrics[rows].mean(axis=0) for rows in groups], columns=METRICS)
    return scores.join(means).assign(curve=[np.mean(list(curves[rows]), axis=0) for rows in groups])


def failures(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each candidate that failed at a stage and seed."""
    keys = [*_STAGE, "candidate", "seed"]
    failed = runs[runs["message"] != ""].drop_duplicates(keys)[[*keys, "message", "command"]]
    return pd.DataFrame(
        failed.values.tolist(), columns=[*_STAGE, "policy", "seed", "message", "command"]
    )


def _finished(runs: pd.DataFrame, keys: list[str]) -> list[np.ndarray]:
    """The rows of each group in which no run failed, in the order of the table."""
    failed = (runs["message"] != "").to_numpy()
    groups = sorted(runs.groupby(keys).indices.values(), key=lambda rows: rows[0])
    return [rows for rows in groups if not failed[rows].any()]
