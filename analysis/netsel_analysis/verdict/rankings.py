"""Comparisons over all policies: rank correlation, swaps, deployment loss and replay error."""

import math
from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from netsel_analysis.intervals import ALPHA, estimate
from netsel_analysis.ladder.metrics import reward_column
from netsel_analysis.verdict.contrasts import (
    INTERVAL_COLUMNS,
    assess,
    blamed_step,
    finding,
    interval_fields,
    is_swap,
)
from netsel_analysis.verdict.scores import ScoreLookup, margin_of

_AGREEMENT_CONFIDENCE = 0.9


def rank_correlation(scores: pd.DataFrame) -> pd.DataFrame:
    """Give Kendall's τ-b between the policies' mean reward on each two levels of one horizon.

    It uses the policies and seeds that both levels have, and is NaN below three policies.
    """
    lookup = ScoreLookup(scores)
    rows = []
    for horizon in lookup.horizons():
        for lower, upper in combinations(lookup.levels(horizon), 2):
            means = []
            for policy in lookup.policies(horizon, upper):
                both = [lookup.of(horizon, level, policy).values for level in (lower, upper)]
                if seeds := sorted(both[0].keys() & both[1].keys()):
                    means.append([np.mean([side[seed] for seed in seeds]) for side in both])
            ranked = np.round(means, 9).T  # equal means must tie whatever their order of summation
            tau = kendalltau(*ranked).statistic if len(means) > 2 else math.nan
            rows.append([horizon, lower, upper, len(means), tau])
    return pd.DataFrame(rows, columns=["horizon", "level", "other_level", "policies", "tau"])


def broadest_level(lookup: ScoreLookup, horizon: str) -> str:
    """The highest level among those that ran the most policies."""
    levels = lookup.levels(horizon)
    return max(reversed(levels), key=lambda level: len(lookup.policies(horizon, level)))


def swaps(scores: pd.DataFrame, margin: float | None = None, alpha: float = ALPHA) -> pd.DataFrame:
    """List the pairs whose order on `paper` is reversed on the highest level with all policies.

    These pairs were not declared beforehand, so Holm's correction runs over all of them. `first`
    is the policy that leads on `paper`.
    """
    lookup, margin = ScoreLookup(scores), margin_of(scores, margin)
    rows = []
    for horizon in lookup.horizons():
        top = broadest_level(lookup, horizon)
        levels = lookup.levels(horizon)
        levels = levels[: levels.index(top) + 1]
        pairs = [
            pair if lookup.lead(horizon, "paper", *pair).estimate().mean > 0 else pair[::-1]
            for pair in combinations(lookup.policies(horizon, top), 2)
        ]
        starts, ends = (
            assess([lookup.lead(horizon, level, *pair) for pair in pairs], alpha)
            for level in ("paper", top)
        )
        for pair, start, end in zip(pairs, starts, ends, strict=True):
            if is_swap(start, end, margin):
                leads = {level: lookup.lead(horizon, level, *pair) for level in levels}
                intervals = [*interval_fields(end), *interval_fields(start)[1:]]
                rows.append([*pair, horizon, top, *intervals, blamed_step(leads, -1, alpha)])
    columns = ["first", "second", "horizon", "level", *INTERVAL_COLUMNS]
    columns += ["paper_difference", "paper_low", "paper_high", "step"]
    return pd.DataFrame(rows, columns=columns)


def winners(tuning: pd.DataFrame) -> pd.DataFrame:
    """Pick the best policy and settings of each horizon and level, on the tuning seeds.

    Of policies that tie, the first by name wins.
    """
    tuned = tuning[tuning["chosen"]].drop(columns="chosen").reset_index(drop=True)
    ranked = tuned.sort_values([reward_column(tuned), "policy"], ascending=[False, True])
    return ranked.drop_duplicates(["horizon", "level"]).sort_index().reset_index(drop=True)


