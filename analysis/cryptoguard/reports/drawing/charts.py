"""Draw figures as lines, as bars and as stacks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from cryptoguard.reports.drawing import fitting
from cryptoguard.reports.drawing.labelling import (
    axis_name,
    categories,
    legend,
    legend_title,
    tick_names,
)
from cryptoguard.reports.drawing.plot import COLUMN
from cryptoguard.reports.drawing.scaling import in_full
from cryptoguard.reports.drawing.styles import (
    bar_style,
    line_style,
    point_style,
    thin_bar_style,
)
from cryptoguard.results.intervals import Estimate

#: More than the first are too thin for their hatching, even across the page; and than the second,
#: for their colours.
_HATCHED_BARS, _MAX_BARS = 70, 200
#: Inches: the width of a value that is written upright.
_UPRIGHT = 0.12
_SHADE, _BASE = "#f0f0f0", "#d4d4d4"
GAP_NOTE = " A cross marks a figure that a failed or missing run leaves unknown."


def is_ordered(values: Sequence[Any]) -> bool:
    """Whether a line may join them."""
    return len(values) > 1 and not isinstance(values[0], str | bool | np.bool_)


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


def _write_values(
    axes: Axes,
    tops: Sequence[tuple[float, Estimate]],
    pitch: float,
    *,
    ratios: bool,
    rotation: int = 0,
) -> bool:
    """On every bar, or on none if one is wider than the pitch in inches."""
    written = [
        axes.annotate(
            f"{mean:.2f}" if ratios else _number(mean),
            (place, max(0, mean + np.nan_to_num(margin))),
            (0, 2),
            textcoords="offset points",
            ha="center",
            va="bottom" if rotation else "baseline",
            rotation=rotation,
            # So that no rule strikes a mean through.
            bbox={"facecolor": _SHADE, "linewidth": 0, "pad": 0} if ratios else None,
            annotation_clip=False,
        )
        for place, (mean, margin) in tops
        if np.isfinite(mean)
    ]
    if any(fitting.inches(each)[0] > pitch for each in written):
        for each in written:
            each.remove()
        return False
    if rotation and written:
        # Room for them under the legend.
        axes.update_datalim([(0, 1.15 * max(each.xy[1] for each in written))])
        axes.autoscale(axis="y")
    return True


def _mark_gaps(axes: Axes, places: Any, heights: Any) -> None:
    """Or a missing bar would read as zero."""
    if len(gaps := np.asarray(places)[np.isnan(heights)]):
        style: dict[str, Any] = {"markersize": 3, "mew": 0.6, "scaley": False}
        axes.plot(gaps, [0.03] * len(gaps), "kx", transform=axes.get_xaxis_transform(), **style)


def _places(groups: int, count: int) -> tuple[Any, float]:
    """The middle of each bar, by series and group, and the width of one."""
    width = 0.8 / count
    return np.arange(groups) - 0.4 + width * (np.arange(count)[:, None] + 0.5), width


def _set_off_the_mean(axes: Axes, groups: int, stretch: float = 1) -> None:
    """The last group, which is as wide as `stretch` others."""
    end = groups - 1.45 + stretch
    axes.axvspan(groups - 1.5, end, color=_SHADE, lw=0, zorder=0)
    axes.set_xlim(-0.55, end)


def bars(
    axes: Axes, series: Mapping[str, Sequence[Estimate]], *, closing_mean: bool = False
) -> dict[str, Any]:
    """Groups of bars; or of markers, if bars would be too thin to tell apart.

    With a closing mean, the last group is set off, and only its values are written.
    """
    groups = max(map(len, series.values()))
    middles, width = _places(groups, len(series))
    widths, stretch = np.full(groups, width), 1.0
    if closing_mean:
        # Wide enough for a value on each bar.
        share = min(0.3, _UPRIGHT * len(series) / 0.8 / fitting.plot_width(axes))
        stretch = max(1, share * (groups - 0.9) / (1 - share))
        middles[:, -1] = groups - 1.5 + (middles[:, -1] - groups + 1.5) * stretch
        widths[-1] *= stretch
    count = len(series) * groups
    as_markers = len(series) > 1 and count > (_MAX_BARS if closing_mean else _HATCHED_BARS)
    style = thin_bar_style if len(series) > 1 and count > _HATCHED_BARS else bar_style
    handles: dict[str, Any] = {}
    tops: list[tuple[float, Estimate]] = []
    for index, (label, points) in enumerate(series.items()):
        places, heights = middles[index, : len(points)], [each.mean for each in points]
        if as_markers:
            (handles[label],) = axes.plot(places, heights, **point_style(index))
        else:
            handles[label] = axes.bar(places, heights, widths[: len(points)], **style(index))
            tops += list(zip(places, points, strict=True))[-1 if closing_mean else 0 :]
        error_bars(axes, places, points, "black")
        if closing_mean:
            _mark_gaps(axes, places, heights)
    axes.set_xlim(-0.55, groups - 0.45)
    if as_markers:
        axes.set_xticks(np.arange(groups - 1) + 0.5, minor=True)
        axes.grid(axis="x", which="minor")
    if closing_mean:
        _set_off_the_mean(axes, groups, stretch)
    pitch = fitting.plot_width(axes) / (groups - 0.9 + stretch)
    pitch *= widths[-1] if len(series) > 1 else stretch
    if not _write_values(axes, tops, 0.9 * pitch, ratios=closing_mean) and closing_mean:
        _write_values(axes, tops, 1.15 * pitch, ratios=True, rotation=90)
    return handles


def plain_bars(axes: Axes, series: Mapping[str, Iterable[float]]) -> dict[str, Any]:
    """Of figures that have no interval."""
    return bars(axes, {k: [Estimate(each, np.nan) for each in v] for k, v in series.items()})


def against(
    axes: Axes,
    key: str,
    names: Mapping[Any, str],
    series: Mapping[str, Sequence[Estimate]],
    series_keys: Sequence[str],
) -> None:
    """Lines or bars over the named values of a key. The other keys tell the series apart."""
    handles = (lines if is_ordered(list(names)) else bars)(axes, series)
    categories(axes, list(names.values()))
    if series_keys:
        legend(axes, handles, legend_title(series_keys))
    axes.set_xlabel(axis_name(key))


def grouped_stacks(
    axes: Axes,
    groups: Sequence[str],
    series: Sequence[str],
    parts: Mapping[str, tuple[int, Any]],
    *,
    named: bool,
    pale_base: bool = False,
) -> None:
    """Each part has the number of its style, and a height by series and group.

    The last group is a mean. If bars are not named one by one, the axis gives their order. A part
    below zero hangs under the axis.
    """
    places, width = _places(len(groups), len(series))
    style = bar_style if places.size <= _HATCHED_BARS else thin_bar_style
    tops, bottoms, handles = np.zeros(places.shape), np.zeros(places.shape), {}
    for name, (index, heights) in parts.items():
        some = abs(heights) > 0
        left, right = places[some] - width / 2, places[some] + width / 2
        low = np.where(heights > 0, tops, bottoms)[some]
        high = low + heights[some]
        corners = np.transpose([[left, low], [right, low], [right, high], [left, high]], (2, 0, 1))
        look = style(index)
        colour = look.pop("color")
        look["facecolor"] = _BASE if pale_base and not index else colour
        # As one artist, since a thousand separate bars take seconds to draw.
        axes.add_collection(PolyCollection(list(corners), **look))
        handles[name] = Patch(**look)
        tops, bottoms = tops + heights.clip(min=0), bottoms + heights.clip(max=0)
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()
    _mark_gaps(axes, places, tops)
    _set_off_the_mean(axes, len(groups))
    categories(axes, groups)
    if named and len(series) > 1:
        axes.xaxis.remove_overlapping_locs = False
        names = np.repeat(tick_names(series), len(groups))
        axes.set_xticks(places.ravel(), names, minor=True, rotation=90)
        axes.tick_params(axis="x", which="both", length=0, pad=2)
        below = max(fitting.inches(each)[1] for each in axes.get_xticklabels(minor=True))
        axes.tick_params(axis="x", which="major", pad=72 * below + 5)
        legend(axes, handles)
    else:
        order = "Bars, from the left: " if len(series) > 1 else ""
        legend(axes, handles)
        axes.set_xlabel(order + " | ".join(tick_names(series)), fontsize=7)


def stacked_bars(axes: Axes, labels: Sequence[str], parts: Mapping[str, Any]) -> None:
    """On their sides. A part below zero hangs on the other side of the axis."""
    above, below = np.zeros(len(labels)), np.zeros(len(labels))
    places, handles = range(len(labels)), {}
    for index, (name, values) in enumerate(parts.items()):
        heights = np.nan_to_num(np.asarray(values, dtype=float))
        if heights.any():
            starts = np.where(heights >= 0, above, below)
            handles[name] = axes.barh(places, heights, 0.75, starts, **bar_style(index))
            above, below = above + heights.clip(min=0), below + heights.clip(max=0)
    limits = 1.05 * below.min(), 1.05 * above.max() or 1
    axes.set_yticks(places, tick_names(labels))
    axes.set(xlim=limits, ylim=(len(labels) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=4)
    axes.xaxis.set_major_formatter(FuncFormatter(in_full))
    axes.grid(False, axis="y")
    axes.grid(True, axis="x")
    if handles:
        legend(axes, handles)


def series_inches(series: int) -> tuple[float, float]:
    """The size of a plot that keeps so many series apart."""
    return COLUMN, 1.8 + 0.08 * max(0, series - 4)


def sideways_inches(labels: Sequence[str]) -> tuple[float, float]:
    """The size of a plot that has a bar on its side for each label."""
    lines = max(each.count("\n") + 1 for each in tick_names(labels))
    return COLUMN, max(1.3, 0.3 + len(labels) * (0.04 + 0.12 * lines))
