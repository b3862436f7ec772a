"""The worlds that policies play in: one per horizon, level and seed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netsel_agent.policy import Policy
from netsel_agent.problem import Problem
from netsel_agent.runner import OutcomeTable, play
from netsel_analysis.ladder.levels import (
    Observations,
    draw_outcomes,
    draw_unscored,
    outcome_table,
    paper_source,
    recorded_source,
)
from netsel_analysis.ladder.schedule import Recording, Schedule
from netsel_analysis.models.families import KpiModel
from netsel_analysis.models.synthetic import paper_models, true_means
from netsel_analysis.verdict.scores import LEVELS

# (networks, conditions, seed) -> models[condition][network]
PaperWorld = Callable[[int, int, int], Sequence[Sequence[KpiModel]]]

# Over the paper's horizon a policy learns even the sampling noise of a recording's small cells,
# which would pass for dependence on the traffic type. Seeds are pooled to reach this size.
_LEAST_CELL_FLOWS = 40
_POOL_TRIALS = 100
_REPLAY_SKIP_FLOWS = 7


@dataclass(frozen=True)
class World:
    """What each flow would get. It rests on `pooled` recordings."""

    seed: int
    draw: int
    schedule: Schedule
    table: OutcomeTable
    pooled: int
    shared_agent: bool

    @cached_property
    def _agents(self) -> list[tuple[np.ndarray, OutcomeTable]]:
        users = np.unique(self.schedule.user)
        if self.shared_agent or len(users) == 1:
            return [(np.arange(len(self.table)), self.table)]
        own_rows = [np.flatnonzero(self.schedule.user == user) for user in users]
        return [(rows, self.table.take(rows)) for rows in own_rows]

    def play(self, build: Callable[[int], Policy]) -> np.ndarray:
        """The choices of the agents that `build(seed)` makes.

        The first agent of the first draw gets the world's seed, as in a closed-loop run.
        """
        choices = np.empty(len(self.table), dtype=np.int64)
        for agent, (rows, table) in enumerate(self._agents):
            choices[rows] = play(build(self.seed + (agent << 32) + (self.draw << 48)), table)
        return choices


class Worlds:
    """Builds worlds from recordings. Each is a function of its arguments alone.

    Unless they are `replayable`, recordings may lack outcomes (NaN loss).
    """

    def __init__(
        self,
        problem: Problem,
        recordings: Mapping[int, pd.DataFrame],
        replayable: bool = True,
        shared_agent: bool = False,
        paper_world: PaperWorld = paper_models,
    ) -> None:
        self.problem, self.replayable = problem, replayable
        self.recordings = {
            seed: Recording.from_table(flows, problem.network_names, problem.traffic_types)
            for seed, flows in recordings.items()
        }
        self._shared_agent = shared_agent
        self._paper_world = paper_world
        self._paper_means: dict[int, np.ndarray] = {}
        conditions = 1 + max(int(r.schedule.condition.max()) for r in self.recordings.values())
        self._shape = (conditions, len(problem.traffic_types), len(problem.networks))

    def build(
        self, level: str, pool: Sequence[int], flows: int | None = None, draw: int = 0
    ) -> World:
        """The world of the seed `pool[0]`, stretched to `flows`, from the recordings of `pool`."""
        seed = pool[0]
        schedule = self.recordings[seed].schedule
        if flows:
            schedule = schedule.stretched(flows, np.random.default_rng([seed, flows]))
        rng = np.random.default_rng([seed, len(schedule), 1 + list(LEVELS).index(level), draw])
        if level == "replayed":
            # A further draw starts a few flows later, which changes a policy's luck at start-up.
            skipped = min(draw * _REPLAY_SKIP_FLOWS, len(schedule) // 10)
            schedule = Schedule(*(column[skipped:] for column in vars(schedule).values()))
            outcomes = self.recordings[seed].outcomes[skipped:]
        else:
            seen = Observations([self.recordings[each] for each in pool])
            if level == "paper":
                source = paper_source(self._paper_models(seed))
            else:
                source = recorded_source(level, seen, self.problem)
            outcomes = draw_outcomes(schedule, source, rng)
            if level != "resampled":
                draw_unscored(outcomes, schedule, level, seen, rng)
        table = outcome_table(schedule, outcomes, self.problem)
        pooled = 1 if level == "paper" else len(pool)
        return World(seed, draw, schedule, table, pooled, self._shared_agent)

    def pools(self, seeds: Sequence[int]) -> list[list[int]]:
        """For each seed, itself and enough others to fill its cells: at most half of `seeds`."""
        cell_flows = Observations([self.recordings[seeds[0]]]).typical_cell_size()
        size = max(1, min(math.ceil(_LEAST_CELL_FLOWS / cell_flows), len(seeds) // 2))
        # Shifts of one pattern use every recording equally often. The pattern with the flattest
        # spectrum makes all pools overlap alike, which keeps the most degrees of freedom.
        rng = np.random.default_rng(0)
        patterns = [rng.permutation(len(seeds)) < size for _ in range(_POOL_TRIALS)]
        offsets = np.flatnonzero(
            min(patterns, key=lambda p: (abs(np.fft.fft(p)) ** 4).sum().round())
        )
        shifts = (offsets - offsets[0]).tolist()
        return [[seeds[(at + by) % len(seeds)] for by in shifts] for at in range(len(seeds))]

    def _paper_models(self, seed: int) -> Sequence[Sequence[KpiModel]]:
        return self._paper_world(self._shape[2], self._shape[0], seed)

    def paper_means(self, seed: int) -> np.ndarray:
        """The `paper` level's true mean MOS, as [condition, traffic type, network]."""
        if seed not in self._paper_means:
            self._paper_means[seed] = true_means(self._paper_models(seed), self.problem)
        return self._paper_means[seed]

    def totals(self, world: World) -> np.ndarray:
        """The sum of MOS and the number of flows, as [2, condition, traffic type, network]."""
        schedule = world.schedule
        flow, network = np.nonzero(schedule.available)
        keys = (schedule.condition[flow], schedule.traffic_type[flow], network)
        cell, cells = np.ravel_multi_index(keys, self._shape), math.prod(self._shape)
        sums = np.bincount(cell, world.table.mos[flow, network], cells)
        return np.stack([sums, np.bincount(cell, minlength=cells)]).reshape(2, *self._shape)


def means_of(totals: np.ndarray) -> np.ndarray:
    """Mean MOS from `Worlds.totals`, NaN in a cell with no flow."""
    sums, flows = totals
    return np.divide(sums, flows, out=np.full_like(sums, np.nan), where=flows > 0)
