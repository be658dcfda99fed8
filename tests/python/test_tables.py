"""One table in each format."""

import pandas as pd

from cryptoguard.reports.tables import Table

TABLE = Table("t", "50% of $x", pd.DataFrame({"name": ["<{0}>", "$rows"], "n": [1234.5, None]}))


def test_text_is_aligned():
    assert TABLE.text() == "name          n\n<{0}>  1,234.50\n$rows"


def test_markdown():
    assert TABLE.markdown().splitlines() == [
        r"50% of \$x",
        "",
        "| name | n |",
        "| --- | ---: |",
        r"| \<{0}\> | 1,234.50 |",
        r"| \$rows |  |",
    ]


def test_latex():
    lines = TABLE.latex().splitlines()
    assert r"\caption{50\% of $\mathdollar$x}" in lines
    assert lines[6:13] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"name & n \\",
        r"\midrule",
        r"\textless{}\{0\}\textgreater{} & 1,234.50 \\",
        r"$\mathdollar$rows &  \\",
        r"\bottomrule",
    ]


def test_html():
    assert '<tr><th>name</th><th class="number">n</th></tr>' in TABLE.html()
    assert '<tr><td>&lt;{0}&gt;</td><td class="number">1,234.50</td></tr>' in TABLE.html()
