"""Draw what each flow would get on each network, on each level of the ladder below closed loop."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from netsel_agent.problem import Problem
from netsel_agent.runner import OutcomeTable
from netsel_analysis.ladder.schedule import OUTCOMES, Recording, Schedule
from netsel_analysis.models.families import KPIS, PAPER_MODEL, KpiModel, fit_model
from netsel_bridge.ranges import WORST_MOS

# (condition, traffic type, network, number of flows, generator) -> [flow, OUTCOMES]
Source = Callable[[int, int, int, int, np.random.Generator], np.ndarray]
_UNAVAILABLE = (0.0, np.nan, 1.0, np.nan, np.nan)
_THROUGHPUT, _DELAY, _OFFERED, _JITTER = map(
    OUTCOMES.index, ("throughput_mbps", "delay_s", "offered_mbps", "jitter_s")
)


class Observations:
    """The outcomes in some recordings, by condition, traffic type and network."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        keys, outcomes = [], []
        for recording in recordings:
            flow, network = np.nonzero(recording.observed)
            schedule = recording.schedule
            keys.append(np.stack([schedule.condition[flow], schedule.traffic_type[flow], network]))
            outcomes.append(recording.outcomes[flow, network])
        self.condition, self.traffic_type, self.network = np.concatenate(keys, axis=1)
        self.outcomes = np.concatenate(outcomes)

    def rows(
        self, condition: int | None, traffic_type: int | None, network: int | None
    ) -> np.ndarray:
        """A cell's rows, where None stands for any.

        An empty cell borrows from other conditions, then types, then networks.
        """
        selected = np.ones(len(self.outcomes), dtype=bool)
        for column, value in (
            (self.network, network),
            (self.traffic_type, traffic_type),
            (self.condition, condition),
        ):
            if value is not None and (narrower := selected & (column == value)).any():
                selected = narrower
        return np.flatnonzero(selected)

    def typical_cell_size(self) -> float:
        """How many outcomes share a cell with the median outcome."""
        keys = np.stack([self.condition, self.traffic_type, self.network])
        _, cell, sizes = np.unique(keys, axis=1, return_inverse=True, return_counts=True)
        return float(np.median(sizes[cell]))


def _draw(model: KpiModel, flows: int, rng: np.random.Generator) -> np.ndarray:
    outcomes = np.full((flows, len(OUTCOMES)), np.nan)
    outcomes[:, : len(KPIS)] = np.transpose(model.draw(rng, flows))
    return outcomes


def paper_source(models: Sequence[Sequence[KpiModel]]) -> Source:
    """Draw from `models[condition][network]`."""
    return lambda condition, _, network, flows, rng: _draw(models[condition][network], flows, rng)


def recorded_source(level: str, seen: Observations, problem: Problem) -> Source:
    """The source of the level "fitted", "fitted-per-type" or "resampled"."""
    thin = np.array([problem.mos_table.is_thin(name) for name in problem.traffic_types])
    pooled_models: dict[tuple[int, int], KpiModel] = {}

    def fitted(
        condition: int, _: int, network: int, flows: int, rng: np.random.Generator
    ) -> np.ndarray:
        if (condition, network) not in pooled_models:
            rows = seen.rows(condition, None, network)
            throughput, delay, loss = seen.outcomes[rows, : len(KPIS)].T
            throughput = np.where(thin[seen.traffic_type[rows]], np.nan, throughput)
            pooled_models[condition, network] = fit_model(throughput, delay, loss, PAPER_MODEL)
        return _draw(pooled_models[condition, network], flows, rng)

    def fitted_per_type(
        condition: int, traffic_type: int, network: int, flows: int, rng: np.random.Generator
    ) -> np.ndarray:
        rows = seen.rows(condition, traffic_type, network)
        throughput, delay, loss = seen.outcomes[rows, : len(KPIS)].T
        return _draw(fit_model(throughput, delay, loss, PAPER_MODEL), flows, rng)

    def resampled(
        condition: int, traffic_type: int, network: int, flows: int, rng: np.random.Generator
    ) -> np.ndarray:
        # Without replacement where the cell allows it: a repeated outcome could be learned.
        rows = seen.rows(condition, traffic_type, network)
        return seen.outcomes[rng.choice(rows, flows, replace=flows > len(rows))]

    return {"fitted": fitted, "fitted-per-type": fitted_per_type, "resampled": resampled}[level]


