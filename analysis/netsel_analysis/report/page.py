"""A report as a list of blocks, written as one HTML file with PDF, CSV and LaTeX beside it."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from netsel_analysis.report.files import FILES, LEDGER, PAGE_NAME, remove_report
from netsel_analysis.report.style import paper_style
from netsel_analysis.report.tables import cell_texts, latex_table
from netsel_analysis.report.text import write_csv

_MAX_SHOWN_ROWS = 400
_PIXELS_PER_IN = 135


class Page:
    """Text is escaped when the page is written. Each `name` is a file's stem."""

    def __init__(self, title: str, subtitle: str) -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[dict[str, Any]] = []
        self._tables: dict[str, tuple[pd.DataFrame, int]] = {}
        self._pdfs: dict[str, bytes] = {}

    def _add(self, kind: str, **fields: Any) -> None:
        self._blocks.append({"kind": kind, **fields})

    def heading(self, text: str) -> None:
        self._add("heading", text=text)

    def paragraph(self, text: str, warning: bool = False) -> None:
        self._add("paragraph", text=text, warning=warning)

    def finding(self, title: str, answer: str, details: list[str]) -> None:
        self._add("finding", title=title, answer=answer, details=details)

    def code(self, text: str) -> None:
        self._add("code", text=text)

    @contextmanager
    def folded(self, text: str) -> Iterator[None]:
        """The blocks added inside show only when the reader asks."""
        self._add("fold", text=text)
        yield
        self._add("unfold")

    def table(self, name: str, table: pd.DataFrame, caption: str, least_decimals: int = 0) -> None:
        """Add a table, unless it has no rows."""
        if table.empty:
            return
        self._tables[name] = table, least_decimals
        if len(table) > _MAX_SHOWN_ROWS:
            caption += f" The first {_MAX_SHOWN_ROWS} of {len(table):,} rows; the files have all."
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
        header, *rows = (
            list(zip(row, numeric, strict=True))
            for row in cell_texts(table[:_MAX_SHOWN_ROWS], least_decimals)
        )
        self._add("table", name=name, caption=caption, header=header, rows=rows)

    @paper_style()
    def figure(self, name: str, figure: Figure, caption: str) -> None:
        svg, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.set_layout_engine("none")  # keep the layout just found
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        self._pdfs[name] = pdf.getvalue()
        width = round(figure.get_figwidth() * _PIXELS_PER_IN)
        encoded = base64.b64encode(svg.getvalue()).decode()
        self._add("figure", name=name, caption=caption, svg=encoded, width=width)

    def write(self, folder: Path) -> Path:
        files = folder / FILES
        remove_report(folder)  # or an earlier report's table could pass for this one's
        files.mkdir(exist_ok=True)
        names = [f"{name}.{suffix}" for name in self._tables for suffix in ("csv", "tex")]
        names += [f"{name}.pdf" for name in self._pdfs]
        (files / LEDGER).write_text("\n".join(names), encoding="utf-8")
        for name, (table, least_decimals) in self._tables.items():
            write_csv(table, files / f"{name}.csv")
            latex = latex_table(table, least_decimals)
            (files / f"{name}.tex").write_text(latex, encoding="utf-8")
        for name, pdf in self._pdfs.items():
            (files / f"{name}.pdf").write_bytes(pdf)
        source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        html = template.render(
            title=self._title, subtitle=self._subtitle, blocks=self._blocks, files=FILES
        )
        draft = files / f"{PAGE_NAME}.part"
        draft.write_text(html, encoding="utf-8")
        return draft.replace(folder / PAGE_NAME)
