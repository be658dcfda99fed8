"""Where the cycles and the bytes go, for each variant of a sweep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cryptoguard.reports import metadata
from cryptoguard.reports.breakdown import means, stacked
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.reports.traffic import bytes_per_instruction
from cryptoguard.results import summary
from cryptoguard.results.cause_names import cause_names
from cryptoguard.results.columns import CAUSES, TRAFFIC
from cryptoguard.settings import ranges

#: Rows of results under each label.
Variants = Sequence[tuple[str, pd.DataFrame]]


def variants_of(results: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """One for each combination of the axes; or, with no axis, for each workload."""
    good = summary.usable(results)
    if axes := summary.axes_of(results):
        return [(", ".join(labels.values()), rows) for labels, rows in summary.groups(good, axes)]
    return [(str(name), rows) for name, rows in good.groupby("workload", sort=False)]


def _causes(
    rows: pd.DataFrame, labels: pd.Series[str], heading: str, name: str
) -> list[Table | Plot]:
    names = cause_names(set(rows["scheme"]))
    shares = pd.DataFrame(
        {label: 100 * rows[c] / rows["baseline_cycles"] for c, label in names.items()}
    )
    shares = shares.assign(sum=shares.sum(axis=1), measured=rows["overhead_pct"])
    caption = "Added cycles by cause, in percent of the baseline: the mean over the workloads."
    table = Table(name, caption, means(shares, rows, labels, heading))
    return stacked(table, list(names.values()), "Added cycles (% of baseline)")


def causes(variants: Variants, heading: str, name: str = "causes") -> list[Table | Plot]:
    rows = pd.concat([each for _, each in variants], ignore_index=True)
    labels = pd.Series([label for label, each in variants for _ in range(len(each))])
    return _causes(rows, labels, heading, name)


def _traffic(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> list[Table | Plot]:
    rates = 1000 * bytes_per_instruction(rows)
    caption = (
        "Memory traffic by kind, in bytes per 1,000 instructions: the mean over the workloads."
    )
    table = Table("traffic", caption, means(rates, rows, labels, heading))
    return stacked(table, list(rates.columns), "Bytes per 1,000 instructions")


def _protected_bytes(row: Any) -> float:
    spans = ranges.protected_spans(row)
    return float(sum(end - start for start, end in spans) if spans else row["memory.size"])


def _storage(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> Table:
    sizes = {
        "protected (MiB)": rows.apply(_protected_bytes, axis=1) / 2**20,
        "on chip (KiB)": rows["onchip_bytes"] / 2**10,
        "off chip (MiB)": rows["offchip_bytes"] / 2**20,
        "metadata-cache hits (%)": rows["metadata_hit_pct"],
    }
    caption = "What each variant stores beside the data, and how often its metadata cache hits."
    return Table("storage", caption, means(pd.DataFrame(sizes), rows, labels, heading))


def cost_sections(
    results: pd.DataFrame, more_traffic: Sequence[Table | Plot] = ()
) -> list[Section]:
    rows, axes = summary.usable(results), summary.axes_of(results)
    if rows.empty:
        return []
    labels, heading = summary.labels_of(rows, axes), ", ".join(axes) or "workload"

    def having(columns: Sequence[str]) -> tuple[pd.DataFrame, pd.Series[str]]:
        """The variants all of whose rows have these figures."""
        whole = ~labels.isin(labels[rows[list(columns)].isna().any(axis=1)])
        return rows[whole], labels[whole]

    sections = []
    if len((known := having(list(CAUSES)))[0]):
        sections.append(Section("Where the added cycles go", _causes(*known, heading, "causes")))
    known = having(["instructions", *TRAFFIC])
    if traffic := [*(_traffic(*known, heading) if len(known[0]) else ()), *more_traffic]:
        sections.append(Section("Traffic", traffic))
    if parts := metadata.parts(rows, labels, heading):
        sections.append(Section("Counters, trees and speculation", parts))
    return [*sections, Section("Storage", [_storage(rows, labels, heading)])]
