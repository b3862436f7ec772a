"""Each analysis as a function from DataFrames to a DataFrame or a Matplotlib figure."""

from netsel_analysis.kpis.dependence import kpi_autocorrelation, kpi_dependence
from netsel_analysis.kpis.distributions import (
    kpi_distances,
    kpi_quantiles,
    kpi_samples,
    kpi_summary,
)
from netsel_analysis.ladder.metrics import (
    expected_regret,
    hindsight_regret,
    jain_index,
    network_means,
    user_summary,
)
from netsel_analysis.models.families import PAPER_MODEL, KpiModel, fit_model
from netsel_analysis.models.goodness import fit_traces, goodness_of_fit
from netsel_analysis.report.kpi_figures import autocorrelation_figure, kpi_figure
from netsel_analysis.report.policy_figures import (
    contrast_figure,
    ladder_figure,
    regret_figure,
    timeline_figure,
)
from netsel_analysis.report.style import paper_style
from netsel_analysis.report.tables import latex_table
from netsel_analysis.traces.reading import read_trace
from netsel_analysis.verdict.contrasts import contrast_levels, contrast_steps, verdict
from netsel_analysis.verdict.rankings import (
    deployment_loss,
    lead_over,
    rank_correlation,
    regret_ratio,
    replay_error,
    swaps,
    winners,
)
from netsel_analysis.verdict.scores import by_level, summary

__all__ = [
    "PAPER_MODEL",
    "KpiModel",
    "autocorrelation_figure",
    "by_level",
    "contrast_figure",
    "contrast_levels",
    "contrast_steps",
    "deployment_loss",
    "expected_regret",
    "fit_model",
    "fit_traces",
    "goodness_of_fit",
    "hindsight_regret",
    "jain_index",
    "kpi_autocorrelation",
    "kpi_dependence",
    "kpi_distances",
    "kpi_figure",
    "kpi_quantiles",
    "kpi_samples",
    "kpi_summary",
    "ladder_figure",
    "latex_table",
    "lead_over",
    "network_means",
    "paper_style",
    "rank_correlation",
    "read_trace",
    "regret_figure",
    "regret_ratio",
    "replay_error",
    "summary",
    "swaps",
    "timeline_figure",
    "user_summary",
    "verdict",
    "winners",
]
