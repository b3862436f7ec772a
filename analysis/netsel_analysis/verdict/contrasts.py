"""Declared contrasts between two policies: on each level, over each step, and their verdict."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from netsel_analysis.intervals import ALPHA, MARGIN_MOS, Judged, holm
from netsel_analysis.verdict.scores import PerSeed, ScoreLookup, margin_of

MAX_CONTRASTS = 5
INTERVAL_COLUMNS = ["seeds", "difference", "low", "high"]
_NAMES = ["claim", "first", "second"]


def interval_fields(judged: Judged) -> list[Any]:
    """The values of `INTERVAL_COLUMNS`."""
    return [judged.estimate.seeds, judged.estimate.mean, judged.low, judged.high]


def assess(differences: Sequence[PerSeed], alpha: float = ALPHA) -> list[Judged]:
    """Each difference's interval, with Holm's correction over all of them."""
    return holm([each.estimate() for each in differences], alpha)


def finding(judged: Judged, margin: float = MARGIN_MOS) -> str:
    if judged.within(margin):
        return "equivalent"
    return {1: "better", -1: "worse", 0: "inconclusive"}[judged.sign]


def is_swap(before: Judged, after: Judged, margin: float = MARGIN_MOS) -> bool:
    """Both intervals clear of zero on opposite sides, and not both too small to matter."""
    return before.sign * after.sign < 0 and not (before.within(margin) and after.within(margin))


def blamed_step(by_level: dict[str, PerSeed], direction: int, alpha: float = ALPHA) -> str | None:
    """Name the level whose arrival moves a quantity furthest in `direction`, if that is sure."""
    steps = [(name, step) for name, step in _steps(by_level, alpha) if step.estimate.seeds]
    if not steps:
        return None
    name, largest = max(steps, key=lambda named: direction * named[1].estimate.mean)
    return name if largest.sign == direction else None


def _steps(by_level: dict[str, PerSeed], alpha: float) -> list[tuple[str, Judged]]:
    changes = [upper - lower for lower, upper in pairwise(by_level.values())]
    return list(zip(list(by_level)[1:], assess(changes, alpha), strict=True))


def _leads(lookup: ScoreLookup, horizon: str, first: str, second: str) -> dict[str, PerSeed]:
    leads = {level: lookup.lead(horizon, level, first, second) for level in lookup.levels(horizon)}
    return {level: lead for level, lead in leads.items() if lead.values}


def _declared(contrasts: pd.DataFrame) -> list[tuple[str, str, str]]:
    return list(contrasts[_NAMES].itertuples(index=False, name=None))


def contrast_levels(
    scores: pd.DataFrame, contrasts: pd.DataFrame, margin: float | None = None, alpha: float = ALPHA
) -> pd.DataFrame:
    """Give each contrast's paired lead in reward, first minus second, per horizon and level.

    Intervals carry Holm's correction over the contrasts. `finding` says whether the first policy
    is better, worse, equivalent (the interval lies within the margin) or inconclusive.
    """
    lookup, declared, margin = ScoreLookup(scores), _declared(contrasts), margin_of(scores, margin)
    rows = []
    for horizon in lookup.horizons():
        for level in lookup.levels(horizon):
            leads = assess([lookup.lead(horizon, level, *names[1:]) for names in declared], alpha)
            rows += [
                [*names, horizon, level, *interval_fields(lead), finding(lead, margin)]
                for names, lead in zip(declared, leads, strict=True)
                if lead.estimate.seeds
            ]
    table = pd.DataFrame(rows, columns=[*_NAMES, "horizon", "level", *INTERVAL_COLUMNS, "finding"])
    return table.assign(margin=margin) if "margin" in scores else table


def contrast_steps(
    scores: pd.DataFrame, contrasts: pd.DataFrame, alpha: float = ALPHA
) -> pd.DataFrame:
    """Give how much each contrast changes over each step, with Holm's correction over the steps.

    A step is named after the level it leads to. Rows with the horizon "paper to scenario" keep
    the level and shorten the horizon.
    """
    lookup = ScoreLookup(scores)
    rows = []
    for names in _declared(contrasts):
        leads = {horizon: _leads(lookup, horizon, *names[1:]) for horizon in lookup.horizons()}
        for horizon, by_level in leads.items():
            steps = _steps(by_level, alpha)
            rows += [[*names, horizon, level, *interval_fields(step)] for level, step in steps]
        short, long = leads.get("scenario", {}), leads.get("paper", {})
        shared = [level for level in short if level in long]
        changes = assess([short[level] - long[level] for level in shared], alpha)
        rows += [
            [*names, "paper to scenario", level, *interval_fields(change)]
            for level, change in zip(shared, changes, strict=True)
        ]
    return pd.DataFrame(rows, columns=[*_NAMES, "horizon", "level", *INTERVAL_COLUMNS])


def verdict(
    scores: pd.DataFrame, contrasts: pd.DataFrame, margin: float | None = None, alpha: float = ALPHA
) -> pd.DataFrame:
    """Judge each contrast, per horizon, on the highest level that has both of its policies.

    `finding` and its interval are that level's; `paper_*` are the `paper` level's; `change_*` is
    the paired difference between the two. `outcome` is "swaps", "survives", "changes" or
    "inconclusive". `shifted` marks a swap, or a sure change that is larger than the margin, and
    `step` then names the level that caused most of it, if one stands out. `more_seeds` guesses
    what would settle an inconclusive finding or outcome.
    """
    lookup, declared, margin = ScoreLookup(scores), _declared(contrasts), margin_of(scores, margin)
    rows = []
    for horizon in lookup.horizons():
        ladders = [_leads(lookup, horizon, *names[1:]) for names in declared]
        starts = [ladder.get("paper", PerSeed({})) for ladder in ladders]
        ends = [next(reversed(ladder.values()), PerSeed({})) for ladder in ladders]
        changes = [end - start for start, end in zip(starts, ends, strict=True)]
        families = (assess(family, alpha) for family in (starts, ends, changes))
        for names, ladder, start, end, change in zip(declared, ladders, *families, strict=True):
            if len(ladder) < 2:
                continue
            moved = change.sign != 0 and abs(change.estimate.mean) > margin
            shifted = moved or is_swap(start, end, margin)
            outcome = _outcome(start, end, change, shifted, margin)
            unsettled = [end] if finding(end, margin) == "inconclusive" else []
            if outcome == "inconclusive" and not unsettled:
                unsettled = [start, change] if finding(start, margin) == outcome else [change]
            direction = change.sign or end.sign
            rows.append(
                [
                    *(*names, horizon, list(ladder)[-1]),
                    *(*interval_fields(end), finding(end, margin)),
                    *(*interval_fields(start)[1:], finding(start, margin)),
                    *interval_fields(change)[1:],
                    *(outcome, shifted, blamed_step(ladder, direction, alpha) if shifted else None),
                    min((e.estimate.more_seeds(e.alpha, margin) for e in unsettled), default=0),
                ]
            )
    columns = [
        *(*_NAMES, "horizon", "level", *INTERVAL_COLUMNS, "finding"),
        *("paper_difference", "paper_low", "paper_high", "paper_finding"),
        *("change", "change_low", "change_high", "outcome", "shifted", "step", "more_seeds"),
    ]
    return pd.DataFrame(rows, columns=columns)


def _outcome(start: Judged, end: Judged, change: Judged, shifted: bool, margin: float) -> str:
    if is_swap(start, end, margin):
        return "swaps"
    found = finding(end, margin)
    if found != "inconclusive" and (found == finding(start, margin) or change.within(margin)):
        return "survives"
    return "changes" if shifted else "inconclusive"
