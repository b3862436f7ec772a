"""Runs the paper's experiment and stores its tables and figures."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from netsel.estimates.levels import paper_cpu_s
from netsel.simulate.work import Announce, Work
from netsel.store.folders import locked, writing_to
from netsel.store.results import Result, check_folder, claim_folder, new_manifest, save
from netsel.workers.pool import usable_cores
from netsel_agent.registry import build_policy, parse_policy
from netsel_analysis.paper.experiment import PAPER_STEPS, POLICY_NAMES, paper_setups, run_experiment
from netsel_analysis.paper.figures import total_regret_figure
from netsel_analysis.paper.table_one import orderings, table_one
from netsel_analysis.report.style import paper_style
from netsel_analysis.report.text import write_csv
from netsel_bridge.errors import InputError

MAX_RUNS = 1000
MIN_STEPS, MAX_STEPS = 100, 1_200_000
_MOST_TUNING_RUNS = 20


def run_paper(
    out: str | Path,
    *,
    runs: int = 50,
    steps: int = PAPER_STEPS,
    policies: Sequence[str] = (),
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    announce: Announce | None = None,
) -> Result:
    """Play the ten standard policies, and any further `policies`, in both scenarios."""
    if not 2 <= runs <= MAX_RUNS:
        raise InputError(f"runs must be from 2 to {MAX_RUNS}, not {runs}")
    if not MIN_STEPS <= steps <= MAX_STEPS:
        raise InputError(f"steps must be from {MIN_STEPS} to {MAX_STEPS}, not {steps}")
    out, setups, tuning_runs = Path(out), paper_setups(steps), min(runs, _MOST_TUNING_RUNS)
    specs = [parse_policy(text) for text in (*POLICY_NAMES, *policies)]
    for spec in specs[len(POLICY_NAMES) :]:
        build_policy(spec, setups[0].problem, seed=0)  # fail before the long part
    jobs = jobs or usable_cores()
    if announce:
        check_folder(out, overwrite)
        announce(Work(other_cpu_s=partial(paper_cpu_s, setups, specs, runs, tuning_runs)))
    with locked(out):
        claim_folder(out, overwrite)
        tables = run_experiment(setups, specs, range(runs), tuning_runs, jobs, progress)
        tables |= {"table1": table_one(tables["runs"]), "orderings": orderings(tables["runs"])}
        manifest = new_manifest(
            "paper",
            runs=runs,
            tuning_runs=tuning_runs,
            steps=steps,
            policies=specs,
            scenarios=setups,
            mos_table=setups[0].problem.mos_table,
        )
        result = Result(manifest, tables)
        save(result, out, overwrite)
        with writing_to(out), paper_style():
            for name in "table1", "orderings":
                write_csv(tables[name], out / f"{name}.csv")
            for setup in setups:
                curves = result.curves[result.curves.scenario == setup.name]
                figure = total_regret_figure(curves, tuple(accumulate(setup.epoch_steps[:-1])))
                for suffix in "pdf", "png":
                    figure.savefig(out / f"figure{setup.name}.{suffix}", dpi=250)
    return result
