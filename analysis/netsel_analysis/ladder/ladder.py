"""Tune and judge policies on each level of the realism ladder."""

import math
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, build_policy, tuning_grid
from netsel_analysis.ladder.metrics import Measure, Yardstick, chosen, measure
from netsel_analysis.ladder.schedule import codes
from netsel_analysis.ladder.worlds import World, Worlds, means_of
from netsel_analysis.verdict.intervals import estimate
from netsel_analysis.verdict.scores import INDEPENDENT_LEVELS, METRICS
from netsel_bridge.messages import describe

_FAILURE_COLUMNS = ["horizon", "level", "policy", "seed", "message", "command"]
_SCORE_COLUMNS = ["horizon", "level", "settings", "policy", "seed", "pooled", *METRICS]
_TUNING_COLUMNS = ["horizon", "level", "policy", "candidate", "mean_mos", "chosen"]
_CURVE_COLUMNS = ["horizon", "level", "policy", "flows", "regret", "low", "high"]
# A short run is noisy and a draw is cheap, so a seed's score on a drawn level is a mean of several.
_DRAWS_PER_SEED = 4
_LEAST_THREADED_FLOWS = 10_000


class Ladder:
    """Collects a study's scores. Policies are known by their labels.

    A policy that raises is listed in the failures, and has no score for that level and seed.
    """

    def __init__(
        self,
        worlds: Worlds,
        policies: Sequence[PolicySpec],
        seeds: Sequence[int],
        tuning_seeds: Sequence[int],
        jobs: int = 1,
    ) -> None:
        self._jobs = jobs
        self._worlds, self._seeds, self._tuning_seeds = worlds, seeds, tuning_seeds
        self._policies = {spec.label: spec for spec in policies}
        self.levels = INDEPENDENT_LEVELS + ("replayed",) * worlds.replayable
        self.tuned: dict[tuple[str, str], dict[str, PolicySpec]] = defaultdict(dict)
        self._replay_yardsticks: dict[int, Yardstick] = {}
        self._scores: list[dict[str, Any]] = []
        self._tuning: list[list[Any]] = []
        self._failures: dict[tuple[str, str, str, int], tuple[str, str]] = {}
        self._curves: dict[tuple[str, str, str, int], list[np.ndarray]] = defaultdict(list)

    def run_scenario_horizon(self, level: str) -> None:
        """Run one of `levels`, "paper" first, on each seed's own recording."""
        problem = self._worlds.problem
        worlds = {
            seed: [self._worlds.build(level, [seed], draw=draw) for draw in range(_DRAWS_PER_SEED)]
            for seed in self._worlds.recordings
        }
        tuning = [world for seed in self._tuning_seeds for world in worlds[seed]]
        self._tune("scenario", level, problem, tuning)
        if level == "replayed":  # only the first draw is the whole recording
            worlds = {seed: draws[:1] for seed, draws in worlds.items()}
        totals = {seed: sum(map(self._worlds.totals, draws)) for seed, draws in worlds.items()}
        all_totals = np.array(list(totals.values())).sum(axis=0)
        for seed in self._seeds:
            if level == "paper":
                means = self._worlds.paper_means(seed)
            else:
                means = means_of(all_totals - totals[seed])
            yardstick = Yardstick(worlds[seed][0].schedule, means)
            self._judge("scenario", level, problem, worlds[seed], yardstick)
            if level == "replayed":
                self._replay_yardsticks[seed] = yardstick

    def run_paper_horizon(
        self, level: str, flows: int, world_done: Callable[[], None] = lambda: None
    ) -> None:
        """Run one of `INDEPENDENT_LEVELS`, "paper" first, stretched to `flows`."""
        problem = self._worlds.problem
        stretch = flows / len(self._worlds.recordings[self._seeds[0]].schedule)
        problem = msgspec.structs.replace(problem, horizon=math.ceil(problem.horizon * stretch))
        seeds = list(self._tuning_seeds)  # tuning needs no interval, so each pools them all
        pools = (seeds[at:] + seeds[:at] for at in range(len(seeds)))
        self._tune("paper", level, problem, (self._worlds.build(level, p, flows) for p in pools))
        world_done()
        for pool in self._worlds.pools(self._seeds):
            world = self._worlds.build(level, pool, flows)
            if level == "paper":
                means = self._worlds.paper_means(world.seed)
            else:
                means = means_of(self._worlds.totals(world))
            self._judge("paper", level, problem, [world], Yardstick(world.schedule, means))
            world_done()

    def add_closed_loop(self, policy: str, settings: str, seed: int, flows: pd.DataFrame) -> None:
        """Score a whole closed-loop run. It has an expected regret only where replay is valid."""
        flows = flows.sort_values("flow")
        choices = codes(flows["network"], self._worlds.problem.network_names)
        user, mos = flows["user"].to_numpy(int), flows["mos"].to_numpy(float)
        key = ("scenario", "closed-loop", settings, policy, seed, 1)
        self._add_score(key, [measure(user, choices, mos, self._replay_yardsticks.get(seed))])

    def add_closed_loop_tuning(self, policy: str, spec: PolicySpec, mean_mos: float) -> None:
        self._tuning.append(["scenario", "closed-loop", policy, spec.label, mean_mos, True])

    def add_failure(
        self, horizon: str, level: str, policy: str, seed: int, message: str, command: str = ""
    ) -> None:
        self._failures[horizon, level, policy, seed] = (message, command)

    def _tune(self, horizon: str, level: str, problem: Problem, worlds: Iterable[World]) -> None:
        grids = {policy: tuning_grid(spec, problem) for policy, spec in self._policies.items()}
        means: dict[str, list[float]] = defaultdict(list)
        runs = 0
        for world in worlds:
            runs += 1
            played = self._play(horizon, level, problem, world, chain(*grids.values()))
            for label, choices in played.items():
                means[label].append(chosen(world.table.mos, choices).mean())
        mean_mos = {label: np.mean(mos) for label, mos in means.items() if len(mos) == runs}
        for policy, grid in grids.items():
            if tried := [spec for spec in grid if spec.label in mean_mos]:
                best = max(tried, key=lambda spec: mean_mos[spec.label])
                self.tuned[horizon, level][policy] = best
                self._tuning += [
                    [horizon, level, policy, spec.label, mean_mos[spec.label], spec is best]
                    for spec in tried
                ]

    def _judge(
        self, horizon: str, level: str, problem: Problem, draws: list[World], yardstick: Yardstick
    ) -> None:
        """Score one seed, as the mean over its `draws`."""
        specs = {
            (settings, policy): spec
            for settings, tuned_on in (("retuned", level), ("carried", "paper"))
            for policy, spec in self.tuned[horizon, tuned_on].items()
        }
        measures: dict[str, list[Measure]] = defaultdict(list)
        for world in draws:
            played = self._play(horizon, level, problem, world, specs.values())
            for label, choices in played.items():
                mos = chosen(world.table.mos, choices)
                measures[label].append(measure(world.schedule.user, choices, mos, yardstick))
        for (settings, policy), spec in specs.items():
            if len(measures[spec.label]) == len(draws):
                key = (horizon, level, settings, policy, draws[0].seed, draws[0].pooled)
                self._add_score(key, measures[spec.label])

    def _play(
        self, horizon: str, level: str, problem: Problem, world: World, specs: Iterable[PolicySpec]
    ) -> dict[str, np.ndarray]:
        """The choices of each distinct spec that did not fail, by label."""
        distinct = {spec.label: spec for spec in specs}
        builders = {label: partial(build_policy, spec, problem) for label, spec in distinct.items()}
        played = {}
        with ThreadPoolExecutor(self._jobs) as threads:
            # Kernels release the GIL. A user's code need not be thread-safe, so it runs here.
            started = {
                label: threads.submit(world.play, builders[label])
                for label, spec in distinct.items()
                if spec.source is None and len(world.table) >= _LEAST_THREADED_FLOWS
            }
            try:
                for label, build in builders.items():
                    try:
                        future = started.get(label)
                        played[label] = future.result() if future else world.play(build)
                    except Exception as error:  # a user's policy can raise anything
                        frame = traceback.extract_tb(error.__traceback__)[-1]
                        message = f"{describe(error)}\nRaised in {frame.filename}:{frame.lineno}"
                        self.add_failure(horizon, level, label, world.seed, message)
            finally:
                threads.shutdown(cancel_futures=True)
        return played

    def _add_score(self, key: tuple[str, str, str, str, int, int], draws: list[Measure]) -> None:
        horizon, level, settings, policy, _, pooled = key
        means = np.mean([list(draw.metrics.values()) for draw in draws], axis=0)
        metrics = dict(zip(draws[0].metrics, means, strict=True))
        self._scores.append(dict(zip(_SCORE_COLUMNS, key, strict=False)) | metrics)
        curves = [draw.curve for draw in draws if draw.curve is not None]
        if settings == "retuned" and curves:
            self._curves[horizon, level, policy, pooled].append(np.mean(curves, axis=0))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The study's `scores`, `tuning`, `regret_curves` and `failures`."""
        curves = []
        for (horizon, level, policy, pooled), runs in self._curves.items():
            for flows, totals in np.transpose(runs, (2, 1, 0)):
                total = estimate(totals, pooled)
                point = [round(flows.mean()), total.mean, *total.interval()]
                curves.append([horizon, level, policy, *point])
        failures = [(*run, *cause) for run, cause in self._failures.items()]
        compact = dict.fromkeys(_CURVE_COLUMNS[4:], "float32")
        return {
            "scores": pd.DataFrame(self._scores, columns=_SCORE_COLUMNS),
            "tuning": pd.DataFrame(self._tuning, columns=_TUNING_COLUMNS).astype({"chosen": bool}),
            "regret_curves": pd.DataFrame(curves, columns=_CURVE_COLUMNS).astype(compact),
            "failures": pd.DataFrame(failures, columns=_FAILURE_COLUMNS),
        }
