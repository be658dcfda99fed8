"""Write a report: one self-contained page, and each table and figure as files."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results.files import csv_text
from cryptoguard.results.folder import PAGE, Folder


@dataclass(frozen=True)
class Section:
    title: str
    #: Text is a paragraph.
    parts: Sequence[str | Table | Plot]


def _image(png: bytes) -> dict[str, str | int]:
    """Shown at half its pixels, so that text is as large in a wide figure as in a narrow one."""
    return {"data": base64.b64encode(png).decode(), "width": int.from_bytes(png[16:20]) // 2}


def write_page(
    directory: Path,
    title: str,
    sections: Sequence[Section],
    attachments: Mapping[str, bytes] | None = None,
    *,
    notes: Sequence[str] = (),
) -> None:
    images: dict[str, dict[str, str | int]] = {}
    texts: dict[str, str] = {}
    files = {f"files/{name}": data for name, data in (attachments or {}).items()}
    for part in (part for section in sections for part in section.parts):
        if isinstance(part, Table):
            forms = {"csv": csv_text(part.frame), "md": part.markdown(), "tex": part.latex()}
            texts |= {f"tables/{part.name}.{kind}": text for kind, text in forms.items()}
        elif isinstance(part, Plot):
            rendered = part.render()
            files |= {f"figures/{part.name}.{kind}": data for kind, data in rendered.items()}
            images[part.name] = _image(rendered["png"])

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        title=title, notes=notes, sections=sections, images=images
    )
    files |= {name: text.encode("utf-8", "replace") for name, text in {**texts, PAGE: page}.items()}
    Folder(directory).write_report(files)
