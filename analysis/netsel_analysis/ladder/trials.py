"""The trials that policies play: one for each horizon, level, seed and draw."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import msgspec
import numpy as np
import pandas as pd

from netsel_agent.policy import user_seeds
from netsel_agent.problem import Problem
from netsel_agent.registry import PolicySpec, build_policy
from netsel_agent.runner import OutcomeTable, play
from netsel_analysis.ladder.drawing import Models, outcome_table
from netsel_analysis.ladder.levels import HORIZONS, LEVELS, Evidence
from netsel_analysis.ladder.metrics import Yardstick
from netsel_analysis.ladder.recordings import Contexts, Recording
from netsel_analysis.ladder.usual_rewards import usual_rewards, with_usual
from netsel_analysis.models.synthetic import paper_models, true_mean_rewards

# A short run is noisy and a draw is cheap, so a seed's score on a drawn level is a mean of several.
_DRAWS_PER_SEED = 4
# Over the paper's horizon a policy learns even the sampling noise of a recording's small cells,
# which would pass for dependence on the traffic type. Seeds are pooled to reach this size.
_LEAST_CELL_FLOWS = 40
_POOL_PATTERNS = 100
_REPLAY_SKIP_FLOWS = 7
# A reward function may read anything of a flow, so its means on the paper level are of fresh draws.
_MEAN_FLOWS_PER_CELL = 1000
_MOST_MEAN_FLOWS = 120_000


@dataclass(frozen=True)
class Trial:
    """What each flow would get on each network. It rests on `pooled` recordings."""

    horizon: str
    level: str
    seed: int
    problem: Problem
    contexts: Contexts
    table: OutcomeTable
    draw: int = 0
    pooled: int = 1
    shared_agent: bool = False
    yardstick: Yardstick | None = None

    @cached_property
    def _agents(self) -> list[tuple[np.ndarray, OutcomeTable]]:
        users = self.contexts.user
        if self.shared_agent or not users.any():
            return [(np.arange(len(self.table)), self.table)]
        own_rows = [np.flatnonzero(users == user) for user in range(users.max() + 1)]
        return [(rows, self.table.take(rows)) for rows in own_rows]

    def choices(self, spec: PolicySpec) -> np.ndarray:
        """The network that the policy picks for each flow. Draw 0 has closed loop's seeds."""
        choices = np.empty(len(self.table), dtype=np.int64)
        seeds = user_seeds(self.seed + (self.draw << 48), len(self._agents))
        for seed, (rows, table) in zip(seeds, self._agents, strict=True):
            choices[rows] = play(build_policy(spec, self.problem, seed), table)
        return choices


