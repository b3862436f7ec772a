"""The verdict in sentences, for the page and the terminal alike."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from netsel_analysis.ladder.levels import LEVELS
from netsel_analysis.ladder.metrics import reward_name
from netsel_analysis.verdict import rankings
from netsel_analysis.verdict.contrasts import contrast_levels, verdict
from netsel_analysis.verdict.scores import ScoreLookup, margin_of

Tables = Mapping[str, pd.DataFrame]
_ANSWERS = {"better": "holds", "worse": "fails", "equivalent": "fails"}
_FINDINGS = {
    "better": "holds",
    "worse": "fails: the first policy is behind",
    "equivalent": "fails: any difference is under {:.3g}",
    "inconclusive": "is inconclusive",
}
_PAPER_FINDINGS = {
    "better": "ahead",
    "worse": "behind",
    "equivalent": "no difference",
    "inconclusive": "undecided",
}
_OUTCOMES = {
    "swaps": "The two policies swap",
    "survives": "The synthetic result ({}) survives",
    "changes": "The synthetic result ({}) changes",
    "inconclusive": "Whether the synthetic result ({}) survives is open",
}
_MOST_SEEDS_NAMED = 1000
_MOST_SWAPS_NAMED = 3


@dataclass(frozen=True)
class Claim:
    """`answer` is "holds", "fails" or "inconclusive", at the scenario's horizon."""

    title: str
    answer: str
    details: list[str]


def decimals_for(margin: float) -> int:
    """Enough to show two digits of the smallest lead that matters."""
    return max(1 - math.floor(math.log10(margin)), 1)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _interval(mean: float, low: float, high: float, margin: float) -> str:
    decimals = decimals_for(margin)
    # Adding 0.0 avoids "-0.000".
    texts = [f"{round(value, decimals) + 0.0:+.{decimals}f}" for value in (mean, low, high)]
    return ("{} (no interval)" if math.isnan(low) else "{} [{}, {}]").format(*texts)


def _cause(step: object) -> str:
    if isinstance(step, str):
        return f"mostly at the step to the {step} level, which adds {LEVELS[step].adds}"
    return "with no single step standing out"


def _sentences(row: Any, levels: pd.DataFrame, flows: int, margin: float) -> str:
    """One row of `verdict`, with that contrast's rows of `contrast_levels`."""
    leads = [
        f"{_interval(each.difference, each.low, each.high, margin)} on the {each.level} level"
        for each in levels.itertuples()
        if each.level in ("paper", "replayed") and each.level != row.level
    ]
    below = f"{', '.join(leads)} and " if leads else ""
    text = (
        f"Over {flows:,} flows it {_FINDINGS[row.finding].format(margin)}. The lead is {below}"
        f"{_interval(row.difference, row.low, row.high, margin)} on the {row.level} level "
        f"({counted(row.seeds, 'seed')}). "
        + _OUTCOMES[row.outcome].format(_PAPER_FINDINGS[row.paper_finding])
    )
    if row.shifted:
        change = _interval(row.change, row.change_low, row.change_high, margin)
        text += f": the lead moves by {change}, {_cause(row.step)}"
    if not row.more_seeds:
        return f"{text}."
    if row.more_seeds > _MOST_SEEDS_NAMED:
        return f"{text}. Over {_MOST_SEEDS_NAMED:,} more seeds needed."
    return f"{text}. About {counted(row.more_seeds, 'more seed')} needed."


def claims(manifest: Mapping[str, Any], tables: Tables) -> list[Claim]:
    """One per declared contrast."""
    margin = margin_of(tables["scores"])
    judged = verdict(tables["scores"], tables["contrasts"])
    levels = contrast_levels(tables["scores"], tables["contrasts"])
    scenario_flows = manifest["scenario"]["flows"] * len(manifest["scenario"]["users"])
    flows = {"scenario": scenario_flows, "paper": manifest["paper_horizon"]}
    found = []
    for claim, first, second in tables["contrasts"].itertuples(index=False):
        answer, details = "inconclusive", []
        for row in judged[judged["claim"] == claim].itertuples():
            own = levels[(levels["claim"] == claim) & (levels["horizon"] == row.horizon)]
            details.append(_sentences(row, own, flows[row.horizon], margin))
            if row.horizon == "scenario":
                answer = _ANSWERS.get(row.finding, answer)
        if details and (caveat := manifest.get("caveats", {}).get(claim)):
            details.append(f"This scenario is no fair test of the claim: {caveat}.")
        title = claim if claim == f"{first} beats {second}" else f"{claim} ({first} vs {second})"
        found.append(Claim(title, answer, details or ["Its runs failed."]))
    return found


