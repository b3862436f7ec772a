"""The report of one run or recording."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
import pandas as pd

from netsel_agent.registry import PolicySpec
from netsel_analysis.kpis.describe import kpi_tables
from netsel_analysis.ladder.metrics import (
    hindsight_regret,
    jain_index,
    mean_reward,
    reward_name,
    user_summary,
)
from netsel_analysis.report.kpi_section import add_kpi_section
from netsel_analysis.report.page import Page
from netsel_analysis.report.policy_figures import timeline_figure
from netsel_analysis.report.wording import Tables, counted


def run_page(
    manifest: Mapping[str, Any],
    tables: Tables,
    thin_types: Collection[str],
    traces: pd.DataFrame | None = None,
) -> Page:
    flows = tables["flows"].astype({"network": "category", "traffic_type": "category"})
    is_run = manifest["kind"] == "run"
    policy = f"{msgspec.convert(manifest['policy'], PolicySpec).label}, " if is_run else ""
    page = Page(
        f"{'Run' if is_run else 'Recording'} of {manifest['scenario']['name']}",
        f"{policy}seed {manifest['seed']}, {counted(flows['flow'].nunique(), 'flow')}",
    )
    page.heading("MOS" if reward_name(flows) == "MOS" else "Reward and MOS")
    page.paragraph("One seed gives no interval and no verdict: netsel study does.")
    if is_run:
        _add_run(page, flows, tables.get("counterfactuals"))
    page.figure("timeline", timeline_figure(flows), "Means over consecutive flows.")
    keys = ["traffic_type", "network"]
    means = flows.groupby(keys, observed=True)["mos"].agg(flows="count", mean_mos="mean")
    page.table(
        "mos-per-type",
        means.join(mean_reward(flows, keys)).reset_index(),
        "MOS per traffic type and network." + " An unavailable network scores 1." * (not is_run),
    )
    if flows["available"].any():
        add_kpi_section(page, kpi_tables(flows, thin_types), traces)
    return page


def _add_run(page: Page, flows: pd.DataFrame, counterfactuals: pd.DataFrame | None) -> None:
    users = user_summary(flows)
    stranded = int((~flows["available"]).sum())
    if (unit := reward_name(flows)) != "MOS":
        page.paragraph(f"The mean reward is {flows['reward'].mean():.3f}.")
    page.paragraph(
        f"The mean MOS is {flows['mos'].mean():.3f}, with {counted(stranded, 'flow')} that had no "
        "network. The KPIs below cover only the networks that the policy chose."
    )
    if len(users) > 1:
        fairness = jain_index(users["mean_mos"])
        page.paragraph(f"Jain's index over the users' mean MOS is {fairness:.3f}.")
    page.table("users", users, "A switch is a flow on another network than the user's last one.")
    if counterfactuals is not None and len(counterfactuals):
        regret = hindsight_regret(flows, counterfactuals)
        per_type = regret.groupby("traffic_type", observed=True)["hindsight_regret"]
        page.table(
            "hindsight-regret",
            per_type.agg(flows="count", hindsight_regret="mean").reset_index(),
            f"Hindsight regret, {regret['hindsight_regret'].mean():.3f} {unit} a flow overall: "
            "against the best outcome for that very flow. It includes luck, so do not compare "
            "it with expected regret.",
        )