class Trials:
    """Builds a study's trials from its recordings. Each is a function of its arguments alone.

    Unless they are `replayable`, recordings may lack outcomes (NaN loss). A `paper_horizon` of 0
    skips that horizon. `paper_world(networks, conditions, seed)` gives the `paper` level's models.
    That level's KPIs are not the recordings', so it finds its own usual rewards on `scale_seeds`.
    """

    def __init__(
        self,
        problem: Problem,
        recordings: Mapping[int, pd.DataFrame],
        paper_horizon: int = 0,
        replayable: bool = True,
        shared_agent: bool = False,
        paper_world: Callable[[int, int, int], Models] = paper_models,
        scale_seeds: Sequence[int] = (),
    ) -> None:
        self._recordings = {
            seed: Recording.from_table(flows, problem) for seed, flows in recordings.items()
        }
        contexts = [recording.contexts for recording in self._recordings.values()]
        conditions = 1 + max(int(each.condition.max()) for each in contexts)
        self._shape = (conditions, len(problem.traffic_types), len(problem.networks))
        self._paper_horizon, self._shared_agent = paper_horizon, shared_agent
        self._models = cache(lambda seed: paper_world(len(problem.networks), conditions, seed))
        self._true_means = cache(lambda seed: true_mean_rewards(self._models(seed), problem))
        self._drawn_totals = cache(self._totals_of_fresh_draws)
        stretched = math.ceil(problem.horizon * (paper_horizon / len(contexts[0])))
        self._mos_point = problem.reward.mos_point
        self._problems = {
            (horizon, level): msgspec.structs.replace(problem, horizon=flows)
            for horizon, flows in (("scenario", problem.horizon), ("paper", max(stretched, 1)))
            for level in LEVELS
        }
        if scale_seeds:
            usual = usual_rewards(pd.concat(map(self._paper_flows, scale_seeds), ignore_index=True))
            for horizon in HORIZONS:
                told = self._problems[horizon, "paper"]
                self._problems[horizon, "paper"] = with_usual(told, usual)
        # What policies are told at each (horizon, level) that needs no simulator, in order.
        self.stages = {
            (horizon, level.name): self._problems[horizon, level.name]
            for horizon in HORIZONS
            for level in LEVELS.values()
            if level.outcomes and (replayable or not level.is_replay)
            if horizon == "scenario" or (paper_horizon and level.at_paper_horizon)
        }

    def for_tuning(self, seeds: Sequence[int]) -> Iterator[Trial]:
        for horizon, level in self.stages:
            for at, seed in enumerate(seeds):
                if horizon == "scenario":
                    yield from self._draws(level, seed, _DRAWS_PER_SEED)
                else:  # tuning needs no interval, so each seed pools them all
                    yield self.build(horizon, level, [*seeds[at:], *seeds[:at]])

    def for_judging(self, seeds: Sequence[int]) -> Iterator[Trial]:
        """Trials with their yardsticks. Long ones are built as they are needed."""
        for horizon, level in self.stages:
            if horizon == "scenario":
                yield from self.judged_by_other_seeds(level, seeds)
            else:
                for pool in self.pools(seeds):
                    yield self._judged_by_itself(self.build(horizon, level, pool))

    def judged_by_other_seeds(self, level: str, seeds: Sequence[int]) -> Iterator[Trial]:
        """A level's trials at the scenario's horizon, where one seed is too short to give means."""
        count = 1 if LEVELS[level].is_replay else _DRAWS_PER_SEED  # only one is the whole recording
        draws = {seed: self._draws(level, seed, count) for seed in self._recordings}
        totals = {seed: np.sum(list(map(self._totals, own)), axis=0) for seed, own in draws.items()}
        all_totals = np.sum(list(totals.values()), axis=0)
        for seed in seeds:
            yardstick = self._yardstick(draws[seed][0], all_totals - totals[seed])
            yield from (replace(trial, yardstick=yardstick) for trial in draws[seed])

    def build(
        self, horizon: str, name: str, pool: Sequence[int], draw: int = 0, flows: int = 0
    ) -> Trial:
        """The trial of the seed `pool[0]` on the level `name`, from the recordings of `pool`.

        The paper's horizon has its own number of flows, unless `flows` gives another.
        """
        level, problem, seed = LEVELS[name], self._problems[horizon, name], pool[0]
        assert level.outcomes
        evidence = Evidence(problem, [self._recordings[each] for each in pool], self._models(seed))
        contexts = evidence.own.contexts
        if horizon == "paper":
            flows = flows or self._paper_horizon
            contexts = contexts.stretched(flows, np.random.default_rng([seed, flows]))
        rng = np.random.default_rng([seed, len(contexts), level.stream, draw])
        if level.is_replay:
            # A further draw starts a few flows later, which changes a policy's luck at start-up.
            contexts = contexts.after(min(draw * _REPLAY_SKIP_FLOWS, len(contexts) // 10))
        outcomes = level.outcomes(evidence, contexts, rng)
        table = outcome_table(contexts, outcomes, problem, origin=f" of the {name} level")
        pooled = 1 if level.is_synthetic else len(pool)
        return Trial(
            horizon, name, seed, problem, contexts, table, draw, pooled, self._shared_agent
        )

    def pools(self, seeds: Sequence[int]) -> list[list[int]]:
        """For each seed, itself and enough others to fill its cells: at most half of `seeds`."""
        cell_flows = self._recordings[seeds[0]].typical_cell_flows()
        size = max(1, min(math.ceil(_LEAST_CELL_FLOWS / cell_flows), len(seeds) // 2))
        # Shifts of one pattern use every recording equally often. The pattern with the flattest
        # spectrum makes all pools overlap alike, which keeps the most degrees of freedom.
        rng = np.random.default_rng(0)
        patterns = [rng.permutation(len(seeds)) < size for _ in range(_POOL_PATTERNS)]
        offsets = np.flatnonzero(
            min(patterns, key=lambda p: (abs(np.fft.fft(p)) ** 4).sum().round())
        )
        shifts = (offsets - offsets[0]).tolist()
        return [[seeds[(at + by) % len(seeds)] for by in shifts] for at in range(len(seeds))]

    def _paper_flows(self, seed: int) -> pd.DataFrame:
        table = self.build("scenario", "paper", [seed]).table
        network = np.indices(table.available.shape)[1]
        columns = {"network": network, "available": table.available, "reward": table.rewards[0]}
        return pd.DataFrame({name: column.ravel() for name, column in columns.items()})

    def _judged_by_itself(self, trial: Trial) -> Trial:
        return replace(trial, yardstick=self._yardstick(trial, self._totals(trial)))

    def _draws(self, level: str, seed: int, count: int) -> list[Trial]:
        return [self.build("scenario", level, [seed], draw) for draw in range(count)]

    def _totals(self, trial: Trial) -> np.ndarray:
        """As [3, condition, traffic type, network]: the number of flows, and the sums of their
        rewards without a switch and after one."""
        flow, network = np.nonzero(trial.table.available)
        keys = (trial.contexts.condition[flow], trial.contexts.traffic_type[flow], network)
        cell, cells = np.ravel_multi_index(keys, self._shape), math.prod(self._shape)
        totals = [np.bincount(cell, minlength=cells)]
        totals += [np.bincount(cell, x[flow, network], cells) for x in trial.table.rewards]
        return np.reshape(totals, (len(totals), *self._shape))

    def _totals_of_fresh_draws(self, level: str, seed: int) -> np.ndarray:
        flows = min(_MEAN_FLOWS_PER_CELL * math.prod(self._shape[:2]), _MOST_MEAN_FLOWS)
        return self._totals(self.build("paper", level, [seed], _DRAWS_PER_SEED, flows))

    def _yardstick(self, trial: Trial, totals: np.ndarray) -> Yardstick:
        terms = trial.problem.reward
        if LEVELS[trial.level].is_synthetic:  # Each seed has a world of its own.
            if not terms.function:
                means = self._true_means(trial.seed)
                switched = means - terms.switch_cost if terms.switch_cost else None
                return Yardstick(trial.contexts, means, switched)
            if trial.horizon == "scenario":
                totals = self._drawn_totals(trial.level, trial.seed)
        flows, sums = totals[0], totals[1:]
        means, switched = np.divide(sums, flows, out=np.full_like(sums, np.nan), where=flows > 0)
        alike = np.array_equal(means, switched, equal_nan=True)
        return Yardstick(trial.contexts, means, None if alike else switched, self._mos_point)
