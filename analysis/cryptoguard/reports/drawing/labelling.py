"""The words on a figure: the names of its axes, its titles, its legends and its categories."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from cryptoguard.reports.drawing import fitting
from cryptoguard.reports.drawing.plot import FONT
from cryptoguard.settings import KEYS

#: Characters: a line of a label that fits a column, and a whole label.
_LINE, _LABEL = 44, 120
#: Far more than can be read. Each label is measured before most are dropped, which takes time.
_MAX_TICKS = 120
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
    "guard.lanes": "Lanes",
    "guard.group": "Group size",
    "guard.aes_cycles": "AES latency (cycles)",
    "guard.timestamp_cycles": "Timestamp look-up (cycles)",
    "guard.timestamp_bits": "Timestamp width (bits)",
    "guard.cache.size": "Metadata cache size",
    "guard.tag_cache.size": "Tag cache size",
    "guard.mac_bytes": "MAC size",
    "guard.mac_place": "MAC placement",
    "guard.latency": "Engine latency",
    "guard.clock": "Engine clock",
    "guard.arity": "Tree arity",
    "l2.size": "L2 size",
    "l3.size": "L3 size",
    "cpu": "CPU",
    "mshrs": "MSHRs",
    "llc_mpki": "MPKI",
    "baseline_ipc": "Unprotected IPC",
    "protected_ipc": "IPC",
    "normalized_performance": "Performance / unprotected",
}


def axis_name(key: str) -> str:
    if key in KEYS and key not in _AXIS_NAMES:
        return re.sub(r"[._]", " ", key.removeprefix("guard.")).capitalize()
    return _AXIS_NAMES.get(key, key)


def axis_names(keys: Sequence[str]) -> str:
    first, *others = map(axis_name, keys)
    return ", ".join([first, *map(in_a_sentence, others)])


def in_a_sentence(name: str) -> str:
    """A capital that belongs to an abbreviation stays."""
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def legend_title(keys: Sequence[str]) -> str | None:
    """The names of schemes and workloads speak for themselves."""
    return None if set(keys) <= {"guard.scheme", "workload"} else axis_names(keys)


def title(axes: Axes, text: str) -> None:
    axes.set_title(_legible(text), fontsize=7, pad=3)


def short(label: str, most: int = 48) -> str:
    return label if len(label) <= most else f"{label[: most - 18]}...{label[-15:]}"


def _legible(label: str) -> str:
    """Wrapped, and with the code of each character that the font lacks, so names stay apart."""
    font = get_font(findfont(FONT))
    known = (
        c if c.isspace() or font.get_char_index(ord(c)) else f"[U+{ord(c):04X}]" for c in label
    )
    return textwrap.fill(short("".join(known), _LABEL), _LINE)


def tick_names(labels: Sequence[str]) -> list[str]:
    """For an axis, where one tall label spaces out all: cut to a line, if they still differ."""
    cut = [_legible(short(each, _LINE)) for each in labels]
    return cut if len(set(cut)) == len(set(labels)) else [_legible(each) for each in labels]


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


def share_legend(figure: Figure, panels: Sequence[Axes]) -> None:
    """One above them all, in place of each panel's own."""
    legends = [each for axes in panels if (each := axes.get_legend())]
    if not legends or (len(panels) < 2 and not panels[0].get_title()):
        return
    handles: Any = legends[0].legend_handles
    labels = [each.get_text() for each in legends[0].texts]
    heading = legends[0].get_title().get_text()
    for each in legends:
        each.remove()
    for columns in range(min(len(labels), 7), 0, -1):
        drawn = figure.legend(
            handles, labels, title=heading or None, ncols=columns, loc="outside upper center"
        )
        if columns == 1 or fitting.inches(drawn)[0] <= figure.get_figwidth() - 0.1:
            return
        drawn.remove()


def categories(axes: Axes, labels: Sequence[str], *, closing_mean: bool = False) -> None:
    places = np.arange(len(labels), dtype=float)
    if closing_mean:
        places[-1] = (len(labels) - 1.55 + axes.get_xlim()[1]) / 2
    step = math.ceil(len(labels) / _MAX_TICKS)
    axes.set_xticks(places[::step], tick_names(labels[::step]))
