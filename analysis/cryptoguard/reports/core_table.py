"""What each of several cores did."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import MAX_LINES, Table
from cryptoguard.results import summary
from cryptoguard.results.cores import cores_in
from cryptoguard.results.intervals import LAYOUT, has_layouts

_FIGURES = ("core", "instructions", "baseline cycles", "protected cycles", "overhead (%)")


def core_sections(results: pd.DataFrame) -> list[Section]:
    if "core0.instructions" not in results:
        return []
    good = summary.usable(results)
    keys = [*summary.axes_of(results), *[LAYOUT] * has_layouts(results)]
    lines = [
        (row["workload"], *labels.values(), core, work, before, after, 100 * (after / before - 1))
        for labels, rows in summary.groups(good, keys)
        for row in rows.astype(object).where(rows.notna(), None).to_dict("records")
        for core, (work, before, after) in enumerate(cores_in(row))
        if before
    ]
    if not lines:
        return []
    caption = "Each core's own region. A row's overhead is that of its longest core."
    if len(lines) > MAX_LINES:
        caption += f" These are the first {MAX_LINES:,} of {len(lines):,}; results.csv has all."
    frame = pd.DataFrame(lines[:MAX_LINES], columns=["workload", *keys, *_FIGURES])
    return [Section("The cores", [Table("cores", caption, frame)])]
