"""Draw what each flow would get on each network, and score it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netsel_agent.columns import Columns
from netsel_agent.problem import Problem
from netsel_agent.rewarding import rewards_of
from netsel_agent.runner import OutcomeTable
from netsel_agent.scoring import score_rows
from netsel_analysis.ladder.recordings import OUTCOMES, Contexts, Outcomes
from netsel_analysis.models.families import KPIS, KpiModel

_UNAVAILABLE = {"throughput_mbps": 0.0, "loss_rate": 1.0}
_NOT_FOR_POLICIES = ("epoch", "condition", "flow", "start_s")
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


def outcome_table(
    contexts: Contexts,
    outcomes: Outcomes,
    problem: Problem,
    modelled: bool = True,
    origin: str = "",
) -> OutcomeTable:
    """Score the outcomes, ready for a policy to play. `Columns` explains the last two arguments."""
    network = np.where(contexts.available, np.arange(len(problem.networks)), -1)
    kpis = (outcomes[name] for name in KPIS)
    mos = score_rows(problem, contexts.traffic_type[:, None], network, *kpis)
    reward = switched_reward = None
    if not problem.reward.is_mos:
        given = _columns_of(contexts) | outcomes | {"network": network, "mos": mos}
        reward, switched_reward = rewards_of(Columns(problem, given, modelled, origin))
    return OutcomeTable(
        **{name: x for name, x in vars(contexts).items() if name not in _NOT_FOR_POLICIES},
        **{name: x for name, x in outcomes.items() if name in OUTCOMES},
        mos=mos,
        reward=reward,
        switched_reward=switched_reward,
    )


def _columns_of(contexts: Contexts) -> dict[str, np.ndarray]:
    """As [flow, 1] or [flow, network], under their names in a table of flows."""
    columns = contexts.columns()
    if contexts.position_m is not None:
        columns["x_m"], columns["y_m"] = contexts.position_m.T
    return {name: x.reshape(len(contexts), -1) for name, x in columns.items()}


def draw_flows(
    models: Models, problem: Problem, epoch: np.ndarray, seed: int, shares: Sequence[float] = ()
) -> tuple[Contexts, OutcomeTable]:
    """The paper's flows: one of a random traffic type for each entry of `epoch`.

    The types are equally likely, unless they have `shares`.
    """
    rng = np.random.default_rng([seed, *b"outcomes"])
    weights = shares if len(set(shares)) > 1 else None
    traffic_type = rng.choice(len(problem.traffic_types), len(epoch), p=weights)
    shape, zeros = (len(epoch), len(problem.networks)), np.zeros(len(epoch), np.int64)
    time_s = np.arange(len(epoch)) * _FLOW_GAP_S
    available, signal_db = np.ones(shape, bool), np.full(shape, np.nan)
    contexts = Contexts(zeros, epoch, epoch, traffic_type, time_s, available, signal_db)
    # The paper's KPIs do not depend on the traffic type, so all types are drawn as one.
    outcomes = draw_kpis(replace(contexts, traffic_type=zeros), models, rng)
    return contexts, outcome_table(contexts, outcomes, problem)


def draw_table(
    models: Models, problem: Problem, epoch: np.ndarray, seed: int, shares: Sequence[float] = ()
) -> OutcomeTable:
    return draw_flows(models, problem, epoch, seed, shares)[1]
