"""A table as plain text, Markdown and LaTeX. What users wrote stays text in each."""

from __future__ import annotations

import numbers
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, these two would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
    "²": r"\textsuperscript{2}",
}


def one_line(text: str) -> str:
    """No control character of a user's may reach a terminal or break a row."""
    return "".join(each if each.isprintable() else " " for each in text)


def format_cell(value: Any, digits: int | None = None) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return one_line(str(value))
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if digits:
        return f"{value:.{digits}g}"
    return f"{value:,.2f}" if value == 0 or abs(float(value)) >= 0.005 else f"{value:.2g}"


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def markdown_text(text: str) -> str:
    # An underscore inside a word is no markup, and column names are full of them.
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


@dataclass(frozen=True)
class Table:
    #: The stem of its files.
    name: str
    caption: str
    frame: pd.DataFrame
    #: Significant digits, in place of two decimals.
    digits: int | None = None

    @property
    def header(self) -> list[str]:
        return [one_line(str(column)) for column in self.frame.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [
            [format_cell(v, self.digits) for v in row]
            for row in self.frame.astype(object).to_numpy()
        ]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(v, str) for v in cells) for _, cells in self.frame.items()]

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.rjust if right else str.ljust for right in self.numeric]
        return "\n".join(
            "  ".join(
                pad(cell, w) for pad, cell, w in zip(pads, line, widths, strict=True)
            ).rstrip()
            for line in lines
        )

    def markdown(self) -> str:
        lines = [[markdown_text(cell) for cell in line] for line in (self.header, *self.rows)]
        lines.insert(1, ["---:" if right else "---" for right in self.numeric])
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{markdown_text(self.caption)}\n\n{body}"

    def latex(self) -> str:
        header, *rows = (
            " & ".join(map(latex_text, line)) + r" \\" for line in (self.header, *self.rows)
        )
        columns = "".join("r" if right else "l" for right in self.numeric)
        lines = [
            r"% Needs \usepackage{booktabs,adjustbox}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(self.caption)}}}",
            rf"\label{{tab:{self.name}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"
