"""The realism study: plan, record, tune, play, judge, report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from netsel.experiments.campaign import (
    campaign_folder,
    most_workers,
    refuse_failed_reward,
    run_campaign,
)
from netsel.experiments.report import read_traces, write_report
from netsel.experiments.study_folder import study_mismatch
from netsel.experiments.study_plan import Plan, make_plan, recorder
from netsel.experiments.study_work import study_work
from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import problem_of, with_mos_table
from netsel.simulate.tables import schedule_of
from netsel.simulate.work import Announce
from netsel.store.interrupts import ending_signals_wait
from netsel.store.provenance import scoring_code, simulator_code
from netsel.store.results import Result, check_folder, claim_to_carry_on, load, new_manifest, save
from netsel.workers.pool import usable_cores
from netsel.workers.task import Failure, task_key
from netsel_agent.columns import MEASURED
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec
from netsel_analysis.intervals import MARGIN_MOS
from netsel_analysis.kpis.describe import kpi_tables
from netsel_analysis.ladder import steps
from netsel_analysis.ladder.levels import LEVELS
from netsel_analysis.ladder.metrics import run_metrics
from netsel_analysis.ladder.recordings import codes
from netsel_analysis.ladder.trials import Trial, Trials
from netsel_analysis.ladder.usual_rewards import usual_rewards, with_usual
from netsel_analysis.verdict.rankings import winners
from netsel_analysis.verdict.scores import regret_curves
from netsel_bridge.errors import InputError, NetselError
from netsel_ns3.scenario.reward import as_reward
from netsel_ns3.scenario.scenario import Scenario, why_no_replay

# Given a stage's name, yields its `callback(done, total)`.
StageProgress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
# Simulates the `seed` and `spec` of each row on a level. It adds their `flows` and the key of their
# `run`, with any `context`, or else their failure.
Simulate = Callable[[Plan, str, list[steps.Row]], list[steps.Row]]


def run_study(
    scenario: Scenario | str | Path,
    out: str | Path,
    *,
    policies: Sequence[str] = (),
    contrasts: Sequence[str] = (),
    closed_loop: Sequence[str] = (),
    seeds: int = 10,
    tuning_seeds: int = 3,
    closed_loop_seeds: int | None = None,
    paper_horizon: int = 120_000,
    traces: Sequence[str | Path] = (),
    keep: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: StageProgress = lambda stage: nullcontext(lambda done, total: None),
    announce: Announce | None = None,
) -> Result:
    """Run a study into `out`, write its report, and return its tables.

    The arguments are those of `netsel study`. Runs already in `out` are reused. Failed runs do not
    stop the study, unless the reward failed: look at the `failures` table.
    """
    scenario = load_scenario(scenario)
    problem, obstacle = problem_of(scenario), why_no_replay(scenario)
    schedule = schedule_of(scenario, 0)
    if not schedule["available"].any():
        raise InputError(f"no flow of {scenario.name} is within reach of a network")
    measured = read_traces(traces)
    plan = make_plan(
        problem,
        replayable=obstacle is None,
        policies=policies,
        contrasts=contrasts,
        closed_loop=closed_loop,
        seeds=seeds,
        tuning_seeds=tuning_seeds,
        closed_loop_seeds=closed_loop_seeds,
        paper_horizon=paper_horizon,
        keep=keep,
    )
    manifest = new_manifest(
        "study",
        scenario=with_mos_table(scenario),
        code={"simulator": simulator_code(), "scoring": scoring_code()},
        user_policies={spec.label: spec for spec in plan.policies if spec.source is not None},
        measured_traces=[] if measured is None else list(measured["source"].unique()),
        replay_obstacle=obstacle,
        **vars(plan) | {"policies": [spec.label for spec in plan.policies]},
    )
    del manifest["contrasts"]  # they have a table
    mismatch = partial(study_mismatch, out, new=manifest, plan=plan)
    if announce:
        check_folder(out, overwrite, "study", mismatch)
        workers = most_workers(jobs, scheduler)
        announce(study_work(scenario, problem, schedule, plan, out, workers))
    with campaign_folder(out):
        claim_to_carry_on(out, "study", overwrite, mismatch)
        simulate = partial(_simulate, scenario, Path(out), jobs, scheduler, progress)
        recorded = _record(simulate, plan, recorder(scenario))
        plan = _scaled(plan, scenario, recorded)
        manifest["usual_reward"] = plan.usual_reward
        problem, cores = with_usual(problem, plan.usual_reward), jobs or usable_cores()
        tables = _tables(scenario, problem, recorded, plan, simulate, measured, cores, progress)
        with ending_signals_wait():
            save(Result(manifest, tables), out, overwrite=True)
        write_report(out)
        return load(out)


def _scaled(plan: Plan, scenario: Scenario, recorded: list[steps.Row]) -> Plan:
    """With the usual rewards of a function that has no scale. The judging seeds have no say."""
    reward = as_reward(scenario.reward)
    if not reward.function or reward.usual:
        return plan
    seen = [row["flows"] for row in recorded if "flows" in row and row["seed"] in plan.tuning_seeds]
    return replace(plan, usual_reward=usual_rewards(pd.concat(seen, ignore_index=True)))


def _tables(
    scenario: Scenario,
    problem: Problem,
    recorded: list[steps.Row],
    plan: Plan,
    simulate: Simulate,
    measured: pd.DataFrame | None,
    jobs: int,
    progress: StageProgress,
) -> dict[str, pd.DataFrame]:
    replayable = recorder(scenario) is None
    observed = {row["seed"]: row["flows"] for row in recorded if "flows" in row}
    plan = plan.on_seeds(observed)
    recordings = observed
    if not replayable:
        recordings = {
            row["seed"]: _on_schedule(scenario, row) for row in recorded if "flows" in row
        }
    trials = Trials(
        *(problem, recordings, plan.paper_horizon, replayable, scenario.shared_agent),
        scale_seeds=plan.tuning_seeds if problem.reward.function else (),
    )

    with progress("tuning") as report:
        total = len(trials.stages) * len(plan.tuning_seeds)
        to_tune_on = _reported(trials.for_tuning(plan.tuning_seeds), total, report)
        entrants = steps.candidates(plan.policies, trials.stages)
        tried = steps.play(to_tune_on, entrants, steps.mean_scores, jobs)
    tuning = steps.tune(tried)

    with progress("playing") as report:
        total = len(trials.stages) * len(plan.seeds)
        to_judge_on = _reported(trials.for_judging(plan.seeds), total, report)
        entrants = steps.tuned(tuning, trials.stages)
        played = steps.play(to_judge_on, entrants, steps.all_metrics, jobs)
    closed = _close_the_loop(simulate, plan, tuning, trials, problem.network_names)

    for_tuning = closed["settings"] == "tuning"
    tuning = _stacked(tuning, steps.tune(closed[for_tuning]))
    scores = steps.judge(_stacked(played, closed[~for_tuning]))
    flows = pd.concat([observed[seed].assign(seed=seed) for seed in plan.seeds], ignore_index=True)
    thin_types = [name for name in problem.traffic_types if problem.mos_table.is_thin(name)]
    unrecorded = steps.runs_table(row for row in recorded if "flows" not in row)
    margin = {} if problem.reward.is_mos else {"margin": MARGIN_MOS * problem.reward.mos_point}
    return {
        "contrasts": pd.DataFrame(plan.contrasts, columns=["claim", "first", "second"]),
        "scores": scores.drop(columns="curve").assign(**margin),
        "tuning": tuning.drop(columns="spec"),
        "regret_curves": regret_curves(scores).assign(**margin),
        "failures": _stacked(*map(steps.failures, (tried, played, unrecorded, closed))),
        "runs": _run_index(recorded, closed),
        **kpi_tables(flows, thin_types, measured),
    }


def _simulate(
    scenario: Scenario,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    progress: StageProgress,
    plan: Plan,
    level: str,
    rows: list[steps.Row],
) -> list[steps.Row]:
    tasks = [plan.task(scenario, row["seed"], row["spec"]) for row in rows]
    on_disk = [name for name in plan.kept_traces if name != "context" or level != "recording"]
    with progress(level) as report:
        results = run_campaign(
            tasks, out, jobs=jobs, scheduler=scheduler, progress=report, on_disk=on_disk
        )
    refuse_failed_reward(tasks, results)
    endings = [
        {"message": x.message, "command": x.command}
        if isinstance(x, Failure)
        else x.tables | {"run": task_key(task)}
        for task, x in zip(tasks, results, strict=True)
    ]
    stage = {"horizon": "scenario", "level": level, "pooled": 1}
    return [row | stage | ending for row, ending in zip(rows, endings, strict=True)]


def _run_index(recorded: list[steps.Row], closed: pd.DataFrame) -> pd.DataFrame:
    """The folder under `runs/` of each simulation that finished."""
    columns = ["level", "settings", "policy", "candidate", "seed", "run"]
    recordings = pd.DataFrame(recorded, columns=columns).assign(policy="recording")
    index = _stacked(recordings.assign(settings="", candidate=""), closed.reindex(columns=columns))
    return index.dropna(subset="run").reset_index(drop=True)


def _record(simulate: Simulate, plan: Plan, spec: PolicySpec | None) -> list[steps.Row]:
    seeds = [*plan.tuning_seeds, *plan.seeds]
    recorded = simulate(plan, "recording", [{"seed": seed, "spec": spec} for seed in seeds])
    for role, needed in (("tuning", plan.tuning_seeds), ("judging", plan.seeds)):
        own = [row for row in recorded if row["seed"] in needed]
        if not any("flows" in row for row in own):
            message, command = own[0]["message"], own[0]["command"]
            hint = "" if command in message else f"\nRepeat it with: {command}"
            raise NetselError(f"the run of every {role} seed failed. The first: {message}{hint}")
    return recorded


def _on_schedule(scenario: Scenario, run: steps.Row) -> pd.DataFrame:
    """A run in the shape of a recording, with no outcome for the networks it did not choose."""
    keys, flows = ["flow", "network"], run["flows"]
    sensed = run["context"].drop(columns=["available", "signal_db"])
    schedule = schedule_of(scenario, run["seed"]).merge(sensed, on=keys, how="left")
    return schedule.merge(flows.loc[flows["available"], [*keys, *MEASURED]], on=keys, how="left")


def _close_the_loop(
    simulate: Simulate, plan: Plan, tuning: pd.DataFrame, trials: Trials, networks: Sequence[str]
) -> pd.DataFrame:
    """The runs in closed loop, with the settings tuned on the level below it."""
    below = [level for horizon, level in trials.stages if horizon == "scenario"][-1]
    tuning = tuning[tuning["chosen"] & (tuning["horizon"] == "scenario")]
    entrants = tuning[(tuning["level"] == below) & tuning["policy"].isin(plan.closed_loop)]
    if entrants.empty:
        return steps.runs_table([])
    groups = [("retuned", entrants, plan.closed_loop_seeds)]
    yardsticks = {}  # a run has an expected regret only where replay is valid
    if LEVELS[below].is_replay:
        replays = trials.judged_by_other_seeds(below, plan.closed_loop_seeds)
        yardsticks = {trial.seed: trial.yardstick for trial in replays}
    else:
        # No lower level can stand in for this one in picking its winner, or in trying the paper's.
        groups += [
            ("tuning", entrants, plan.tuning_seeds),
            ("carried", winners(tuning).query("level == 'paper'"), plan.closed_loop_seeds),
        ]
    runs = simulate(
        plan,
        "closed-loop",
        [
            {"settings": settings, "policy": entrant.policy, "spec": entrant.spec, "seed": seed}
            for settings, table, seeds in groups
            for entrant in table.itertuples()
            for seed in seeds
        ],
    )
    for run in runs:
        run.pop("context", None)
        if "flows" in run:
            flows = run.pop("flows").sort_values("flow")
            user, scores = flows["user"].to_numpy(int), flows[["mos", "reward"]].to_numpy(float)
            choices = codes(flows["network"], networks)
            run |= run_metrics(
                user, choices, scores[:, 0], scores[:, 1], yardsticks.get(run["seed"])
            )
    return steps.runs_table(runs)


def _reported(
    trials: Iterable[Trial], total: int, report: Callable[[int, int], None]
) -> Iterator[Trial]:
    """Report each seed of each stage once it is played."""
    report(done := 0, total)
    for trial in trials:
        yield trial
        report(done := done + (trial.draw == 0), total)
        del trial  # Its memory is needed for the next.


def _stacked(*tables: pd.DataFrame) -> pd.DataFrame:
    """Concatenate, without letting an empty table change the types of the columns."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
