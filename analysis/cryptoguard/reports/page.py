"""Write a report: one self-contained page, and each table and figure as files."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from cryptoguard.reports.drawing import Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results.files import write_csv
from cryptoguard.support.files import write_atomically

PAGE = "report.html"
_INDEX = ".report-files"


@dataclass(frozen=True)
class Section:
    title: str
    #: Text is a paragraph.
    parts: Sequence[str | Table | Plot]


def _remove_outdated(directory: Path, current: list[str]) -> None:
    """A figure of an earlier sweep must not pass for one of this. Other files are not ours."""
    index = directory / _INDEX
    earlier = set(index.read_text().split()) if index.is_file() else set()
    for path in (*directory.glob("tables/*"), *directory.glob("figures/*")):
        if f"{path.parent.name}/{path.name}" in earlier - set(current):
            path.unlink()
    write_atomically(index, "\n".join(current))


def write_page(directory: Path, title: str, sections: Sequence[Section]) -> None:
    images, written = {}, []
    for part in (part for section in sections for part in section.parts):
        files: dict[str, str | bytes] = {}
        if isinstance(part, Table):
            stem = f"tables/{part.name}"
            files = {f"{stem}.md": part.markdown(), f"{stem}.tex": part.latex()}
            write_csv(part.frame, directory / f"{stem}.csv")
            written.append(f"{stem}.csv")
        elif isinstance(part, Plot):
            rendered = part.render()
            files = {f"figures/{part.name}.{kind}": data for kind, data in rendered.items()}
            images[part.name] = base64.b64encode(rendered["png"]).decode()
        for name, content in files.items():
            write_atomically(directory / name, content)
            written.append(name)
    _remove_outdated(directory, written)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(title=title, sections=sections, images=images)
    write_atomically(directory / PAGE, page)
