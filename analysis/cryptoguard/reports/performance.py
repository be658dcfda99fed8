"""How fast each design runs: against a baseline scheme, and in instructions per cycle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling, scaling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.reports.page import Section
from cryptoguard.reports.panels import Panels
from cryptoguard.reports.tables import MAX_LINES, Table
from cryptoguard.results import summary
from cryptoguard.results.grid import Grid, with_geometric_mean
from cryptoguard.results.intervals import GAP, Estimate, source_of_intervals
from cryptoguard.results.normalized import UNPROTECTED, Normalized
from cryptoguard.results.summary import GEOMETRIC_MEAN, SCHEME
from cryptoguard.support.errors import warn

_MAX_NAMED = 5


def _rule(axes: Axes) -> None:
    axes.axhline(1, color="black", lw=0.6, ls=(0, (4, 2)), zorder=0.9)


class Comparison:
    """The designs of a grid against a baseline, which need not be one of them."""

    def __init__(self, grid: Grid, found: Normalized, label: str) -> None:
        self._grid, self._baseline = grid, found.baseline
        self._against = "the unprotected run" if found.baseline == UNPROTECTED else label
        self._unit = "Normalised performance"
        if found.baseline != UNPROTECTED:
            self._unit = f"Performance ({labelling.short(label, 24)} = 1)"
        self._differences = grid.firsts(found.differences[grid.results.index])
        samples = grid.samples(found.ratios[grid.results.index])
        own = grid.samples(found.margins[grid.results.index])
        self._means, self._margins = with_geometric_mean(samples, own)
        self._source = source_of_intervals(grid.results)
        self._what = f"Performance normalised to {self._against}"
        self._what += " at the same settings" * (len(grid.keys) > 1) + "; higher is better."
        self._bars = f" Error bars are 95% confidence intervals {self._source}." * bool(
            self._source
        )

    def _points(self, design: int | None) -> list[Estimate]:
        if design is None:
            return [GAP] * self._means.shape[1]
        return list(map(Estimate, self._means[design], self._margins[design]))

    def _frame(self, figures: Any) -> pd.DataFrame:
        frame = pd.DataFrame(figures.T, columns=self._grid.names)
        frame.insert(0, "workload", [*self._grid.workloads, GEOMETRIC_MEAN], allow_duplicates=True)
        return frame

    @property
    def frame(self) -> pd.DataFrame:
        return self._frame(self._means)

    def _overall(self, across: str, name: str) -> Plot:
        """The geometric means, against one setting."""
        grid = self._grid
        shown = summary.names_of(grid.results, across)
        every = {
            label: [self._points(places.get(tick))[-1] for tick in shown.values()]
            for label, places in grid.split([across]).items()
        }
        series = dict(list(every.items())[:MAX_SERIES])
        others = [key for key in grid.keys if key != across]
        caption = f"{self._what} Each is the geometric mean over the workloads.{self._bars}"
        if len(series) < len(every):
            caption += f" Only the first {MAX_SERIES} of {len(every)} series are drawn."

        def draw(figure: Figure) -> None:
            axes = figure.subplots()
            charts.against(axes, across, shown, series, others)
            _rule(axes)
            heights = [point.mean for each in series.values() for point in each]
            scaling.scale(axes, heights, self._unit, from_zero=not charts.is_ordered(list(shown)))

        return Plot(name, caption, draw, charts.series_inches(len(series)))

    def _by_workload(self) -> Plot:
        panels = Panels(self._grid)
        if not panels.fit:
            return self._overall(SCHEME, "normalized")

        def paint(axes: Axes, places: Mapping[str, int | None]) -> None:
            series = {name: self._points(place) for name, place in places.items()}
            handles = charts.bars(axes, series, closing_mean=True)
            labelling.legend(axes, handles, labelling.legend_title(panels.inner))
            labelling.categories(axes, [*self._grid.workloads, "geomean"], closing_mean=True)
            _rule(axes)

        gaps = panels.gap_note(self._means)
        return panels.plot(
            "normalized", self._what + self._bars + gaps, paint, self._unit, list(self._means.flat)
        )

    def _gaps(self) -> list[str]:
        def listed(names: list[str]) -> str:
            more = len(names) - _MAX_NAMED
            return "; ".join(names[:_MAX_NAMED]) + f"; and {more} more" * (more > 0)

        alone, lacking = [], []
        for name, differences, means in zip(
            self._grid.names, self._differences, self._means, strict=True
        ):
            if differences is None:
                alone.append(name)
            elif np.isnan(means[-1]):
                lacking.append(name)
        doubts = [
            f"these designs are compared with nothing, since {self._baseline} has no row, or "
            f"several, at their other settings: {listed(alone)}"
        ] * bool(alone) + [
            "these designs have no geometric mean, since a run of theirs or of the baseline failed "
            f"or is missing: {listed(lacking)}"
        ] * bool(lacking)
        for each in doubts:
            warn(each)
        return [f"Warning: {each}." for each in doubts]

    def section(self, across: str | None) -> Section:
        """`across` is the setting of the sensitivity figure, if it is one that varies."""
        grid = self._grid
        named = f" Designs are named by {', '.join(grid.keys)}." * (len(grid.keys) > 1)
        parts: list[str | Table | Plot] = [*self._gaps(), self._by_workload()]
        if not Panels(grid).fit:
            parts.append("There are too many bars to draw each workload; --where chooses fewer.")
        if swept := grid.keys[1:]:
            parts.append(self._overall(across if across in swept else swept[0], "sensitivity"))
        parts.append(Table("normalized", self._what + named, self.frame, decimals=3))
        if self._source:
            caption = f"The margin of each figure's 95% confidence interval, {self._source}."
            parts.append(
                Table("normalized-margins", caption, self._frame(self._margins), decimals=3)
            )
        if unlike := [each for each in zip(grid.names, self._differences, strict=True) if each[1]]:
            caption = f"The settings that follow a scheme, and so differ from {self._against}'s."
            frame = pd.DataFrame(unlike, columns=["design", "settings"])
            parts.append(Table("normalized-settings", caption, frame))
        return Section("Normalised performance", parts)


def ipc_sections(grid: Grid) -> list[Section]:
    """A line for each workload at each point, and a column for each scheme."""
    columns = ("llc_mpki", "baseline_ipc", "protected_ipc")
    mpki, before, after = (grid.means(grid.results[column]) for column in columns)
    points = grid.split([SCHEME])
    if np.isnan(before).all() or len(points) * len(grid.workloads) > MAX_LINES:
        return []
    schemes = list(dict.fromkeys(design[0] for design in grid.designs))
    lines = []
    for places in points.values():
        designs = list(places.values())
        # The unprotected run is that of every scheme at a point, so any that has it will do.
        shared = [np.fmax.reduce(each[designs]) for each in (mpki, before)]
        for at, workload in enumerate(grid.workloads):
            ipcs = [after[places[each], at] if each in places else np.nan for each in schemes]
            labels = grid.designs[designs[0]][1:]
            lines.append([*labels, workload, *(each[at] for each in shared), *ipcs])
    headings = [*grid.keys[1:], "workload", "MPKI", "unprotected IPC"]
    frame = pd.DataFrame(lines, columns=[*headings, *(f"{each} IPC" for each in schemes)])
    caption = (
        "Instructions per cycle (IPC), summed over the cores, and the unprotected run's misses of "
        "the last cache in 1,000 instructions (MPKI)."
    ) + " Each is the mean over the layouts." * (grid.layouts > 1)
    return [Section("IPC and MPKI", [Table("ipc", caption, frame, decimals=3)])]
