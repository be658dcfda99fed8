"""A report of chosen rows, under other names, from the command line or from a frame."""

import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import cryptoguard
from cryptoguard.cli import commands
from cryptoguard.cli.parser import parse

STORED = Path(__file__).parents[1] / "data" / "format-1"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    axes = {"guard.scheme": "gcm,tree", "dcache.size": "1KiB,4KiB", "measure": "20k"}
    return out, cryptoguard.sweep(workloads=["crc32", "fft"], settings=axes, out=out)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("cryptoguard.reports.drawing.plot.Plot.render", lambda _: {"png": b""})


def test_a_filtered_report_says_so_and_leaves_the_results(swept, capsys):
    out, _ = swept
    before = (out / "results.csv").read_bytes()
    words = ["--baseline=gcm", "--where=dcache.size=4k", "--label=tree=q=4"]
    assert commands.report(parse(["report", str(out), *words])) == 0
    assert "geometric mean  1.000" in capsys.readouterr().out
    assert (out / "results.csv").read_bytes() == before
    assert "4 of 8 rows: those with dcache.size=4KiB" in (out / "report.html").read_text()
    assert list(pd.read_csv(out / "tables" / "normalized.csv")) == ["workload", "gcm", "q=4"]
    assert (out / "figures" / "normalized.pdf").is_file()
    for table in (out / "tables").glob("*.tex"):
        assert "Only rows with dcache.size=4KiB" in table.read_text()


@pytest.mark.parametrize(
    "where",
    [
        {"workload": ["crc32", "fft"], "scheme": "TREE", "dcache.size": 1024},
        ["workload=crc32", "workload=fft", "guard.scheme=tree", "dcache-size = 1k"],
        ["workload=crc32, fft", "scheme=tree", "dcache.size=1..2000", "status=ok"],
    ],
)
def test_a_filter_is_a_mapping_or_words(swept, where):
    _, results = swept
    rows = results[(results["scheme"] == "tree") & (results["dcache.size"] == 1024)]
    assert cryptoguard.report(results, where=where).equals(cryptoguard.report(rows))


def test_a_label_stays_text_and_changes_no_figure(swept, tmp_path, undrawn):
    _, results = swept
    labels = {"tree": "=<b>$x_1$&", "fft": "_50%", "dcache.size=1KiB": "small"}
    options = {"baseline": "tree", "budget": 999, "x": "scheme"}
    plain = cryptoguard.report(results, **options)
    table = cryptoguard.report(results, labels=labels, out=tmp_path, **options)
    assert table.iloc[:, 1:].equals(plain.iloc[:, 1:])
    assert "<b>" not in table.attrs["page"].read_text()
    assert ',"\'=<b>$x_1$&, small",' in (tmp_path / "tables" / "normalized.csv").read_text()
    assert r"\_50\%" in (tmp_path / "tables" / "normalized.tex").read_text()
    for name in ("normalized", "sensitivity", "overhead", "chosen", "causes", "traffic-per-access"):
        texts = [each for each in table.attrs["figures"][name].findobj(Text) if each.get_text()]
        assert any("=<b>$x_1$&" in each.get_text() for each in texts)
        assert not any(each.get_parse_math() or each.get_text() == "tree" for each in texts)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"baseline": "xts"}, "no row has the scheme 'xts'; choose from gcm, tree, none"),
        ({"where": ["line"]}, "'line' is not KEY=VALUE"),
        ({"where": 3}, "'3' is not KEY=VALUE"),
        ({"where": ["dcache.siz=1k"]}, "did you mean 'dcache.size'"),
        ({"where": ["dcache.size=1k,2k"]}, "no row has dcache.size=2k; the rows have 1KiB, 4KiB"),
        ({"where": {"workload": []}}, "workload has no values"),
        ({"labels": ["tre=BMT"]}, "did you mean 'tree'"),
        ({"labels": ["tree="]}, "cannot be labelled"),
        ({"labels": ["fft=geometric mean"]}, "cannot be labelled"),
        ({"labels": ["tree=A", "tree=B"]}, "labelled twice"),
        ({"labels": {"tree": "gcm"}}, "both be called 'gcm'"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(swept, tmp_path, options, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        cryptoguard.report(swept[0], out=tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_a_frame_that_is_no_results_is_refused(swept):
    _, results = swept
    for frame, words in ((results[:0], "no rows"), (results[["workload"]], "lacks the column")):
        with pytest.raises(cryptoguard.InputError, match=words):
            cryptoguard.report(frame)


def test_a_frame_gives_figures_and_writes_nothing(swept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = swept[1].assign(mine=2.0).set_axis([0] * 8)
    before = rows.copy()
    table = cryptoguard.report(rows, baseline="gcm", y="mine")
    assert (table.attrs["page"], list(tmp_path.iterdir())) == (None, [])
    assert rows.equals(before)

    figures = table.attrs["figures"]
    assert isinstance(figures["normalized"], Figure)
    assert figures["normalized"] is figures["normalized"]
    assert figures["normalized"]._repr_png_()[0].startswith(b"\x89PNG")
    assert pd.concat([table, table.round(2)]).attrs["figures"] is figures
    assert pickle.loads(pickle.dumps(table)).equals(table)
    figures["normalized"].savefig("mine.pdf")
    assert b"/Type3" not in (tmp_path / "mine.pdf").read_bytes()


def test_another_folder_leaves_the_sweeps_own_report(tmp_path, undrawn):
    source = Path(shutil.copytree(STORED, tmp_path / "stored"))
    before = sorted(source.rglob("*"))
    table = cryptoguard.report(source, baseline="none", out=tmp_path / "paper")
    assert table.iloc[:, 1:].notna().all(axis=None)
    assert str(source / "results.csv") in table.attrs["page"].read_text()
    assert sorted(source.rglob("*")) == before
