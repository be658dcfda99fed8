"""Tables compile in a two-column paper, stay on its pages, and lose nothing."""

import re
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.reports.engine_table import engine_tables
from cryptoguard.reports.latex_text import latex_text
from cryptoguard.reports.tables import Table

STORED = Path(__file__).parents[1] / "data" / "format-1"
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage[textwidth=7in,textheight=9in]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
Text.
\input{tables}
\end{document}
"""


@pytest.fixture
def typeset(tmp_path):
    """The text of a paper that holds some tables."""
    if not all(map(shutil.which, ("pdflatex", "kpsewhich", "pdftotext"))):
        pytest.skip("pdflatex or Poppler is not installed")
    if subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode:
        pytest.skip("LaTeX's booktabs is not installed")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    def paper(*tables):
        (tmp_path / "tables.tex").write_text("".join(tables), encoding="ascii")
        (tmp_path / "paper.tex").write_text(PAPER)
        log = run("pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper")
        assert not re.search("Overfull|Float too large", log)
        assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
        assert "Type 3" not in run("pdffonts", "paper.pdf")
        return unicodedata.normalize("NFC", run("pdftotext", "-layout", "paper.pdf", "-"))

    return paper


def test_a_margin_joins_its_figure(typeset):
    frame = pd.DataFrame({"w": ["a", "b"], "x=1": [-1.5, 2], "x=1 ±": [0.25, None]})
    latex = Table("t", "± is a margin", frame).latex()
    assert r"a & $-$1.50 $\pm$ 0.25 \\" in latex
    assert r"b & 2.00 \\" in latex
    assert re.search(r"1\.50 ?± ?0\.25", typeset(latex))


def test_a_name_stays_text(typeset):
    names = [r"\input{x}", "[1em]", "*", "50% #1 & $x", "Müller", "日本", "a--b", "^^M", "a\n\nb"]
    text = typeset(Table("t", " ".join(names), pd.DataFrame({"[n]": names})).latex())
    for expected in (*names[:5], "[U+65E5][U+672C]", "a--b"):
        assert text.count(expected) == 2, expected


def test_every_character_compiles(typeset):
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0xD800, 0xFFFD, 0x1F600]
    names = ["".join(map(chr, codes[start : start + 16])) for start in range(0, len(codes), 16)]
    assert "[U+1F600]" in typeset(Table("t", "All", pd.DataFrame({"name": names})).latex())


def test_characters_that_tex_would_join_stay_apart():
    assert latex_text("a---b ?` ''") == "a-{}-{}-b ?{}` '{}'"


@pytest.mark.parametrize(("rows", "columns"), [(3, 200), (3000, 2), (100, 30), (0, 2)])
def test_a_wide_or_long_table_is_cut_and_loses_nothing(typeset, rows, columns):
    cells = [[f"row{r}", *(r * columns + c + 0.5 for c in range(columns))] for r in range(rows)]
    table = Table("t", "Big", pd.DataFrame(cells, columns=["name", *map(str, range(columns))]))
    text = typeset(table.latex())
    assert "Table 1: Big" in text
    found = re.findall(r"(row\d+)((?: +[\d,]+\.50)+)", text)
    assert {(name, cell) for name, line in found for cell in line.split()} == {
        (name, cell) for name, *line in table.rows for cell in line
    }


def test_long_text_is_wrapped(typeset):
    frame = pd.DataFrame({"message": ["word " * 200 + "last", "x" * 100_000], "n": [1, 2]})
    text = typeset(Table("t", "Long", frame).latex())
    assert (text.count("word"), text.count("last")) == (200, 1)


def test_the_tables_of_a_report_compile(typeset, tmp_path):
    out = Path(shutil.copytree(STORED, tmp_path / "out"))
    cryptoguard.report(out, budget=50, x="workload")
    tables = [file.read_text() for file in sorted(out.glob("tables/*.tex"))]
    tables += [each.latex() for each in engine_tables()]
    assert len(set(re.findall(r"Table (\d+):", typeset(*tables)))) == len(tables) > 8
