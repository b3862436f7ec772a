"""The report of a study, from its manifest and stored tables alone."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from netsel_agent.policies import PAPER_POLICIES
from netsel_analysis.ladder.levels import LEVELS
from netsel_analysis.ladder.metrics import reward_name
from netsel_analysis.report import wording
from netsel_analysis.report.kpi_section import add_kpi_section
from netsel_analysis.report.page import Page
from netsel_analysis.report.policy_figures import contrast_figure, ladder_figure, regret_figure
from netsel_analysis.report.wording import Tables, counted
from netsel_analysis.verdict import rankings
from netsel_analysis.verdict.contrasts import contrast_levels, contrast_steps, verdict
from netsel_analysis.verdict.scores import ScoreLookup, by_level, margin_of, summary

_METRIC_CAPTIONS = {
    "expected_regret": "Expected regret per flow, against the best choices by type and epoch",
    "best_share": "Share of flows sent over a best network, as in the paper's Table I",
    "tie_share": "Share of flows with several best networks",
    "recovery_flows": "Flows needed to recover after a change (the whole epoch, if never)",
    "recovered_share": "Share of changes that the policy recovered from",
    "switch_rate": "Share of flows on another network than the user's previous flow",
    "fairness": "Jain's index over the users' mean MOS",
}
_MOST_HIGHLIGHTED = 8
_BASELINE = "wifi-first"
_CHALLENGER = "kpi-thompson"


def ranked_policies(scores: pd.DataFrame, horizon: str = "scenario") -> pd.DataFrame:
    """Mean reward by level, best first on the highest level that ran every policy."""
    table = by_level(scores, horizon=horizon)
    if table.empty:
        return table
    top = rankings.broadest_level(ScoreLookup(scores[scores["settings"] == "retuned"]), horizon)
    return table.sort_values(top, ascending=False, kind="stable")


def study_page(
    manifest: Mapping[str, Any], tables: Tables, traces: pd.DataFrame | None = None
) -> Page:
    scenario = manifest["scenario"]
    page = Page(
        f"Realism study of {scenario['name']}",
        f"{len(manifest['policies'])} policies, {counted(scenario['flows'], 'flow')} a user, "
        f"{len(manifest['seeds'])} judging and {len(manifest['tuning_seeds'])} tuning seeds, "
        f"closed loop on {counted(len(manifest['closed_loop_seeds']), 'seed')}. "
        f"netsel {manifest['versions']['netsel']}, ns-3 {manifest['versions']['ns3']}.",
    )
    _add_verdict(page, manifest, tables)
    in_contrasts = tables["contrasts"][["first", "second"]].to_numpy().ravel()
    highlight = list(dict.fromkeys(in_contrasts))[:_MOST_HIGHLIGHTED]
    for horizon in ScoreLookup(tables["scores"]).horizons():
        longer = f" over {manifest['paper_horizon']:,} flows" if horizon == "paper" else ""
        page.heading(f"Policies{longer}")
        _add_policies(page, tables, horizon, highlight)
    add_kpi_section(page, tables, traces)
    _add_failures(page, tables["failures"])
    page.heading("Method")
    levels = pd.DataFrame([{"level": each.name, "adds": each.adds} for each in LEVELS.values()])
    page.table("levels", levels, "Each level adds one thing to the one before.")
    page.paragraph(
        "Every policy with parameters tries the same number of settings on each level, on the "
        "tuning seeds. Closed loop takes the settings of the level below it. The paper level draws "
        "new network parameters for each seed. Intervals are over seeds, paired between policies."
    )
    with page.folded("Settings and all scores"):
        tuning = tables["tuning"]
        chosen = tuning[tuning["chosen"]].drop(columns="chosen")
        unit, scores = reward_name(tables["scores"]), tables["scores"]
        if unit == "MOS":  # One column says it all.
            chosen, scores = (
                x.drop(columns="mean_reward", errors="ignore") for x in (chosen, scores)
            )
        caption = f"The settings chosen, and their {unit} on the tuning seeds."
        decimals = wording.decimals_for(margin_of(scores))
        page.table("settings", chosen, caption, decimals)
        caption = f"All metrics; 95% intervals of mean {unit}."
        page.table("scores", summary(scores), caption, decimals)
    return page


def _add_verdict(page: Page, manifest: Mapping[str, Any], tables: Tables) -> None:
    scores, contrasts = tables["scores"], tables["contrasts"]
    unit, margin = reward_name(scores), margin_of(scores)
    page.heading("Verdict")
    for caution in wording.cautions(manifest, tables):
        page.paragraph(caution, warning=True)
    for claim in wording.claims(manifest, tables):
        page.finding(claim.title, claim.answer, claim.details)
    levels = contrast_levels(scores, contrasts)
    if len(levels):
        page.figure(
            "contrasts",
            contrast_figure(levels),
            "Each declared contrast up the ladder, with paired 95% intervals after Holm's "
            f"correction. The band is the margin of ±{margin:.3g} {unit}. A claim holds when its "
            "interval is above zero and reaches beyond the band, and fails when it is below zero "
            "or inside the band.",
        )
    for line in wording.overview(tables):
        page.paragraph(line)
    add_table = partial(page.table, least_decimals=wording.decimals_for(margin))
    with page.folded("The verdict's tables"):
        add_table("verdict", verdict(scores, contrasts), "Each contrast on its highest level.")
        add_table("contrast-levels", levels, f"First minus second, in {unit}, on each level.")
        add_table(
            "contrast-steps",
            contrast_steps(scores, contrasts),
            "How much each contrast moves at the step to a level, or as the horizon shortens.",
        )
        add_table("rank-correlation", rankings.rank_correlation(scores), "Kendall's tau-b.")
        add_table(
            "swaps",
            rankings.swaps(scores),
            "Pairs that swap, with Holm's correction over all pairs.",
        )
        add_table(
            "deployment-loss",
            rankings.deployment_loss(scores, tables["tuning"]),
            f"The {unit} lost by deploying the paper level's winner with its settings.",
        )
        add_table(
            "replay-error",
            rankings.replay_error(scores),
            f"Replayed minus closed-loop {unit}, with paired 90% intervals.",
        )


def _add_policies(page: Page, tables: Tables, horizon: str, highlight: list[str]) -> None:
    scores = tables["scores"][tables["scores"]["horizon"] == horizon]
    ranked, unit = ranked_policies(scores, horizon), reward_name(tables["scores"])
    decimals = wording.decimals_for(margin_of(scores))

    def in_order(table: pd.DataFrame) -> pd.DataFrame:
        return ranked[["policy"]].merge(table).dropna(axis=1, how="all")

    caption = f"Mean {unit}, with settings tuned on each level."
    if "closed-loop" in ranked:
        caption += " Closed loop may cover fewer seeds: the replay error compares like with like."
    page.table(f"{unit.lower()}-{horizon}", ranked, caption, decimals)
    if unit != "MOS":
        mos = in_order(by_level(scores, "mean_mos", horizon))
        page.table(f"mos-{horizon}", mos, "Mean MOS of the same runs.")
    page.figure(
        f"ladder-{horizon}",
        ladder_figure(scores, highlight, horizon),
        "Lines that cross are policies that change places.",
    )
    curves = tables["regret_curves"]
    if (curves["horizon"] == horizon).any():
        page.figure(
            f"regret-{horizon}",
            regret_figure(curves, highlight, horizon),
            "Cumulative expected regret, with 95% bands over seeds. It is against the best choices "
            "by traffic type and epoch, so it does not credit a policy for using a flow's signal "
            f"or load. Judge such a policy by its mean {unit}.",
        )
    with page.folded("With the settings carried over from the paper level"):
        carried = in_order(by_level(scores, horizon=horizon, settings="carried"))
        page.table(f"{unit.lower()}-carried-{horizon}", carried, f"Mean {unit}.", decimals)
    for metric, caption in _METRIC_CAPTIONS.items():
        if scores[metric].notna().any():
            with page.folded(caption):
                table = in_order(by_level(scores, metric, horizon))
                means = "Mean over seeds.", decimals if metric == "expected_regret" else 0
                page.table(f"{metric.replace('_', '-')}-{horizon}", table, *means)
    if len(leads := rankings.lead_over(scores, _BASELINE)):
        with page.folded(f"Each policy against {_BASELINE}"):
            caption = "Not declared beforehand, so Holm's correction runs over all policies."
            page.table(f"against-baseline-{horizon}", leads, caption, decimals)
    if len(ratios := rankings.regret_ratio(scores, tables["tuning"], _CHALLENGER, PAPER_POLICIES)):
        with page.folded(f"Regret of {_CHALLENGER} relative to the best of the paper's policies"):
            caption = "The rival is picked on the tuning seeds. Intervals are 95%."
            page.table(f"regret-ratio-{horizon}", ratios, caption)


def _add_failures(page: Page, failures: pd.DataFrame) -> None:
    page.heading("Failed runs")
    if failures.empty:
        page.paragraph("None.")
    causes = failures["message"].map(lambda message: message.partition("\n")[0])
    page.table("failures", failures.assign(message=causes), "No score rests on any of these.")
    for row in failures[failures["message"] != causes].drop_duplicates("message").itertuples():
        with page.folded(f"All of the message from {row.level} {row.policy}, seed {row.seed}"):
            page.code(row.message)
