"""A table, and its text in every format."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import pandas as pd

from cryptoguard.reports import formats
from cryptoguard.reports.latex_table import latex_table
from cryptoguard.support.cells import format_value, one_line

#: A longer table would swamp the page.
MAX_LINES = 2000


def format_cell(value: Any, digits: int | None = None, decimals: int | None = None) -> str:
    if isinstance(value, str):
        return one_line(value)
    if decimals and isinstance(value, float) and abs(value) >= 10**-decimals:
        return f"{value:,.{decimals}f}"
    return "" if pd.isna(value) else format_value(value, digits)


@dataclass(frozen=True)
class Table:
    #: The stem of its files.
    name: str
    caption: str
    frame: pd.DataFrame
    #: Significant digits, in place of two decimals.
    digits: int | None = None
    #: Or more decimals than two.
    decimals: int | None = None

    @property
    def header(self) -> list[str]:
        return [one_line(str(column)) for column in self.frame.columns]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [
            [format_cell(v, self.digits, self.decimals) for v in row]
            for row in self.frame.astype(object).to_numpy()
        ]

    @cached_property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(v, str) for v in cells) for _, cells in self.frame.items()]

    def _render(self, form: formats.Format) -> str:
        escape = cache(form.escape)
        header, *rows = lines = [list(map(escape, line)) for line in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        numeric = self.numeric
        before, between, after = form.row

        def line(cells: list[str], patterns: tuple[str, str]) -> str:
            columns = zip(cells, widths, numeric, strict=True)
            joined = between.join(patterns[right].format(cell, w) for cell, w, right in columns)
            return f"{before}{joined}{after}".rstrip() + "\n"

        return form.whole.substitute(
            caption=form.escape(self.caption),
            header=line(header, form.heading),
            alignments="".join(form.alignment[right] for right in numeric),
            rows="".join(line(row, form.cell) for row in rows),
        )

    def text(self) -> str:
        return self._render(formats.TEXT).removesuffix("\n")

    def markdown(self) -> str:
        return self._render(formats.MARKDOWN)

    def latex(self) -> str:
        return latex_table(self.name, self.caption, self.header, self.rows, self.numeric)

    def html(self) -> str:
        return self._render(formats.HTML)
