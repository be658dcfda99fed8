"""The look that every figure shares."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import FuncFormatter, NullFormatter

from cryptoguard.reports import fitting
from cryptoguard.results.intervals import Estimate

#: Inches: a column of ACM's papers, which IEEE's also holds, and both columns.
COLUMN, PAGE = 3.33, 7.0
DPI = 300

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
_MARKERS = "os^DvX<"
_DASHES = ("-", "--", ":", "-.")
_HATCHES = ("", "/////", ".....", "xxxxx", "\\" * 5, "-----", "++++")
_FONT = "DejaVu Sans"
#: Characters: a line of a label that fits a column, and a whole label.
_LINE, _LABEL = 44, 120
#: More than this are too thin for their hatching, even across the page.
_MAX_BARS = 70

_AXIS_NAMES = {
    "workload": "Workload",
    "overhead_pct": "Overhead (%)",
    "memory.latency": "Memory latency",
    "memory.bus_bytes": "Memory bus width",
    "dcache.size": "D-cache size",
    "icache.size": "I-cache size",
    "line": "Line size",
    "guard.scheme": "Scheme",
    "guard.engine": "Engine",
    "guard.lanes": "Lanes, q",
    "guard.group": "Group size",
    "guard.aes_cycles": "AES latency (cycles)",
    "guard.timestamp_cycles": "Timestamp look-up (cycles)",
    "guard.timestamp_bits": "Timestamp width (bits)",
    "guard.cache.size": "Metadata cache size",
}

_STYLE: dict[Any, Any] = {
    "font.family": _FONT,
    "font.size": 7,
    "axes.labelsize": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.ymargin": 0.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e4e4e4",
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "legend.borderaxespad": 0.3,
    "legend.borderpad": 0.1,
    "legend.columnspacing": 1,
    "legend.handleheight": 1.1,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.2,
    "legend.labelspacing": 0.25,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # A dollar in a workload's name is a dollar.
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Plot:
    #: The stem of its files.
    name: str
    caption: str
    draw: Callable[[Figure], None]
    #: Less legends and the labels under a plot. One that is too crowded takes the page's width.
    inches: tuple[float, float] = (COLUMN, 1.8)

    def figure(self) -> Figure:
        with matplotlib.rc_context(_STYLE):
            for width in (self.inches[0], PAGE):
                figure = Figure((width, self.inches[1]), dpi=DPI, layout="constrained")
                FigureCanvasAgg(figure)
                self.draw(figure)
                if fitting.fit(figure) or width >= PAGE:
                    break
        return figure

    def render(self) -> dict[str, bytes]:
        """The bytes of each format."""
        figure = self.figure()
        files = {kind: io.BytesIO() for kind in ("png", "pdf")}
        # A user's matplotlibrc may crop what is saved, which would change its width.
        with matplotlib.rc_context({**_STYLE, "savefig.bbox": None}):
            figure.savefig(files["png"], format="png", dpi=DPI)
            figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
        return {kind: file.getvalue() for kind, file in files.items()}


def axis_name(key: str) -> str:
    return _AXIS_NAMES.get(key, key)


def short(label: str, most: int = 48) -> str:
    return label if len(label) <= most else f"{label[: most - 18]}...{label[-15:]}"


def _legible(label: str) -> str:
    """Wrapped, and with the code of each character that the font lacks, so names stay apart."""
    font = get_font(findfont(_FONT))
    known = (
        c if c.isspace() or font.get_char_index(ord(c)) else f"[U+{ord(c):04X}]" for c in label
    )
    return textwrap.fill(short("".join(known), _LABEL), _LINE)


def _names(labels: Sequence[str]) -> list[str]:
    """For an axis, where one tall label spaces out all: cut to a line, if they still differ."""
    cut = [_legible(short(each, _LINE)) for each in labels]
    return cut if len(set(cut)) == len(set(labels)) else [_legible(each) for each in labels]


def line_style(index: int) -> dict[str, Any]:
    """Series differ in more than colour, so that they survive a grey print."""
    colour = COLOURS[index % len(COLOURS)]
    return {
        "color": colour,
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "white" if index // len(_MARKERS) % 2 else colour,
        "markeredgewidth": 0.7,
        "linestyle": _DASHES[index % len(_DASHES)],
        "markersize": 4,
        "linewidth": 1,
        "clip_on": False,
    }


def point_style(index: int) -> dict[str, Any]:
    """A hollow marker hides no other that lies on its spot."""
    hollow = {"markerfacecolor": "none"} if index // len(_MARKERS) % 2 else {}
    return {**line_style(index), **hollow, "linestyle": "", "zorder": 3}


def bar_style(index: int) -> dict[str, Any]:
    """Every other one is pale, so in grey neighbours differ, as do two with one hatching."""
    colour = np.array(to_rgb(COLOURS[index % len(COLOURS)]))
    paleness = 0.8 if index % 2 else 0.25 if index else 0
    red, green, blue = colour + (1 - colour) * paleness
    return {
        "color": to_hex((red, green, blue)),
        "hatch": _HATCHES[index % len(_HATCHES)],
        "edgecolor": "black",
        "linewidth": 0.4,
    }


def legend(axes: Axes, handles: Mapping[str, Any], title: str | None = None) -> None:
    """Above the plot, in as few rows as its width allows."""
    # Given outright, since matplotlib would drop a label that starts with an underscore.
    labels = [" " + _legible(label).replace("\n", "\n ") for label in handles]
    for columns in range(min(len(labels), 7), 0, -1):
        drawn = axes.legend(
            list(handles.values()),
            labels,
            title=title and _legible(title),
            ncols=columns,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            alignment="left",
        )
        if fitting.inches(drawn)[0] <= fitting.panel(axes)[0] - 0.25:
            return


def categories(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_xticks(range(len(labels)), _names(labels))


def error_bars(axes: Axes, places: Any, points: Sequence[Estimate], colour: str) -> None:
    means, margins = np.array(points, dtype=float).T
    if np.isfinite(margins).any():
        axes.errorbar(
            places, means, margins, fmt="none", ecolor=colour, lw=0.6, capsize=1.5, mew=0.6
        )


def lines(axes: Axes, series: Mapping[str, Sequence[Estimate]]) -> dict[str, Any]:
    handles = {}
    for index, (label, points) in enumerate(series.items()):
        style = line_style(index)
        (handles[label],) = axes.plot([each.mean for each in points], **style)
        error_bars(axes, range(len(points)), points, style["color"])
    return handles


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{1 if abs(value) >= 1 else 2}f}"


def _write_values(axes: Axes, tops: Sequence[tuple[float, Estimate]], pitch: float) -> None:
    """On every bar, or on none if one is wider than the pitch in inches."""
    written = [
        axes.annotate(
            _number(mean),
            (place, max(0, mean + np.nan_to_num(margin))),
            (0, 2),
            textcoords="offset points",
            ha="center",
            annotation_clip=False,
        )
        for place, (mean, margin) in tops
        if np.isfinite(mean)
    ]
    if any(fitting.inches(each)[0] > pitch for each in written):
        for each in written:
            each.remove()


def bars(axes: Axes, series: Mapping[str, Sequence[Estimate]]) -> dict[str, Any]:
    """Groups of bars; or of markers, if bars would be too thin to tell apart."""
    groups, width = max(map(len, series.values())), 0.8 / len(series)
    as_markers = len(series) > 1 and len(series) * groups > _MAX_BARS
    handles: dict[str, Any] = {}
    tops: list[tuple[float, Estimate]] = []
    for index, (label, points) in enumerate(series.items()):
        places = np.arange(len(points)) - 0.4 + width * (index + 0.5)
        heights = [each.mean for each in points]
        if as_markers:
            (handles[label],) = axes.plot(places, heights, **point_style(index))
        else:
            handles[label] = axes.bar(places, heights, width, **bar_style(index))
            tops += zip(places, points, strict=True)
        error_bars(axes, places, points, "black")
    axes.set_xlim(-0.55, groups - 0.45)
    if as_markers:
        axes.set_xticks(np.arange(groups - 1) + 0.5, minor=True)
        axes.grid(axis="x", which="minor")
    pitch = 0.9 * fitting.plot_width(axes) / (groups + 0.1) * (width if len(series) > 1 else 1)
    _write_values(axes, tops, pitch)
    return handles


def _in_full(value: float, _: int) -> str:
    """With no power of ten above the axis, where the legend is."""
    return f"{round(value, 12) + 0:,.12g}".replace("-", "\N{MINUS SIGN}")


def label_logarithms(axis: Axis) -> None:
    """Matplotlib's own labels are formulas, which our style does not set."""
    axis.set_major_formatter(FuncFormatter(_in_full))
    axis.set_minor_formatter(NullFormatter())


