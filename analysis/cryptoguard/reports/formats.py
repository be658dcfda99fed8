"""How each plain format spells a table. What users wrote stays text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from string import Template


def markdown_text(text: str) -> str:
    # An underscore inside a word is no markup, and column names are full of them.
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


@dataclass(frozen=True)
class Format:
    """Each pair is for a column of text, and for one of numbers."""

    escape: Callable[[str], str]
    #: Of $caption, $header, $alignments and $rows.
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

HTML = Format(
    html.escape,
    Template("<table>\n<thead>$header</thead>\n<tbody>\n$rows</tbody>\n</table>"),
    ("<tr>", "", "</tr>"),
    heading=("<th>{}</th>", '<th class="number">{}</th>'),
    cell=("<td>{}</td>", '<td class="number">{}</td>'),
)
