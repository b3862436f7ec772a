import pandas as pd
from matplotlib.figure import Figure

from netsel_analysis.report.tables import latex_table, plain_table
from netsel_analysis.report.text import latex_text, plot_text, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "lte", None], "gap": [-1.5, 0.0, 2.0]})
    frame["kind"] = pd.Categorical(["@a", "b", "b"])
    write_csv(frame, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=name,gap,kind", "'=1+1,-1.5,'@a", "lte,0.0,b", ",2.0,b"]
    assert frame.iloc[0, 0] == "=1+1"


def test_latex_markup_is_escaped():
    assert latex_text(r"a_b & $5 <\x>") == r"a\_b \& \$5 \textless{}\textbackslash{}x\textgreater{}"


def test_names_stay_text_in_tables():
    table = pd.DataFrame({"a_b": ["[x]", "1e3", r"\hline"], "gap": [-1.5, None, 2]})
    assert [" ".join(line.split()) for line in latex_table(table).splitlines()] == [
        *(r"\begin{tabular}{lr}", r"\toprule", r"a\_b & gap \\", r"\midrule"),
        *(r"{[}x{]} & $-1.500$ \\", r"1e3 & - \\", r"\textbackslash{}hline & $2.000$ \\"),
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    assert plain_table(table).splitlines()[1:3] == ["[x]     -1.500", "1e3          -"]
    assert latex_table(table[:0]).startswith(r"\begin{tabular}{lr}")


def test_a_plot_shows_any_label():
    figure = Figure()
    axes = figure.subplots()
    axes.plot([0, 1], label=plot_text(r"_cell $\nonsense{$"))
    assert len(axes.legend().get_texts()) == 1
    figure.draw_without_rendering()
