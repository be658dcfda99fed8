"""Each workload's traffic to memory, by its kind."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cryptoguard.reports.drawing import charts
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.panels import NAMED_BARS, Panels
from cryptoguard.reports.tables import MAX_LINES, Table
from cryptoguard.results.columns import PARITY, TRAFFIC, own_traffic_among
from cryptoguard.results.grid import Grid
from cryptoguard.results.summary import ARITHMETIC

_NAMES = dict(
    zip(TRAFFIC, ("data", "tags", "counters", "tree nodes", "re-encryption"), strict=True)
)


def bytes_by_kind(rows: pd.DataFrame) -> pd.DataFrame:
    """The usual kinds, and those of any others that these rows have."""
    kinds = {label: rows[column] for column, label in _NAMES.items()}
    for column, label in {PARITY: "parity", **own_traffic_among(rows.columns)}.items():
        if rows[column].fillna(0).any():
            kinds[label + " (own)" * (label in kinds)] = rows[column].fillna(0)
    return pd.DataFrame(kinds).astype(float)


def bytes_per_instruction(rows: pd.DataFrame) -> pd.DataFrame:
    """A core that has counted enough runs on, and its traffic is among the others'."""
    work = rows["shared_instructions"].fillna(rows["instructions"]).astype(float)
    return bytes_by_kind(rows).div(work, axis=0)


def _parts(
    grid: Grid, rates: pd.DataFrame, name: str, caption: str, unit: str
) -> list[Table | Plot]:
    # By kind, design and workload. A bar is whole or absent.
    heights = np.array([grid.means(rates[kind]) for kind in rates])
    heights[:, np.isnan(heights).any(axis=0)] = np.nan
    if np.isnan(heights).all():
        return []
    heights = np.dstack([heights, heights.mean(axis=2)])
    lines = [
        [design, workload, *heights[:, place, at]]
        for place, design in enumerate(grid.names)
        for at, workload in enumerate([*grid.workloads, ARITHMETIC])
    ]
    frame = pd.DataFrame(lines, columns=[", ".join(grid.keys), "workload", *rates.columns])
    tables = [Table(name, caption, frame)] * (len(frame) <= MAX_LINES)
    panels = Panels(grid)
    if not panels.fit:
        return [*tables]
    kinds = {str(kind): at for at, kind in enumerate(rates) if np.nansum(heights[at])}

    def paint(axes: Axes, places: Mapping[str, int | None]) -> None:
        gap = np.full(heights.shape[2], np.nan)
        stacks = {
            kind: (at, np.array([gap if p is None else heights[at, p] for p in places.values()]))
            for kind, at in kinds.items()
        }
        groups = [*grid.workloads, "mean"]
        charts.grouped_stacks(axes, groups, list(places), stacks, named=panels.bars <= NAMED_BARS)

    gaps = panels.gap_note(heights)
    return [panels.plot(name, caption + gaps, paint, unit), *tables]


def traffic_by_workload(grid: Grid) -> list[Table | Plot]:
    rows = grid.results
    kinds = bytes_by_kind(rows)
    volume = "Memory traffic by kind, in bytes per instruction."
    ratio = "Memory traffic by kind for each access to data, whose own bytes count as 1."
    if (rows["guard.group"] != rows["line"]).any():
        ratio += " The transfer of a whole group of lines is one access."
    per_instruction = bytes_per_instruction(rows)
    per_access = kinds.div(kinds["data"], axis=0)
    return [
        *_parts(grid, per_instruction, "traffic-by-workload", volume, "Bytes per instruction"),
        *_parts(grid, per_access, "traffic-per-access", ratio, "Traffic per data access"),
    ]