def scale(axes: Axes, values: Sequence[float], label: str) -> None:
    """From zero; and logarithmic, if a few values would flatten the rest."""
    heights = np.array([each for each in values if np.isfinite(each)])
    if len(heights) and heights.max() > 300 and heights.max() > 10 * np.median(heights):
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_ylim(min(2 * heights.min(), -2), 2 * heights.max())
        label += ", logarithmic above 10"
    axes.yaxis.set_major_formatter(FuncFormatter(_in_full))
    axes.set_ylabel(label)
    if not len(heights) or heights.min() >= 0:
        axes.set_ylim(bottom=0)


def stacked_bars(
    axes: Axes, labels: Sequence[str], parts: Mapping[str, Any], *, sideways: bool = False
) -> None:
    """A part below zero hangs on the other side of the axis."""
    above, below = np.zeros(len(labels)), np.zeros(len(labels))
    places, handles = range(len(labels)), {}
    bar: Callable[..., Any] = axes.barh if sideways else axes.bar
    for index, (name, values) in enumerate(parts.items()):
        heights = np.nan_to_num(np.asarray(values, dtype=float))
        if heights.any():
            starts = np.where(heights >= 0, above, below)
            handles[name] = bar(places, heights, 0.75, starts, **bar_style(index))
            above, below = above + heights.clip(min=0), below + heights.clip(max=0)
    limits = 1.05 * below.min(), 1.05 * above.max() or 1
    if sideways:
        axes.set_yticks(places, _names(labels))
        axes.set(xlim=limits, ylim=(len(labels) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(FuncFormatter(_in_full))
        axes.grid(False, axis="y")
        axes.grid(True, axis="x")
    else:
        categories(axes, labels)
        axes.set_ylim(limits)
    if handles:
        legend(axes, handles)


def series_inches(series: int) -> tuple[float, float]:
    """The size of a plot that keeps so many series apart."""
    return COLUMN, 1.8 + 0.08 * max(0, series - 4)


def sideways_inches(labels: Sequence[str]) -> tuple[float, float]:
    """The size of a plot that has a bar on its side for each label."""
    lines = max(each.count("\n") + 1 for each in _names(labels))
    return COLUMN, max(1.3, 0.3 + len(labels) * (0.04 + 0.12 * lines))