def cautions(manifest: Mapping[str, Any], tables: Tables) -> list[str]:
    """What the reader must know before the verdict."""
    lines = []
    if failures := len(tables["failures"]):
        lines.append(
            f"{counted(failures, 'run')} failed and gave no score; comparisons use the seeds that "
            "both policies finished. The same command tries them again."
        )
    if obstacle := manifest["replay_obstacle"]:
        lines.append(
            f"Replay is not valid here ({obstacle}), so the study uses closed-loop runs. The "
            "fitted and resampled levels come from runs of the random policy."
        )
    if reward := _reward_in_words(manifest["scenario"].get("reward")):
        lines.append(f"Policies learn, are tuned for and are judged by this reward: {reward}.")
    if usual := manifest.get("usual_reward"):
        lines.append(
            f"On the tuning seeds that reward usually lies from {usual[0]} to {usual[1]}. Policies "
            f"are scaled to that, and a lead under {margin_of(tables['scores']):.3g} counts as "
            "none. To choose another scale, set reward.usual."
        )
    for policy, reason in manifest.get("left_out", {}).items():
        lines.append(f"The study leaves out {policy}: {reason}.")
    return lines


def _reward_in_words(reward: Mapping[str, Any] | None) -> str:
    """Nothing for the plain MOS."""
    if not reward or reward["function"]:
        return reward["function"] if reward else ""
    charges = [
        f"{cost:g} a {unit} on {network}"
        for unit, field in (("megabyte", "cost_per_mb"), ("flow", "cost_per_flow"))
        for network, cost in reward[field].items()
        if cost
    ]
    charges += [f"{reward['switch_cost']:g} a switch"] * bool(reward["switch_cost"])
    if charges:
        return f"{reward['score']} less {', '.join(charges)}"
    return "" if reward["score"] == "mos" else reward["score"]


def overview(tables: Tables) -> list[str]:
    """Rank correlation, swaps, deployment loss and replay error, at the scenario's horizon."""
    scores = tables["scores"][tables["scores"]["horizon"] == "scenario"]
    if scores.empty:
        return []
    unit, margin = reward_name(scores), margin_of(scores)
    top = rankings.broadest_level(ScoreLookup(scores), "scenario")
    lines = []
    for row in rankings.rank_correlation(scores).itertuples():
        if (row.level, row.other_level) == ("paper", top) and not math.isnan(row.tau):
            lines.append(
                f"The rankings of {row.policies} policies on the paper and {top} levels correlate "
                f"with Kendall's tau {row.tau:+.2f}."
            )
    swaps = rankings.swaps(scores)
    pairs = [f"{row.first} and {row.second}" for row in swaps.itertuples()]
    if len(pairs) > _MOST_SWAPS_NAMED:
        pairs[_MOST_SWAPS_NAMED:] = [f"{len(pairs) - _MOST_SWAPS_NAMED} more"]
    if scores["policy"].nunique() > 1:
        named = "; ".join(pairs) or "none found"
        lines.append(f"Pairs that surely swap between the paper and {top} levels: {named}.")
    for row in rankings.deployment_loss(scores, tables["tuning"])[-1:].itertuples():
        rival = "itself retuned" if row.winner == row.paper_winner else row.winner
        lines.append(
            f"Deploying the synthetic winner, {row.paper_winner}, loses "
            f"{_interval(row.difference, row.low, row.high, margin)} {unit} on the "
            f"{row.level} level against the winner there, {rival}"
            f"{', ' + _cause(row.step) if row.low > 0 else ''}."
        )
    errors = rankings.replay_error(scores)
    if len(errors):
        worst = errors.loc[errors["difference"].abs().idxmax()]
        counts = errors["agreement"].value_counts()
        lines.append(
            f"Replay agrees with closed loop within ±{margin:.3g} {unit} for "
            f"{counts.get('agrees', 0)} of {len(errors)} policies and surely differs for "
            f"{counts.get('differs', 0)}. Its largest error is "
            f"{_interval(worst['difference'], worst['low'], worst['high'], margin)}, "
            f"for {worst['policy']}."
        )
    return lines
