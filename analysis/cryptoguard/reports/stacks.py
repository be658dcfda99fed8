"""A figure of each workload under each design that is split into parts, as bars and as a table."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cryptoguard.reports.drawing import charts, labelling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.panels import NAMED_BARS, Panels
from cryptoguard.reports.tables import MAX_LINES, Table
from cryptoguard.results.grid import Array, Grid
from cryptoguard.results.summary import ARITHMETIC, SCHEME


def _heights(grid: Grid, parts: pd.DataFrame) -> Array:
    """By part, design and workload, and then the mean. A bar is whole or absent."""
    heights = np.array([grid.means(parts[each]) for each in parts])
    heights[:, np.isnan(heights).any(axis=0)] = np.nan
    return np.dstack([heights, heights.mean(axis=2)])


def _table(grid: Grid, parts: pd.DataFrame, heights: Array, name: str, caption: str) -> list[Table]:
    lines = [
        [design, workload, *heights[:, place, at]]
        for place, design in enumerate(grid.names)
        for at, workload in enumerate([*grid.workloads, ARITHMETIC])
    ]
    frame = pd.DataFrame(lines, columns=[", ".join(grid.keys), "workload", *parts.columns])
    return [Table(name, caption, frame)] * (len(frame) <= MAX_LINES and not np.isnan(heights).all())


def by_workload(grid: Grid, figures: pd.DataFrame, name: str, caption: str) -> list[Table]:
    """A table alone. Each row of the results has a row of the figures, which may have gaps."""
    heights = np.array([grid.means(figures[each]) for each in figures])
    return _table(grid, figures, np.dstack([heights, heights.mean(axis=2)]), name, caption)


def stacks(
    grid: Grid, parts: pd.DataFrame, name: str, caption: str, unit: str, *, on_a_base: bool = False
) -> list[Table | Plot]:
    """The first part is the baseline's, if it is `on_a_base`. A part below zero shortens that."""
    heights = _heights(grid, parts)
    tables, panels = _table(grid, parts, heights, name, caption), Panels(grid)
    if np.isnan(heights).all() or not panels.fit:
        return [*tables]
    drawn = heights.clip(min=0) if on_a_base else heights
    if on_a_base:
        drawn[0] += heights.clip(max=0).sum(axis=0)
    kinds = {str(kind): at for at, kind in enumerate(parts) if np.nansum(abs(drawn[at]))}

    def paint(axes: Axes, places: Mapping[str, int | None]) -> None:
        def of_the_series(figures: Array) -> Array:
            gap = np.full(figures.shape[1], np.nan)
            return np.array([gap if place is None else figures[place] for place in places.values()])

        charts.grouped_stacks(
            axes,
            [*grid.workloads, "mean"],
            list(places),
            {kind: (at, of_the_series(drawn[at])) for kind, at in kinds.items()},
            named=panels.bars <= NAMED_BARS,
            pale_base=on_a_base,
        )
        if panels.inner != [SCHEME] and len(places) > 1:
            keys = f"Bars: {labelling.axis_names(panels.inner)}"
            axes.set_xlabel("\n".join(filter(None, [keys, axes.get_xlabel()])), fontsize=7)

    if on_a_base and (drawn[0] < 0.99 * heights[0]).any():
        caption += " A part that is below zero is taken off the first."
    return [panels.plot(name, caption + panels.gap_note(heights), paint, unit), *tables]
