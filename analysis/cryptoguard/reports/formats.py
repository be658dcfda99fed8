"""How each format spells a table. What users wrote stays text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from string import Template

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


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def markdown_text(text: str) -> str:
    # An underscore inside a word is no markup, and column names are full of them.
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


@dataclass(frozen=True)
class Format:
    """Each pair is for a column of text, and for one of numbers."""

    escape: Callable[[str], str]
    #: Of $name, $caption, $header, $alignments and $rows.
    whole: Template
    #: What stands before a row's cells, between them, and after them.
    row: tuple[str, str, str]
    #: Patterns for str.format, of a cell's text and its column's width.
    heading: tuple[str, str] = ("{}", "{}")
    cell: tuple[str, str] = ("{}", "{}")
    alignment: tuple[str, str] = ("", "")


_PADDED = ("{:<{}}", "{:>{}}")
TEXT = Format(str, Template("$header$rows"), ("", "  ", ""), heading=_PADDED, cell=_PADDED)

MARKDOWN = Format(
    markdown_text,
    Template("$caption\n\n$header|$alignments\n$rows"),
    ("| ", " | ", " |"),
    alignment=(" --- |", " ---: |"),
)

LATEX = Format(
    latex_text,
    Template(r"""% Needs \usepackage{booktabs,adjustbox}
\begin{table}
\centering
\caption{$caption}
\label{tab:$name}
\begin{adjustbox}{max width=\linewidth}
\begin{tabular}{$alignments}
\toprule
$header\midrule
$rows\bottomrule
\end{tabular}
\end{adjustbox}
\end{table}
"""),
    ("", " & ", r" \\"),
    alignment=("l", "r"),
)

HTML = Format(
    html.escape,
    Template("<table>\n<thead>$header</thead>\n<tbody>\n$rows</tbody>\n</table>"),
    ("<tr>", "", "</tr>"),
    heading=("<th>{}</th>", '<th class="number">{}</th>'),
    cell=("<td>{}</td>", '<td class="number">{}</td>'),
)
