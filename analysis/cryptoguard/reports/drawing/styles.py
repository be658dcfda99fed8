"""How each series looks."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
_MARKERS = "os^DvX<"
_DASHES = ("-", "--", ":", "-.")
_HATCHES = ("", "/////", ".....", "xxxxx", "\\" * 5, "-----", "++++")
MAX_SERIES = 14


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


def bar_style(index: int, pale: float = 0.8) -> dict[str, Any]:
    """Every other one is pale, so in grey neighbours differ, as do two with one hatching."""
    colour = np.array(to_rgb(COLOURS[index % len(COLOURS)]))
    paleness = pale if index % 2 else 0.25 if index else 0
    red, green, blue = colour + (1 - colour) * paleness
    return {
        "color": to_hex((red, green, blue)),
        "hatch": _HATCHES[index % len(_HATCHES)],
        "edgecolor": "black",
        "linewidth": 0.4,
    }


def thin_bar_style(index: int) -> dict[str, Any]:
    """With no room for hatching, colours must be stronger."""
    style = {**bar_style(index, pale=0.4), "linewidth": 0.25}
    return style | {"hatch": "" if index < len(COLOURS) else "-----"}
