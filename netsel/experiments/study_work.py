"""What a study still has to do, as far as that is known before its policies are tuned."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from netsel.estimates.levels import study_levels_cpu_s
from netsel.experiments.campaign import is_stored, still_to_run
from netsel.experiments.study_plan import Plan, recorder
from netsel.simulate.work import Work
from netsel.store.results import load
from netsel.workers.task import task_key
from netsel_agent.problem import Problem
from netsel_agent.registry import tuning_grid
from netsel_bridge.errors import InputError
from netsel_ns3.scenario.scenario import Scenario


def study_work(
    scenario: Scenario,
    problem: Problem,
    schedule: pd.DataFrame,
    plan: Plan,
    out: str | Path,
    workers: int,
) -> Work:
    sampler = recorder(scenario)
    replayable = sampler is None
    tasks = [plan.task(scenario, x, sampler) for x in (*plan.tuning_seeds, *plan.seeds)]
    recordings = still_to_run({task_key(task): task for task in tasks}, out)
    runs = list(recordings)
    # On the same tuning seeds, tuning picks the candidate that it picked before.
    is_retuned = any(task.seed in plan.tuning_seeds for task in recordings)
    # They give the same usual rewards too.
    if problem.reward.function and not problem.reward.usual and not is_retuned:
        with suppress(InputError):
            usual = load(out).manifest.get("usual_reward")
            plan = replace(plan, usual_reward=usual and (usual[0], usual[1]))
    seeds = plan.closed_loop_seeds + plan.tuning_seeds * (not replayable)
    for policy in plan.policies:
        if policy.label not in plan.closed_loop or policy == sampler:
            continue
        grid = tuning_grid(policy, problem)
        for seed in seeds:
            tasks = [plan.task(scenario, seed, candidate) for candidate in grid]
            if is_retuned or not any(is_stored(out, task_key(task)) for task in tasks):
                # Without replay, the paper level's pick runs too. It may be the same one.
                may_differ = not replayable and len(grid) > 1 and seed in plan.seeds
                runs += [tasks[len(grid) // 2]] * (1 + (may_differ and seed % 2))
    levels_cpu_s = partial(
        study_levels_cpu_s,
        problem,
        schedule,
        plan.policies,
        seeds=len(plan.seeds),
        tuning_seeds=len(plan.tuning_seeds),
        paper_horizon=plan.paper_horizon,
        replayable=replayable,
        shared_agent=scenario.shared_agent,
    )
    return Work(runs, workers, levels_cpu_s)
