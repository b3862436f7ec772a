"""Join the summary tables of several studies: python compare_studies.py OUT STUDY_FOLDER..."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import netsel
from netsel import analysis
from netsel_analysis.intervals import MARGIN_MOS

PAPER_CLAIMS = (
    "context helps",
    "polynomial beats linear",
    "forgetting beats none",
    "adaptive beats fixed",
)


def summary_tables(study: netsel.Result) -> dict[str, pd.DataFrame]:
    scores, policies = study.scores, study.manifest["policies"]
    if "margin" in scores:
        sys.exit("these tables are for studies whose reward is the MOS")
    rivals = [name for name in policies if name.startswith(("ucb1", "sm-", "qrd-"))]
    means = analysis.summary(scores).query("settings == 'retuned' and level != 'fitted'")
    return {
        "verdict": analysis.verdict(scores, study.contrasts),
        "contrast-levels": analysis.contrast_levels(scores, study.contrasts),
        "scores": means[["horizon", "level", "policy", "seeds", "mean_mos", "expected_regret"]],
        "regret-ratio": analysis.regret_ratio(scores, study.tuning, "kpi-thompson", rivals),
        "against-wifi-first": analysis.lead_over(scores, "wifi-first"),
        "replay-error": analysis.replay_error(scores),
        "kpi-distances": study.kpi_distances.query("traffic_type == '(all)'"),
    }


def claims_figure(verdicts: pd.DataFrame) -> Figure:
    """Each of the paper's claims in each study, on its distributions and on packets."""
    shown = verdicts[(verdicts["horizon"] == "scenario") & verdicts["claim"].isin(PAPER_CLAIMS)]
    studies = list(shown["study"].unique())
    figure = Figure(figsize=(7.16, 0.9 + 0.26 * len(studies)), layout="constrained")
    panels = figure.subplots(1, len(PAPER_CLAIMS), sharex=True, sharey=True)
    for panel, claim in zip(panels, PAPER_CLAIMS, strict=True):
        rows = shown[shown["claim"] == claim]
        position = np.array([studies.index(name) for name in rows["study"]])
        panel.axvspan(-MARGIN_MOS, MARGIN_MOS, color="#ececec", linewidth=0)
        panel.axvline(0, color="black", linewidth=0.5)
        for prefix, label, offset, style in (
            ("paper_", "on the paper's distributions", -0.15, {"color": "#d55e00", "marker": "s"}),
            ("", "on packets", 0.15, {"color": "#0072b2", "marker": "o"}),
        ):
            y = position + offset
            panel.hlines(y, rows[f"{prefix}low"], rows[f"{prefix}high"], color=style["color"])
            panel.plot(rows[f"{prefix}difference"], y, linestyle="", label=label, **style)
        panel.set_title(claim)
    panels[0].set_yticks(range(len(studies)), studies, parse_math=False)
    panels[0].set_ylim(len(studies) - 0.5, -0.5)
    figure.supxlabel("lead in mean MOS, with its 95% interval", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def main(out: Path, *folders: Path) -> None:
    studies = {folder.name: summary_tables(netsel.load(folder)) for folder in folders}
    if not folders or len(studies) < len(folders):
        sys.exit("give the output folder, then study folders whose names differ")
    out.mkdir(parents=True, exist_ok=True)
    for name in studies[folders[0].name]:
        parts = {study: tables[name] for study, tables in studies.items() if len(tables[name])}
        if parts:
            table = pd.concat(parts, names=["study"]).reset_index("study")
            table.to_csv(out / f"{name}.csv", index=False, float_format="%.4g")
            if name == "verdict":
                with analysis.paper_style():
                    claims_figure(table).savefig(out / "claims.png", dpi=200)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
