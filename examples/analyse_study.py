"""Analyse a stored study with pandas: python analyse_study.py STUDY_FOLDER [FIGURE.pdf]"""

import sys

import netsel
from netsel import analysis

study = netsel.load(sys.argv[1])

verdict = analysis.verdict(study.scores, study.contrasts)
print(verdict[["claim", "horizon", "level", "difference", "low", "high", "finding", "step"]])
print(analysis.by_level(study.scores, "best_share"))
print(analysis.rank_correlation(study.scores))
print(analysis.deployment_loss(study.scores, study.tuning))
print(analysis.latex_table(analysis.replay_error(study.scores)))

distances = study.kpi_distances.query("traffic_type == '(all)'")
print(distances.pivot(index=["network", "kpi"], columns="model", values="ks"))

if len(sys.argv) > 2:
    with analysis.paper_style():
        analysis.ladder_figure(study.scores).savefig(sys.argv[2])
