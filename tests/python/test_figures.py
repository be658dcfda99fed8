"""Figures fit a paper: their width, their fonts, their labels, and their look in grey."""

import re
import shutil
import subprocess
from itertools import combinations, pairwise

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import cryptoguard
from cryptoguard.reports.budget import budget_section
from cryptoguard.reports.chosen import chosen_section
from cryptoguard.reports.costs import cost_sections
from cryptoguard.reports.drawing import charts, labelling, styles
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.reports.overhead import overhead_plot, series_left_out
from cryptoguard.results.designs import MARGIN, OVERHEAD, Budget, designs


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    axes = {"guard.scheme": "gcm,tree", "dcache.size": "2KiB,8KiB", "layout": "1..2"}
    return cryptoguard.sweep(workloads="crc32", settings=axes, out=tmp_path_factory.mktemp("few"))


def many_designs(few):
    lanes = [few.assign(overhead_pct=few["overhead_pct"] + n) for n in range(7)]
    lanes = [each.assign(**{"guard.lanes": 2**n}) for n, each in enumerate(lanes)]
    return pd.concat(lanes, ignore_index=True)


def many_workloads(few):
    names = ["日本語 $x$", "_a/very/long/path" * 9, *(f"workload-{n}" for n in range(28))]
    rows = few[few["scheme"] == "gcm"]
    return pd.concat([rows.assign(workload=name) for name in names], ignore_index=True)


def plots_of(results):
    sections = [
        chosen_section(results, "workload", None, "protected_cycles"),
        budget_section(designs(results, Budget(5)), Budget(5)),
        *cost_sections(results),
    ]
    parts = [part for section in sections for part in section.parts]
    return [overhead_plot(results), *(part for part in parts if isinstance(part, Plot))]


def bar_plot(labels, series=1):
    def draw(figure):
        axes = figure.subplots()
        points = {f"series {n}": [n + 1] * len(labels) for n in range(series)}
        labelling.legend(axes, charts.plain_bars(axes, points))
        labelling.categories(axes, labels)

    return Plot("bars", "", draw)


def assert_readable(figure):
    figure.draw_without_rendering()
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    whole, drawn = figure.bbox_inches.padded(0.01), figure.get_tightbbox()
    assert whole.contains(*drawn.min)
    assert whole.contains(*drawn.max)
    assert whole.height < 9
    for axes in figure.axes:
        legends = figure.legends or [axes.get_legend()]
        assert min(axes.bbox.size) > 0.8 * figure.dpi
        # The box of a slanted label is mostly empty.
        level = [each for each in axes.get_xticklabels() if each.get_rotation() % 90 == 0]
        for parts in (level, axes.get_yticklabels(), [*legends, *axes.texts]):
            boxes = [each.get_window_extent() for each in parts]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert not any(each.get_window_extent().overlaps(axes.bbox) for each in legends)


def test_a_small_sweeps_figures_fit_a_column(few):
    plots = plots_of(few)
    assert {"overhead", "chosen", "causes", "traffic", "front-area"} <= {p.name for p in plots}
    for figure in (plot.figure() for plot in plots):
        assert 3.3 <= figure.get_figwidth() <= 3.5
        assert_readable(figure)


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
@pytest.mark.parametrize("crowd", [many_designs, many_workloads])
def test_a_large_sweeps_figures_stay_readable(few, crowd):
    for plot in plots_of(crowd(few)):
        assert_readable(plot.figure())


