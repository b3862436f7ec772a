"""The levels of the realism ladder. To add one, add its record to `LEVELS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from netsel_agent.problem import Problem
from netsel_analysis.ladder.drawing import Cell, Models, cells, draw_kpis, draw_outcomes
from netsel_analysis.ladder.recordings import Contexts, Outcomes, Recording
from netsel_analysis.models.families import KPIS, PAPER_MODEL, KpiModel, fit_model

HORIZONS = ("scenario", "paper")


class Evidence:
    """What a level may draw on for one seed. That seed's own recording comes first."""

    def __init__(self, problem: Problem, recordings: Sequence[Recording], models: Models) -> None:
        self.own, self.paper_models = recordings[0], models
        keys, outcomes = zip(*(each.observations for each in recordings), strict=True)
        self._keys = dict(zip(Cell._fields, np.concatenate(keys, axis=1), strict=True))
        self.outcomes = dict(zip(self.own.outcomes, np.concatenate(outcomes, axis=1), strict=True))
        thin = np.array([problem.mos_table.is_thin(name) for name in problem.traffic_types])
        self.thin = thin[self._keys["traffic_type"]]
        self._rows: dict[tuple[tuple[str, int], ...], np.ndarray] = {}

    def rows(self, cell: Cell, per: Sequence[str] = Cell._fields) -> np.ndarray:
        """The observed outcomes that match `cell` in the fields `per`.

        An empty cell borrows from other conditions, then types, then networks.
        """
        wanted = tuple((name, getattr(cell, name)) for name in Cell._fields[::-1] if name in per)
        if wanted not in self._rows:
            selected = np.ones(len(self.thin), dtype=bool)
            for name, value in wanted:
                if (narrower := selected & (self._keys[name] == value)).any():
                    selected = narrower
            self._rows[wanted] = np.flatnonzero(selected)
        return self._rows[wanted]


def published(evidence: Evidence, contexts: Contexts, rng: Generator) -> Outcomes:
    kpis = draw_kpis(contexts, evidence.paper_models, rng)
    return kpis | _unscored(kpis, evidence, contexts, rng, per=())


@dataclass(frozen=True)
class Fitted:
    """The paper's families, fitted to the flows that share the fields `per` of a `Cell`."""

    per: tuple[str, ...]

    def model(self, kpis: Sequence[np.ndarray], thin: np.ndarray) -> KpiModel:
        throughput, delay, loss = kpis
        if "traffic_type" not in self.per:  # a thin flow's rate says nothing of its network
            throughput = np.where(thin, np.nan, throughput)
        return fit_model(throughput, delay, loss, PAPER_MODEL)

    def __call__(self, evidence: Evidence, contexts: Contexts, rng: Generator) -> Outcomes:
        models: dict[tuple[int, ...], KpiModel] = {}

        def draw(cell: Cell, flows: int) -> Sequence[np.ndarray]:
            key = tuple(getattr(cell, name) for name in self.per)
            if key not in models:
                rows = evidence.rows(cell, self.per)
                seen = [evidence.outcomes[name][rows] for name in KPIS]
                models[key] = self.model(seen, evidence.thin[rows])
            return models[key].draw(rng, flows)

        kpis = draw_outcomes(contexts, KPIS, draw)
        return kpis | _unscored(kpis, evidence, contexts, rng, self.per)


def _unscored(
    kpis: Outcomes, evidence: Evidence, contexts: Contexts, rng: Generator, per: Sequence[str]
) -> Outcomes:
    """Recorded offered rates and jitter, which no model has.

    They come from flows alike in `per`, so they tell a policy no more about the networks than the
    KPIs do. The offered rate belongs to the application, so it always follows the traffic type.
    """
    alike = {"offered_mbps": per if "traffic_type" in per else ["traffic_type"], "jitter_s": per}
    drawn = {name: np.full(contexts.available.shape, np.nan) for name in alike}
    for cell, rows in cells(contexts):
        for name, fields in alike.items():
            values = evidence.outcomes[name][evidence.rows(cell, fields)]
            if len(values := values[~np.isnan(values)]):
                drawn[name][rows, cell.network] = rng.choice(values, len(rows))
    # No flow delivers more than it was offered, and one that delivers nothing has no jitter.
    return {
        "offered_mbps": np.maximum(drawn["offered_mbps"], kpis["throughput_mbps"]),
        "jitter_s": np.where(np.isnan(kpis["delay_s"]), np.nan, drawn["jitter_s"]),
    }


def resampled(evidence: Evidence, contexts: Contexts, rng: Generator) -> Outcomes:
    def draw(cell: Cell, flows: int) -> list[np.ndarray]:
        # Without replacement where the cell allows it: a repeated outcome could be learned.
        rows = evidence.rows(cell)
        rows = rng.choice(rows, flows, replace=flows > len(rows))
        return [column[rows] for column in evidence.outcomes.values()]

    return draw_outcomes(contexts, evidence.outcomes, draw)


def replayed(evidence: Evidence, contexts: Contexts, rng: Generator) -> Outcomes:
    return {name: column[-len(contexts) :] for name, column in evidence.own.outcomes.items()}


@dataclass(frozen=True)
class Level:
    """One level of the ladder. `adds` completes the sentence "this level adds ..."."""

    name: str
    adds: str
    outcomes: Callable[[Evidence, Contexts, Generator], Outcomes] | None  # None: from ns-3
    stream: int  # seeds its draws, so no two levels share one and none is ever renumbered
    at_paper_horizon: bool = True
    is_synthetic: bool = False  # its KPIs are the paper's, whose means are known exactly
    is_replay: bool = False  # it plays the recording itself, so replay must be valid


LEVELS = {
    level.name: level
    for level in (
        Level("paper", "the published distributions", published, stream=1, is_synthetic=True),
        Level(
            "fitted", "parameters fitted to the packets", Fitted(("network", "condition")), stream=2
        ),
        Level(
            "fitted-per-type",
            "dependence on the traffic type",
            Fitted(("network", "condition", "traffic_type")),
            stream=3,
        ),
        Level("resampled", "true shapes and dependence between KPIs", resampled, stream=4),
        Level(
            "replayed",
            "correlation in time, drift inside an epoch, and outcomes that follow signal and load",
            replayed,
            stream=5,
            at_paper_horizon=False,
            is_replay=True,
        ),
        Level(
            "closed-loop",
            "the effect of the policy's own choices",
            outcomes=None,
            stream=6,
            at_paper_horizon=False,
        ),
    )
}
