"""Where the cycles and the bytes go, for each variant of a sweep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports import drawing
from cryptoguard.reports.drawing import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.rows import CAUSE_NAMES, TRAFFIC

_TRAFFIC_NAMES = dict(
    zip(TRAFFIC, ("data", "tags", "counters", "tree nodes", "re-encryption"), strict=True)
)
_MAX_BARS = 30

#: Rows of results under each label.
Variants = Sequence[tuple[str, pd.DataFrame]]


def variants_of(results: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """One for each combination of the axes; or, with no axis, for each workload."""
    good = summary.usable(results)
    if axes := summary.axes_of(results):
        return [(", ".join(labels.values()), rows) for labels, rows in summary.groups(good, axes)]
    return [(str(name), rows) for name, rows in good.groupby("workload", sort=False)]


def _frame(
    variants: Variants, heading: str, row: Callable[[pd.DataFrame], dict[str, Any]]
) -> pd.DataFrame:
    return pd.DataFrame(
        [{heading: label, "workloads": len(rows), **row(rows)} for label, rows in variants]
    )


def _stacked(table: Table, parts: Sequence[str], unit: str) -> list[Table | Plot]:
    frame = table.frame

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        drawing.stacked_bars(axes, list(frame.iloc[:, 0]), {part: frame[part] for part in parts})
        axes.set(xlabel=drawing.axis_name(frame.columns[0]), ylabel=unit)

    return [Plot(table.name, table.caption, draw), table] if len(frame) <= _MAX_BARS else [table]


def causes(variants: Variants, heading: str, name: str = "causes") -> list[Table | Plot]:
    def row(rows: pd.DataFrame) -> dict[str, Any]:
        shares = {
            label: float((100 * rows[column] / rows["baseline_cycles"]).mean())
            for column, label in CAUSE_NAMES.items()
        }
        return {**shares, "sum": sum(shares.values()), "measured": rows["overhead_pct"].mean()}

    caption = "Added cycles by cause, in percent of the baseline: the mean over the workloads."
    table = Table(name, caption, _frame(variants, heading, row))
    return _stacked(table, list(CAUSE_NAMES.values()), "Added cycles (% of baseline)")


def _traffic(variants: Variants, heading: str) -> list[Table | Plot]:
    def row(rows: pd.DataFrame) -> dict[str, Any]:
        return {
            label: float((1000 * rows[column] / rows["instructions"]).mean())
            for column, label in _TRAFFIC_NAMES.items()
        }

    caption = (
        "Memory traffic by kind, in bytes per 1,000 instructions: the mean over the workloads."
    )
    table = Table("traffic", caption, _frame(variants, heading, row))
    return _stacked(table, list(_TRAFFIC_NAMES.values()), "Traffic (bytes per 1,000 instructions)")


def _storage(variants: Variants, heading: str) -> Table:
    def row(rows: pd.DataFrame) -> dict[str, Any]:
        first = rows.iloc[0]
        return {
            "protected (MiB)": first["memory.size"] / 2**20
            if first["guard.ranges"] == "all"
            else None,
            "on chip (KiB)": first["onchip_bytes"] / 2**10,
            "off chip (MiB)": first["offchip_bytes"] / 2**20,
            "metadata-cache hits (%)": rows["metadata_hit_pct"].mean(),
        }

    caption = "What each variant stores beside the data, and how often its metadata cache hits."
    return Table("storage", caption, _frame(variants, heading, row))


def cost_sections(results: pd.DataFrame) -> list[Section]:
    variants = variants_of(results)
    if not variants:
        return []
    heading = ", ".join(summary.axes_of(results)) or "workload"
    sections = []
    if known := [
        (label, rows) for label, rows in variants if rows["added_engine_cycles"].notna().all()
    ]:
        sections.append(Section("Where the added cycles go", causes(known, heading)))
    return [
        *sections,
        Section("Traffic", _traffic(variants, heading)),
        Section("Storage", [_storage(variants, heading)]),
    ]
