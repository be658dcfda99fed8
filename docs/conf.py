"""Build the manual as a site: sphinx-build -W --keep-going docs OUT."""

from __future__ import annotations

import re
from typing import Any

project = html_title = "CryptoGuard"
extensions = ["myst_parser"]
# GitHub's anchors, so that a link to a heading works in the plain files too, and is checked here.
myst_heading_anchors = 4
# They would turn an option's two hyphens into a dash.
smartquotes = False
highlight_language = "text"
html_theme = "furo"
html_show_copyright = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]


def add_contents(_app: Any, page: str, source: list[str]) -> None:
    """Make the sidebar from the lists in index.md, so that no page needs Sphinx's own syntax."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.splitlines()[0]
        links = re.findall(r"^- \[(.+?)\]\(([\w/-]+)\.md\)", section, re.M)
        entries = "".join(f"{title} <{target}>\n" for title, target in links)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def link_readme(_app: Any, _page: str, source: list[str]) -> None:
    """The README is no page of the site, so the front page stands in for it."""
    source[0] = re.sub(r"\]\((\.\./)+README\.md[^)]*\)", "](/index.md)", source[0])


def setup(app: Any) -> None:
    app.connect("source-read", add_contents)
    app.connect("source-read", link_readme)
