"""A study's result as plain text."""

import textwrap
from collections.abc import Mapping
from typing import Any

from netsel_analysis.ladder.metrics import reward_name
from netsel_analysis.report import wording
from netsel_analysis.report.kpi_section import kpi_overview
from netsel_analysis.report.study_page import ranked_policies
from netsel_analysis.report.tables import plain_table
from netsel_analysis.verdict.scores import by_level, margin_of

_WIDTH = 100
_MOST_FAILURES_SHOWN = 10


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def study_text(manifest: Mapping[str, Any], tables: wording.Tables) -> str:
    """The verdict, each policy's reward on each level, the KPIs, and the failed runs."""
    unit = reward_name(tables["scores"])
    parts = [f"Verdict ({unit} differences, with Holm-corrected 95% intervals over seeds)"]
    parts += map(_wrapped, wording.cautions(manifest, tables))
    for claim in wording.claims(manifest, tables):
        details = (_wrapped(detail, "  ") for detail in claim.details)
        parts.append("\n".join([f"{claim.title}: {claim.answer.upper()}", *details]))
    parts.append("\n".join(map(_wrapped, wording.overview(tables))))
    ranked = ranked_policies(tables["scores"])
    decimals = wording.decimals_for(margin_of(tables["scores"]))
    parts.append(f"Mean {unit}, tuned on each level\n{plain_table(ranked, decimals)}")
    if unit != "MOS":
        mos = ranked[["policy"]].merge(by_level(tables["scores"], "mean_mos"))
        parts.append(f"Mean MOS of the same runs\n{plain_table(mos)}")
    kpis = kpi_overview(tables["kpi_summary"])
    kpis = kpis.loc[kpis["source"] != "fitted-per-type"].drop(columns="p95 delay ms")
    parts.append(f"Packet-level KPIs beside the synthetic ones\n{plain_table(kpis)}")
    failures = tables["failures"]
    for row in failures[:_MOST_FAILURES_SHOWN].itertuples():
        cause = row.message.partition("\n")[0]
        parts.append(f"FAILED {row.level} {row.policy} seed {row.seed}: {cause}\n  {row.command}")
    if len(failures) > _MOST_FAILURES_SHOWN:
        parts.append(f"The report lists all {len(failures)} failed runs.")
    return "\n\n".join(part.rstrip() for part in parts if part)
