"""Draw what each flow would get on each network, and score it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netsel_agent.problem import Problem
from netsel_agent.runner import OutcomeTable
from netsel_agent.scoring import score_rows
from netsel_analysis.ladder.recordings import Contexts, Outcomes
from netsel_analysis.models.families import KPIS, KpiModel

_UNAVAILABLE = {"throughput_mbps": 0.0, "loss_rate": 1.0}
_FLOW_GAP_S = 1.0  # the paper counts steps, but a policy may go by the clock

Models = Sequence[Sequence[KpiModel]]  # [condition][network]


class Cell(NamedTuple):
    """The flows of one condition and traffic type on one network."""

    condition: int
    traffic_type: int
    network: int


def cells(contexts: Contexts) -> Iterator[tuple[Cell, np.ndarray]]:
    """Each cell, with the flows that have its network in reach."""
    key = contexts.condition * (contexts.traffic_type.max() + 1) + contexts.traffic_type
    order = np.argsort(key, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(key[order])) + 1):
        condition, traffic_type = contexts.condition[rows[0]], contexts.traffic_type[rows[0]]
        for network, available in enumerate(contexts.available[rows].T):
            if len(reached := rows[available]):
                yield Cell(int(condition), int(traffic_type), network), reached


def draw_outcomes(
    contexts: Contexts,
    names: Collection[str],
    draw: Callable[[Cell, int], Iterable[np.ndarray]],
) -> Outcomes:
    """Fill the outcomes `names` cell by cell. `draw(cell, flows)` gives an array for each."""
    shape = contexts.available.shape
    outcomes = {name: np.full(shape, _UNAVAILABLE.get(name, np.nan)) for name in names}
    for cell, rows in cells(contexts):
        for column, values in zip(outcomes.values(), draw(cell, len(rows)), strict=True):
            column[rows, cell.network] = values
    return outcomes


def draw_kpis(contexts: Contexts, models: Models, rng: np.random.Generator) -> Outcomes:
    return draw_outcomes(
        contexts, KPIS, lambda cell, flows: models[cell.condition][cell.network].draw(rng, flows)
    )


def outcome_table(contexts: Contexts, outcomes: Outcomes, problem: Problem) -> OutcomeTable:
    """Score the outcomes, ready for a policy to play."""
    network = np.where(contexts.available, np.arange(len(problem.networks)), -1)
    kpis = (outcomes[name] for name in KPIS)
    return OutcomeTable(
        traffic_type=contexts.traffic_type,
        available=contexts.available,
        signal_db=contexts.signal_db,
        time_s=contexts.time_s,
        user=contexts.user,
        mos=score_rows(problem, contexts.traffic_type[:, None], network, *kpis),
        **outcomes,
    )


def draw_flows(
    models: Models, problem: Problem, epoch: np.ndarray, seed: int
) -> tuple[Contexts, OutcomeTable]:
    """The paper's flows: one of a random traffic type for each entry of `epoch`."""
    rng = np.random.default_rng([seed, *b"outcomes"])
    traffic_type = rng.integers(len(problem.traffic_types), size=len(epoch))
    shape, zeros = (len(epoch), len(problem.networks)), np.zeros(len(epoch), np.int64)
    time_s = np.arange(len(epoch)) * _FLOW_GAP_S
    available, signal_db = np.ones(shape, bool), np.full(shape, np.nan)
    contexts = Contexts(zeros, epoch, epoch, traffic_type, time_s, available, signal_db)
    # The paper's KPIs do not depend on the traffic type, so all types are drawn as one.
    outcomes = draw_kpis(replace(contexts, traffic_type=zeros), models, rng)
    return contexts, outcome_table(contexts, outcomes, problem)


def draw_table(models: Models, problem: Problem, epoch: np.ndarray, seed: int) -> OutcomeTable:
    return draw_flows(models, problem, epoch, seed)[1]