def deployment_loss(
    scores: pd.DataFrame, tuning: pd.DataFrame, alpha: float = ALPHA
) -> pd.DataFrame:
    """Give the reward lost on each level by deploying the `paper` level's winner and its settings.

    `difference` is the level's own winner minus that deployment, on the judging seeds, with a 95%
    interval. Both winners were picked on the tuning seeds, so it can be negative. Where a loss is
    sure, `step` names the level that added most of it.
    """
    lookup = ScoreLookup(scores)
    winner = {(row.horizon, row.level): row.policy for row in winners(tuning).itertuples()}
    rows = []
    for horizon in lookup.horizons():
        deployed = winner.get((horizon, "paper"), "")
        losses = {}
        for level in lookup.levels(horizon):
            best = winner.get((horizon, level), "")
            loss = lookup.of(horizon, level, best) - lookup.of(horizon, level, deployed, "carried")
            if loss.values:
                losses[level] = loss
                (judged,) = assess([loss], alpha)
                step = blamed_step(losses, 1, alpha) if judged.sign > 0 else None
                rows.append([horizon, level, deployed, best, *interval_fields(judged), step])
    columns = ["horizon", "level", "paper_winner", "winner", *INTERVAL_COLUMNS, "step"]
    return pd.DataFrame(rows, columns=columns)


def replay_error(scores: pd.DataFrame, margin: float | None = None) -> pd.DataFrame:
    """Give replayed minus closed-loop mean reward per policy, with its paired 90% interval.

    `agreement` is "agrees" if the interval lies within the margin, "differs" if it lies outside,
    and otherwise "inconclusive".
    """
    lookup, margin = ScoreLookup(scores), margin_of(scores, margin)
    rows = []
    for policy in lookup.policies("scenario", "closed-loop"):
        replayed, closed = (lookup.of("scenario", at, policy) for at in ("replayed", "closed-loop"))
        error = (replayed - closed).estimate()
        if error.seeds:
            low, high = error.interval(_AGREEMENT_CONFIDENCE)
            agreement = "agrees" if -margin < low and high < margin else "inconclusive"
            if low > margin or high < -margin:
                agreement = "differs"
            rows.append([policy, error.seeds, error.mean, low, high, agreement])
    return pd.DataFrame(rows, columns=["policy", *INTERVAL_COLUMNS, "agreement"])


def lead_over(
    scores: pd.DataFrame, baseline: str, margin: float | None = None, alpha: float = ALPHA
) -> pd.DataFrame:
    """Give each policy's paired lead over `baseline`, on the highest level with all policies.

    Holm's correction runs over the policies.
    """
    lookup, margin = ScoreLookup(scores), margin_of(scores, margin)
    rows = []
    for horizon in lookup.horizons():
        top = broadest_level(lookup, horizon)
        policies = [policy for policy in lookup.policies(horizon, top) if policy != baseline]
        leads = assess([lookup.lead(horizon, top, policy, baseline) for policy in policies], alpha)
        rows += [
            [policy, horizon, top, *interval_fields(lead), finding(lead, margin)]
            for policy, lead in zip(policies, leads, strict=True)
            if lead.estimate.seeds
        ]
    return pd.DataFrame(rows, columns=["policy", "horizon", "level", *INTERVAL_COLUMNS, "finding"])


def regret_ratio(
    scores: pd.DataFrame, tuning: pd.DataFrame, policy: str, rivals: Collection[str]
) -> pd.DataFrame:
    """Give the policy's expected regret over that of the best of `rivals`, on each level.

    The rival is picked on the tuning seeds. The paired 95% interval is by the delta method on
    the ratio's logarithm, which keeps it above zero.
    """
    lookup = ScoreLookup(scores.dropna(subset="expected_regret"), "expected_regret")
    rows = []
    for row in winners(tuning[tuning["policy"].isin(rivals)]).itertuples():
        own, rival = (lookup.of(row.horizon, row.level, name) for name in (policy, row.policy))
        seeds = sorted(own.values.keys() & rival.values.keys())
        ours, theirs = (np.array([side.values[seed] for seed in seeds]) for side in (own, rival))
        if theirs.sum() > 0:
            ratio = ours.sum() / theirs.sum()
            log_errors = (ours / ratio - theirs) / theirs.mean() if ratio else np.zeros_like(ours)
            interval = ratio * np.exp(estimate(log_errors, own.pooled).interval())
            rows.append([row.horizon, row.level, row.policy, len(seeds), ratio, *interval])
    return pd.DataFrame(
        rows, columns=["horizon", "level", "rival", "seeds", "ratio", "low", "high"]
    )
