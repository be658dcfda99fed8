"""Figures over time: a panel for each workload, with a line for each design."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import labelling
from cryptoguard.reports.drawing.plot import COLUMN, PAGE, Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES, line_style
from cryptoguard.reports.page import Section
from cryptoguard.results import summary
from cryptoguard.results.files import read_csv
from cryptoguard.results.timeline import MARK, MODE
from cryptoguard.settings import show
from cryptoguard.settings.keys import key_of
from cryptoguard.support.errors import InputError

TITLE = "Over time"
_ACROSS, _MAX_PANELS = 5, 30
_UNPROTECTED = "unprotected"
#: By each figure's name: its unit, what it shows, and its columns with the guard and without.
_FIGURES = {
    "overhead": ("Overhead (%)", "The overhead", "overhead_pct", ""),
    "miss": (
        "Miss (cycles)",
        "The mean time of a miss",
        "protected_miss_cycles",
        "baseline_miss_cycles",
    ),
    "bandwidth": (
        "Bandwidth in use (%)",
        "The share of the busiest memory's peak",
        "protected_bandwidth_pct",
        "baseline_bandwidth_pct",
    ),
    "row-hits": ("Row hits (%)", "The share of row hits", "row_hit_pct", "baseline_row_hit_pct"),
    "energy": (
        "DRAM energy (nJ per instruction)",
        "The DRAM's energy",
        "protected_dram_energy_nj",
        "baseline_dram_energy_nj",
    ),
}


def read_timeline(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Its rows, and the settings among their columns."""
    frame = pd.DataFrame(read_csv(path, MARK))
    keys = [key for key in frame if key_of(str(key)) or str(key).startswith("guard.")]
    if absent := {"workload", "instructions", summary.SCHEME} - set(frame.columns):
        raise InputError(f"{path} has no rows, or lacks the column {min(absent)}")
    for column in frame.columns.difference(["workload", *keys]):
        try:
            frame[column] = pd.to_numeric(frame[column].str.strip())
        except ValueError as error:
            raise InputError(f"{path}: {column}: {error}; write numbers as in 1234.5") from None
    return frame, list(map(str, keys))


def _as_in(
    frame: pd.DataFrame, keys: list[str], results: pd.DataFrame, shown: pd.DataFrame
) -> None:
    """Give its rows the labels that the same runs have in `shown`, or none if it lacks them."""
    labels = [shown["workload"], *(summary.labels_of(shown, [key]) for key in keys)]
    plain = [results["workload"], *([show(k, each) for each in results[k]] for k in keys)]
    names = {
        tuple(str(each).lower() for each in old): new
        for old, new in zip(zip(*plain, strict=True), zip(*labels, strict=True), strict=True)
    }
    columns = ["workload", *keys]
    rows = frame[columns].map(str.lower).itertuples(index=False, name=None)
    frame[columns] = [names.get(each, [None] * len(columns)) for each in rows]


def _lines(
    runs: pd.DataFrame, column: str, baseline: str
) -> dict[str, dict[str, tuple[pd.Series[float], pd.Series[float]]]]:
    """By workload and design. Designs on one machine share a baseline, which is drawn once."""
    panels: dict[str, dict[str, tuple[pd.Series[float], pd.Series[float]]]] = {}
    for (workload, design, machine), rows in runs.groupby(
        ["workload", "design", "machine"], sort=False
    ):
        work = rows["instructions"].diff().fillna(rows["instructions"])
        middles = (rows["instructions"] - work / 2) / 1e6
        plain = ", ".join(filter(None, (_UNPROTECTED, str(machine))))
        for label, name in ((plain, baseline), (str(design), column)):
            if name in rows and rows[name].notna().any():
                figures = rows[name] / work if name.endswith("_nj") else rows[name]
                panels.setdefault(str(workload), {}).setdefault(label, (middles, figures))
    return panels


def _plot(
    name: str,
    unit: str,
    subject: str,
    panels: Mapping[str, Mapping[str, tuple[pd.Series[float], pd.Series[float]]]],
    designs: list[str],
) -> Plot:
    across = min(len(panels), _ACROSS)
    is_share = unit.endswith("(%)") and name != "overhead"
    down = math.ceil(len(panels) / across)
    labels = list(dict.fromkeys(label for lines in panels.values() for label in lines))
    plain = [label for label in labels if label not in designs]

    def draw(figure: Figure) -> None:
        every, handles = list(figure.subplots(down, across, squeeze=False).flat), {}
        for axes, (workload, lines) in zip(every, panels.items(), strict=False):
            for label, (places, figures) in lines.items():
                style = line_style((designs if label in designs else plain).index(label))
                style |= {"marker": "", "linewidth": 0.8}
                style |= {} if label in designs else {"color": "black", "linewidth": 0.5}
                (handles[label],) = axes.plot(places, figures, **style)
            axes.update_datalim([(0, 0)])
            axes.autoscale_view()
            axes.set_xlim(left=0)
            if is_share:
                axes.set_ylim(-4, 104)
            axes.locator_params(nbins=4)
            labelling.title(axes, labelling.short(workload, 24))
        for axes in every[len(panels) :]:
            axes.remove()
        labelling.legend(every[0], {label: handles[label] for label in labels})
        labelling.share_legend(figure, every[: len(panels)])
        figure.supxlabel("Instructions (millions)", fontsize=8)
        figure.supylabel(unit, fontsize=8)
        # The layout leaves no room for a title that is wider than its panel.
        figure.set_layout_engine("constrained", rect=(0, 0, 0.98, 1))

    size = (COLUMN if across == 1 else PAGE, 0.9 + 1.1 * down)
    return Plot(f"timeline-{name}", f"{subject}, in each hundredth of a run.", draw, size)


def timeline_section(
    path: Path, results: pd.DataFrame | None = None, shown: pd.DataFrame | None = None
) -> Section:
    """With results, it has only their runs, and under the labels that `shown` gives them."""
    runs, keys = read_timeline(path)
    if results is not None and shown is not None:
        _as_in(runs, keys, results, shown)
        runs = runs.dropna(subset="workload")
    varied = [key for key in keys if key == summary.SCHEME or runs[key].nunique() > 1]
    of_machines = [key for key in varied if not key.startswith("guard.") and key != "far.scheme"]
    for column, chosen in (("design", varied), ("machine", of_machines)):
        runs[column] = [", ".join(each) for each in runs[chosen].to_numpy()]
    designs = list(dict.fromkeys(runs["design"]))
    if len(designs) > MAX_SERIES or runs["workload"].nunique() > _MAX_PANELS:
        limit = f"{_MAX_PANELS} workloads and {MAX_SERIES} designs"
        return Section(TITLE, [f"{path.name} is drawn for up to {limit}; choose with --where."])
    modes = {
        name.removeprefix(MODE).replace("_", "-"): name
        for name in runs.columns
        if name.startswith(MODE)
    }
    figures = _FIGURES | {
        mode: (f"{words.capitalize()} (%)", f"The share of {words}", column, "")
        for mode, column in modes.items()
        for words in [mode.replace("-", " ")]
    }
    return Section(
        TITLE,
        [
            _plot(name, unit, subject, panels, designs)
            for name, (unit, subject, *columns) in figures.items()
            if (panels := _lines(runs, *columns))
        ],
    )
