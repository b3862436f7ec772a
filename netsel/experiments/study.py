"""The realism study: simulate what is missing, climb the ladder, store the tables."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path

import pandas as pd

from netsel.experiments.campaign import campaign_folder, run_campaign
from netsel.experiments.report import read_traces, write_report
from netsel.experiments.study_folder import study_mismatch
from netsel.experiments.study_plan import Plan, make_plan
from netsel.scenarios.loading import load_scenario
from netsel.scenarios.problem import problem_of, with_mos_table
from netsel.simulate.run import RunTask
from netsel.simulate.tables import schedule_of
from netsel.store.interrupts import ending_signals_wait
from netsel.store.provenance import scoring_code, simulator_code
from netsel.store.results import Result, claim_folder, load, manifest_of_kind, new_manifest, save
from netsel.workers.pool import usable_cores
from netsel.workers.task import Failure
from netsel_agent.registry import PolicySpec, parse_policy
from netsel_analysis.kpis.describe import kpi_tables
from netsel_analysis.ladder.ladder import Ladder
from netsel_analysis.ladder.schedule import OUTCOMES
from netsel_analysis.ladder.worlds import Worlds
from netsel_analysis.verdict.rankings import winners
from netsel_analysis.verdict.scores import INDEPENDENT_LEVELS
from netsel_bridge.errors import InputError, NetselError
from netsel_ns3.scenario.scenario import Scenario, replay_obstacle

# Given a stage's name, yields its `callback(done, total)`.
Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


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
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = lambda stage: nullcontext(lambda done, total: None),
) -> Result:
    """Run a study into `out`, write its report, and return its tables.

    The arguments are those of `netsel study`. Runs already in `out` are reused. Failed runs do not
    stop the study: look at the `failures` table.
    """
    scenario = load_scenario(scenario)
    problem, obstacle = problem_of(scenario), replay_obstacle(scenario)
    if not schedule_of(scenario, 0)["available"].any():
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
    with campaign_folder(out):
        if not overwrite and (stored := manifest_of_kind(out, "study")):
            mismatch = study_mismatch(out, stored, manifest, plan)
            claim_folder(out, not mismatch, mismatch)
        else:
            claim_folder(out, overwrite)
        simulator = _Simulator(scenario, Path(out), jobs, scheduler, progress)
        observed = simulator.observe(plan, replayable=obstacle is None)
        recordings = observed
        if obstacle is not None:
            recordings = {seed: _on_schedule(scenario, seed, run) for seed, run in observed.items()}
        judging, tuning = (
            [seed for seed in role if seed in observed] for role in (plan.seeds, plan.tuning_seeds)
        )
        worlds = Worlds(problem, recordings, obstacle is None, scenario.shared_agent)
        ladder = Ladder(worlds, plan.policies, judging, tuning, jobs or usable_cores())
        _climb(ladder, plan.paper_horizon, len(judging), progress)
        _close_the_loop(ladder, simulator, plan, judging, tuning)

        flows = pd.concat([observed[seed].assign(seed=seed) for seed in judging], ignore_index=True)
        thin_types = [name for name in problem.traffic_types if problem.mos_table.is_thin(name)]
        for failure in simulator.failures:
            ladder.add_failure("scenario", *failure)
        tables = {
            "contrasts": pd.DataFrame(plan.contrasts, columns=["claim", "first", "second"]),
            **ladder.tables(),
            **kpi_tables(flows, thin_types, measured),
        }
        with ending_signals_wait():
            save(Result(manifest, tables), out, overwrite=True)
        write_report(out)
        return load(out)


class _Simulator:
    """Runs ns-3 through the campaign's cache, and keeps a row for each run that failed."""

    def __init__(
        self, scenario: Scenario, out: Path, jobs: int | None, scheduler: str | None, bar: Progress
    ) -> None:
        self._scenario, self._out, self._progress = scenario, out, bar
        self._jobs, self._scheduler = jobs, scheduler
        self.failures: list[tuple[str, str, int, str, str]] = []

    def run(
        self, stage: str, runs: Sequence[tuple[int, PolicySpec | None]]
    ) -> list[pd.DataFrame | None]:
        """The flows of each (seed, policy), or None where the run failed."""
        tasks = [RunTask(self._scenario, seed, policy) for seed, policy in runs]
        with self._progress(stage) as progress:
            results = run_campaign(
                tasks, self._out, jobs=self._jobs, scheduler=self._scheduler, progress=progress
            )
        for (seed, policy), result in zip(runs, results, strict=True):
            if isinstance(result, Failure):
                failure = (
                    stage,
                    policy.label if policy else "",
                    seed,
                    result.message,
                    result.command,
                )
                self.failures.append(failure)
        return [None if isinstance(result, Failure) else result.flows for result in results]

    def observe(self, plan: Plan, replayable: bool) -> dict[int, pd.DataFrame]:
        """Record each seed. Where replay is not valid, sample the networks with `random`."""
        policy = None if replayable else parse_policy("random")
        seeds = [*plan.tuning_seeds, *plan.seeds]
        runs = self.run("recording", [(seed, policy) for seed in seeds])
        observed = {seed: run for seed, run in zip(seeds, runs, strict=True) if run is not None}
        for role, needed in (("tuning", plan.tuning_seeds), ("judging", plan.seeds)):
            if observed.keys().isdisjoint(needed):
                *_, message, command = next(row for row in self.failures if row[2] in needed)
                raise NetselError(
                    f"the run of every {role} seed failed. The first: {message}\n"
                    f"Repeat it with: {command}"
                )
        return observed