def draw_outcomes(schedule: Schedule, source: Source, rng: np.random.Generator) -> np.ndarray:
    """Fill [flow, network, OUTCOMES] cell by cell."""
    outcomes = np.empty((*schedule.available.shape, len(OUTCOMES)))
    outcomes[~schedule.available] = _UNAVAILABLE
    for condition, traffic_type, network, rows in _cells(schedule):
        outcomes[rows, network] = source(condition, traffic_type, network, len(rows), rng)
    return outcomes


def draw_unscored(
    outcomes: np.ndarray,
    schedule: Schedule,
    level: str,
    seen: Observations,
    rng: np.random.Generator,
) -> None:
    """Add recorded offered rates and jitter to the KPIs that a model drew, as no model has them.

    They tell a policy no more about the networks than the level's KPIs do. The offered rate belongs
    to the application, so it follows the traffic type on every level.
    """
    pooled_rows = cache(seen.rows)
    for condition, traffic_type, network, rows in _cells(schedule):
        cell, own_type = (condition, traffic_type, network), (None, traffic_type, None)
        offered_cell, jitter_cell = {
            "paper": (own_type, (None, None, None)),
            "fitted": (own_type, (condition, None, network)),
            "fitted-per-type": (cell, cell),
        }[level]
        for column, pool in (_OFFERED, offered_cell), (_JITTER, jitter_cell):
            values = seen.outcomes[pooled_rows(*pool), column]
            if len(values := values[~np.isnan(values)]):
                outcomes[rows, network, column] = rng.choice(values, len(rows))
    # No flow delivers more than it was offered, and one that delivers nothing has no jitter.
    outcomes[..., _OFFERED] = np.maximum(outcomes[..., _OFFERED], outcomes[..., _THROUGHPUT])
    outcomes[np.isnan(outcomes[..., _DELAY]), _JITTER] = np.nan


def _cells(schedule: Schedule) -> Iterator[tuple[int, int, int, np.ndarray]]:
    """Each condition, traffic type and network, with the flows that have it in reach."""
    contexts = pd.DataFrame({"condition": schedule.condition, "type": schedule.traffic_type})
    for (condition, traffic_type), rows in contexts.groupby(list(contexts)).indices.items():
        for network, available in enumerate(schedule.available[rows].T):
            if len(reached := rows[available]):
                yield int(condition), int(traffic_type), network, reached


def outcome_table(schedule: Schedule, outcomes: np.ndarray, problem: Problem) -> OutcomeTable:
    """Score the outcomes, ready for `play`."""
    columns = dict(zip(OUTCOMES, np.moveaxis(outcomes, -1, 0), strict=True))
    mos = np.full(schedule.available.shape, WORST_MOS)
    for index, traffic_type in enumerate(problem.traffic_types):
        rows = np.flatnonzero(schedule.traffic_type == index)
        for position, network in enumerate(problem.networks):
            reached = rows[schedule.available[rows, position]]
            throughput, delay, loss = outcomes[reached, position, : len(KPIS)].T
            mos[reached, position] = problem.mos_table.score(
                traffic_type, throughput, delay, loss, network.technology
            )
    return OutcomeTable(
        traffic_type=schedule.traffic_type,
        available=schedule.available,
        signal_db=schedule.signal_db,
        time_s=schedule.time_s,
        user=schedule.user,
        mos=mos,
        **columns,
    )
