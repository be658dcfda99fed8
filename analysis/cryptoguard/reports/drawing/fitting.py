"""Fit a drawn figure to its width: legends and labels get room, and no text gets smaller."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

#: Inches: what an axis's numbers and name take, and the least between two labels.
_MARGIN, _GAP = 0.55, 0.05
#: Inches: a thinner bar shows no hatching, and a narrower plot no differences.
_THINNEST_BAR, _NARROWEST_PLOT = 0.07, 1.2
_SLANT = 45


def inches(artist: Artist) -> tuple[float, float]:
    assert artist.figure
    box = artist.get_window_extent()
    return box.width / artist.figure.dpi, box.height / artist.figure.dpi


def _largest(texts: Sequence[Text]) -> tuple[float, float]:
    widths, heights = zip((0, 0), *map(inches, texts), strict=True)
    return max(widths), max(heights)


def panel(axes: Axes) -> tuple[float, float]:
    """The inches that a plot has, with its labels."""
    grid = axes.get_gridspec()
    rows, columns = grid.get_geometry() if grid else (1, 1)
    box, dpi = axes.figure.bbox, axes.figure.dpi
    return box.width / dpi / columns, box.height / dpi / rows


def plot_width(axes: Axes) -> float:
    """An estimate, since laying the figure out to measure it would double the time to draw."""
    named = isinstance(axes.yaxis.get_major_locator(), FixedLocator)
    sharing = len(axes.get_shared_y_axes().get_siblings(axes))
    beside = min(sharing, round(axes.figure.bbox.width / axes.figure.dpi / panel(axes)[0]))
    margin = (_MARGIN + 2 * _GAP * (beside - 1)) / beside
    return panel(axes)[0] - margin - (_largest(axes.get_yticklabels())[0] if named else 0)


def _wrap(text: Text, room: float) -> None:
    words = text.get_text()
    for width in range(len(words), 8, -2):
        if inches(text)[bool(text.get_rotation())] <= room:
            return
        text.set_text(textwrap.fill(words, width, break_long_words=False))


def _halved(label: str) -> str:
    """At spaces; or, as in gups:16MiB and fft+aes, after the sign that is nearest the middle."""
    signs = [found.end() for found in re.finditer(r"[:+/](?=.)", label)]
    if signs and len(label.split()) == 1:
        place = min(signs, key=lambda each: abs(2 * each - len(label)))
        return f"{label[:place]}\n{label[place:]}"
    return textwrap.fill(label, len(label) * 2 // 3 + 1, break_long_words=False)


def _fit_categories(axes: Axes, unit: float) -> bool:
    """Level if they fit, then on two lines, then slanted. Upright is the last resort."""
    places, texts = list(axes.get_xticks()), axes.get_xticklabels()
    if len(places) < 2:
        return True
    pitch, labels = unit * float(places[1] - places[0]), [each.get_text() for each in texts]
    width, height = _largest(texts)
    for level in (labels, [_halved(each) for each in labels]):
        axes.set_xticks(places, level)
        if _largest(axes.get_xticklabels())[0] + _GAP <= pitch:
            return True
    sine = math.sin(math.radians(_SLANT))
    # The first labels reach past the left edge, and take that from the plot.
    overhang = max(0, width * sine - _MARGIN)
    if (pitch - overhang / len(places)) * sine >= height and overhang < plot_width(axes) / 4:
        axes.set_xticks(places, labels, rotation=_SLANT, ha="right", rotation_mode="anchor")
        return True
    step = math.ceil(1.05 * height / pitch)
    axes.set_xticks(places[::step], labels[::step], rotation=90)
    return step == 1


def _fit(axes: Axes) -> bool:
    width = plot_width(axes)
    left, right = axes.get_xlim()
    unit = max(width, _GAP) / abs(right - left)
    roomy = width >= min(_NARROWEST_PLOT, panel(axes)[0] / 2)
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and bars.orientation == "vertical":
            roomy &= all(bar.get_width() * unit >= _THINNEST_BAR for bar in bars)
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        roomy &= _fit_categories(axes, unit)
    _wrap(axes.xaxis.label, width)
    _wrap(axes.yaxis.label, panel(axes)[1] - 0.15)
    return roomy


def fit(figure: Figure) -> bool:
    """Make it taller by its legends and long labels, and say whether it is wide enough."""
    roomy = [_fit(axes) for axes in figure.axes]
    added: dict[int, float] = {}
    for axes in figure.axes:
        legend, place = axes.get_legend(), axes.get_subplotspec()
        row = place.rowspan.start if place else 0
        more = _largest(axes.get_xticklabels())[1] + inches(axes.xaxis.label)[1]
        more += _largest(axes.get_xticklabels(minor=True))[1]
        more += inches(axes.title)[1] if axes.get_title() else 0
        added[row] = max(added.get(row, 0), more + (inches(legend)[1] if legend else 0))
    shared = sum(inches(each)[1] for each in figure.legends)
    figure.set_figheight(figure.get_figheight() + sum(added.values()) + shared)
    return all(roomy)