def _on_schedule(scenario: Scenario, seed: int, run: pd.DataFrame) -> pd.DataFrame:
    """A run in the shape of a recording, with no outcome for the networks it did not choose."""
    keys = ["flow", "network"]
    outcomes = run.loc[run["available"], [*keys, *OUTCOMES]]
    return schedule_of(scenario, seed).merge(outcomes, on=keys, how="left")


def _climb(ladder: Ladder, paper_horizon: int, seeds: int, progress: Progress) -> None:
    with progress("levels") as report:
        report(0, len(ladder.levels))
        for done, level in enumerate(ladder.levels, 1):
            ladder.run_scenario_horizon(level)
            report(done, len(ladder.levels))
    if paper_horizon:
        with progress("paper's horizon") as report:
            worlds, total = count(1), len(INDEPENDENT_LEVELS) * (1 + seeds)
            report(0, total)
            for level in INDEPENDENT_LEVELS:
                ladder.run_paper_horizon(level, paper_horizon, lambda: report(next(worlds), total))


def _close_the_loop(
    ladder: Ladder, simulator: _Simulator, plan: Plan, judging: list[int], tuning: list[int]
) -> None:
    """Run the closed loop with the settings tuned on the level below it."""
    tuned = ladder.tuned["scenario", ladder.levels[-1]]
    entries = [("retuned", policy, tuned[policy]) for policy in plan.closed_loop if policy in tuned]
    if not entries:
        return
    seeds = [seed for seed in plan.closed_loop_seeds if seed in judging]
    runs = [(*entry, seed) for entry in entries for seed in seeds]
    if "replayed" not in ladder.levels:
        # No lower level can stand in for this one in picking its winner, or in trying the paper's.
        runs += [("tuning", *entry[1:], seed) for entry in entries for seed in tuning]
        best = winners(ladder.tables()["tuning"]).query(
            "horizon == 'scenario' and level == 'paper'"
        )
        on_paper = ladder.tuned["scenario", "paper"]
        runs += [
            ("carried", name, on_paper[name], seed) for name in best["policy"] for seed in seeds
        ]

    results = simulator.run("closed-loop", [(seed, spec) for *_, spec, seed in runs])
    tuning_mos: dict[str, list[float]] = {}
    for (settings, policy, _, seed), flows in zip(runs, results, strict=True):
        if flows is not None and settings == "tuning":
            tuning_mos.setdefault(policy, []).append(flows["mos"].mean())
        elif flows is not None:
            ladder.add_closed_loop(policy, settings, seed, flows)
    for policy, means in tuning_mos.items():
        if len(means) == len(tuning):
            ladder.add_closed_loop_tuning(policy, tuned[policy], sum(means) / len(means))
