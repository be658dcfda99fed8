"""The look that every figure shares."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from cryptoguard.results.intervals import Estimate

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
_MARKERS = "os^Dv<>PX*h"
_DASHES = ("-", "--", ":", "-.")
_HATCHES = ("", "//", "..", "xx", "\\\\", "--")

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
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e4e4e4",
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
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
    inches: tuple[float, float] = (7, 3.8)

    def render(self) -> dict[str, bytes]:
        """The bytes of each format."""
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=self.inches, layout="constrained")
            self.draw(figure)
            files = {kind: io.BytesIO() for kind in ("png", "pdf")}
            figure.savefig(files["png"], format="png", dpi=200)
            figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
        return {kind: file.getvalue() for kind, file in files.items()}


def axis_name(key: str) -> str:
    return _AXIS_NAMES.get(key, key)


def short(label: str) -> str:
    return label if len(label) <= 48 else f"{label[:30]}...{label[-15:]}"


def line_style(index: int) -> dict[str, Any]:
    """Series differ in more than colour, so that they survive a grey print."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index // len(COLOURS) % len(_DASHES)],
        "markersize": 4,
        "linewidth": 1.1,
        "clip_on": False,
    }


def bar_style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "hatch": _HATCHES[index % len(_HATCHES)],
        "edgecolor": "white",
        "linewidth": 0.4,
    }


def legend(axes: Axes, handles: Mapping[str, Any], title: str | None = None) -> None:
    # Given outright, since matplotlib would drop a label that starts with an underscore.
    labels = [f" {short(label)}" for label in handles]
    axes.legend(
        list(handles.values()),
        labels,
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        fontsize=8,
        alignment="left",
    )


def categories(axes: Axes, labels: Sequence[str]) -> None:
    crowded = sum(len(label) + 2 for label in labels) > 60
    tilt: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(
        range(len(labels)), [short(each) for each in labels], **(tilt if crowded else {})
    )


def error_bars(axes: Axes, places: Any, points: Sequence[Estimate], colour: str) -> None:
    means, margins = np.array(points, dtype=float).T
    if np.isfinite(margins).any():
        axes.errorbar(places, means, margins, fmt="none", ecolor=colour, lw=0.8, capsize=2)


def lines(axes: Axes, series: Mapping[str, Sequence[Estimate]]) -> dict[str, Any]:
    handles = {}
    for index, (label, points) in enumerate(series.items()):
        style = line_style(index)
        (handles[label],) = axes.plot([each.mean for each in points], **style)
        error_bars(axes, range(len(points)), points, style["color"])
    return handles


def bars(axes: Axes, series: Mapping[str, Sequence[Estimate]]) -> dict[str, Any]:
    width = 0.8 / len(series)
    handles = {}
    for index, (label, points) in enumerate(series.items()):
        places = np.arange(len(points)) - 0.4 + width * (index + 0.5)
        handles[label] = axes.bar(places, [each.mean for each in points], width, **bar_style(index))
        error_bars(axes, places, points, "black")
        for place, (mean, margin) in zip(places, points, strict=True):
            if len(series) * len(points) <= 24 and np.isfinite(mean):
                top = place, max(0, mean + np.nan_to_num(margin))
                axes.annotate(
                    f"{mean:,.1f}", top, (0, 2), textcoords="offset points", ha="center", fontsize=7
                )
    return handles


def scale(axes: Axes, values: Sequence[float], label: str) -> None:
    """From zero; and logarithmic, if a few values would flatten the rest."""
    heights = np.array([each for each in values if np.isfinite(each)])
    if len(heights) and heights.max() > 300 and heights.max() > 10 * np.median(heights):
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_ylim(min(2 * heights.min(), -2), 2 * heights.max())
        label += ", logarithmic above 10"
    axes.set_ylabel(label)
    if not len(heights) or heights.min() >= 0:
        axes.set_ylim(bottom=0)


def stacked_bars(axes: Axes, labels: Sequence[str], parts: Mapping[str, Any]) -> None:
    """A part below zero hangs under the axis."""
    above, below = np.zeros(len(labels)), np.zeros(len(labels))
    handles = {}
    for index, (name, values) in enumerate(parts.items()):
        heights = np.asarray(values, dtype=float)
        if heights.any():
            bottoms = np.where(heights >= 0, above, below)
            handles[name] = axes.bar(
                range(len(labels)), heights, bottom=bottoms, **bar_style(index)
            )
            above, below = above + heights.clip(min=0), below + heights.clip(max=0)
    categories(axes, labels)
    axes.set_ylim(1.05 * below.min(), 1.05 * above.max() or 1)
    if handles:
        legend(axes, dict(reversed(handles.items())))