def test_a_plot_of_the_mean_alone_leaves_no_workload_out(few):
    rows = few[few["dcache.size"] == 2048]
    crowd = pd.concat([rows.assign(workload=f"w{n}") for n in range(25)], ignore_index=True)
    assert "mean over the workloads" in overhead_plot(crowd).caption
    assert series_left_out(crowd) == []
    assert "leaves out 16 of 30" in series_left_out(many_workloads(few))[0]


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
@pytest.mark.parametrize(("count", "inches"), [(3, 3.33), (25, 7)])
@pytest.mark.parametrize("where", [None, "dcache.size=2KiB"])
def test_the_standard_figures_have_a_bar_for_each_workload(few, count, inches, where):
    rows = pd.concat(few.assign(workload=f"name{n}") for n in range(count))
    figures = cryptoguard.report(rows, baseline="gcm", where=where).attrs["figures"]
    assert ("sensitivity" in figures) == (where is None)
    for name in ("normalized", "traffic-per-access"):
        assert figures[name].get_figwidth() == (inches if where else 7)
        assert len(figures[name].axes[-1].get_xticklabels()) == count + 1
        assert_readable(figures[name])
    axes = figures["normalized"].axes[-1]
    assert [len(bars) for bars in axes.containers if hasattr(bars, "patches")] == [count + 1] * 2
    assert axes.texts[0].get_text() == "1.00"


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
@pytest.mark.parametrize(("least", "scale"), [(1, "log"), (0, "symlog")])
def test_an_axis_is_linear_unless_asked(few, least, scale):
    rows = many_designs(few).assign(overhead_pct=float(least))
    rows.loc[rows["guard.lanes"] == 1, "overhead_pct"] = 5000.0
    for log, expected in ((False, "linear"), (True, scale)):
        figure = cryptoguard.report(rows, log=log).attrs["figures"]["overhead"]
        assert figure.axes[0].get_yscale() == expected


@pytest.mark.parametrize(
    ("groups", "series", "inches"), [(3, 2, 3.33), (16, 1, 3.33), (40, 1, 7), (4, 14, 7)]
)
def test_only_a_crowded_figure_takes_the_page(groups, series, inches):
    figure = bar_plot([f"name {n}" for n in range(groups)], series).figure()
    assert figure.get_figwidth() == inches
    assert len(figure.axes[0].get_xticklabels()) == groups
    assert_readable(figure)


@pytest.mark.parametrize("labels", [["日本", "中国"], [f"{'a' * 40}{n}{'z' * 40}" for n in (1, 2)]])
def test_names_that_differ_look_different(labels):
    first, second = (bar_plot(each).render()["png"] for each in (labels, labels[::-1]))
    assert first != second


def test_series_differ_in_grey():
    lines = [styles.line_style(n) for n in range(MAX_SERIES)]
    assert len({(s["marker"], s["markerfacecolor"] == "white") for s in lines}) == MAX_SERIES
    bars = [styles.bar_style(n) for n in range(MAX_SERIES)]
    greys = [(s["hatch"], np.dot(to_rgb(s["color"]), (0.299, 0.587, 0.114))) for s in bars]
    alike = [(a, b) for a, b in combinations(greys, 2) if a[0] == b[0]]
    assert min(abs(a[1] - b[1]) for a, b in (*alike, *pairwise(greys))) > 0.12


def test_a_front_has_the_intervals_of_its_designs(few):
    def intervals(frame):
        plot = next(p for p in budget_section(frame, Budget(5)).parts if isinstance(p, Plot))
        bars = plot.figure().axes[0].collections
        return sorted(tuple(line[:, 1]) for each in bars for line in each.get_segments())

    frame = designs(few, Budget(5))
    expected = zip(frame[OVERHEAD] - frame[MARGIN], frame[OVERHEAD] + frame[MARGIN], strict=True)
    np.testing.assert_allclose(intervals(frame), sorted(expected))
    assert intervals(designs(few[few["layout"] == 1], Budget(5))) == []


@pytest.mark.skipif(not shutil.which("pdffonts"), reason="Poppler is not installed")
def test_a_pdf_has_a_columns_width_and_its_fonts(few, tmp_path):
    file = tmp_path / "figure.pdf"
    with matplotlib.rc_context({"savefig.bbox": "tight", "pdf.fonttype": 3}):
        file.write_bytes(overhead_plot(few).render()["pdf"])
    info, fonts = (subprocess.check_output([c, file], text=True) for c in ("pdfinfo", "pdffonts"))
    assert float(re.search(r"Page size: +([\d.]+)", info)[1]) == pytest.approx(72 * 3.33)
    assert {bool(re.search(r"TrueType +\S+ +yes", f)) for f in fonts.splitlines()[2:]} == {True}
