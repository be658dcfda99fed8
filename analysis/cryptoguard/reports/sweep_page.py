"""The report of any sweep."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.reports.attack_table import attack_table
from cryptoguard.reports.budget import budget_section
from cryptoguard.reports.certainty import certainty_sections
from cryptoguard.reports.chosen import chosen_section
from cryptoguard.reports.core_table import core_sections
from cryptoguard.reports.costs import cost_sections
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.explanations import explanation_sections
from cryptoguard.reports.firmware import firmware_sections
from cryptoguard.reports.overhead import overhead_plot, overhead_table, series_left_out
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.performance import Comparison, ipc_sections
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.reports.timeline import timeline_section
from cryptoguard.reports.traffic import traffic_by_workload
from cryptoguard.results import selection, summary, timing
from cryptoguard.results.cautions import cautions
from cryptoguard.results.designs import Budget, designs, within_budget
from cryptoguard.results.files import ATTACKS, TIMELINE
from cryptoguard.results.folder import Folder
from cryptoguard.results.grid import Grid
from cryptoguard.results.intervals import LAYOUT, has_layouts
from cryptoguard.results.normalized import baseline_among, normalized
from cryptoguard.settings import show
from cryptoguard.support.errors import warn
from cryptoguard.support.native import core

TITLE = "What memory encryption costs"


@dataclass(frozen=True)
class Request:
    """What a user asks of a report. `cryptoguard.report` describes each."""

    x: str | None = None
    series: str | None = None
    y: str | None = None
    budget: Budget | None = None
    baseline: str | None = None
    where: selection.Pairs | None = None
    labels: selection.Pairs | None = None
    log: bool = False

    @property
    def is_plain(self) -> bool:
        chosen = (self.x, self.series, self.y, self.where, self.labels, self.log)
        return not any(chosen) and self.budget is None and self.baseline is None


class Report(NamedTuple):
    sections: list[Section]
    #: What a reader must know before any figure.
    notes: list[str]
    #: The table that answers the request.
    table: pd.DataFrame


def _warnings(results: pd.DataFrame) -> list[str]:
    known = core.schemes()
    found = [known[name]["warning"] for name in dict.fromkeys(results["scheme"]) if name in known]
    doubts = [*cautions(results), *series_left_out(results)]
    for each in doubts:
        warn(each)
    return [f"Warning: {warning}." for warning in (*found, *doubts) if warning]


def _failures(results: pd.DataFrame) -> list[Section]:
    failed = results[results["status"] != "ok"]
    if failed.empty:
        return []
    keys = ["workload", *summary.axes_of(results), *[LAYOUT] * has_layouts(results)]
    caption = f"{len(failed)} of {len(results)} rows failed, and are in no mean."
    # Firmware that fails only under a guard keeps its figures.
    kept = [each for each in ("overhead_pct", "protected_load_pct") if failed[each].notna().any()]
    table = Table("failures", caption, failed[[*keys, "status", *kept, "message"]])
    return [Section("Failed runs", [table])]


def _finished(section: Section, condition: str, log: bool) -> Section:
    """A table is copied without its page, so its own caption names the filter."""
    parts: list[Any] = [
        replace(part, caption=f"{part.caption} Only rows with {condition}.")
        if condition and not isinstance(part, str)
        else part
        for part in section.parts
    ]
    return Section(
        section.title, [replace(p, log=log) if isinstance(p, Plot) else p for p in parts]
    )


def _label_tables(names: dict[str, dict[Any, str]]) -> list[Table]:
    lines = [(new, key, show(key, old)) for key in names for old, new in names[key].items()]
    frame = pd.DataFrame(lines, columns=["label", "of", "in the results"])
    return [Table("labels", "What each label stands for.", frame)] * bool(lines)


def compose(
    results: pd.DataFrame,
    request: Request,
    directory: Path | None,
    origin: str = "",
    *,
    warns: bool = True,
) -> Report:
    """What the user has asked for comes first.

    The directory is that of the results, if they have one. `origin` says where they came from,
    if that is not where the page goes.
    """
    every = summary.once_each(summary.sources_apart(results)).reset_index(drop=True)
    kept, condition = selection.chosen_rows(every, {} if request.where is None else request.where)
    names = {} if request.labels is None else selection.new_names(every, request.labels)
    results = selection.labelled(every[kept], names)
    grid, overheads = Grid(results), overhead_table(results)

    sections, table = [], overheads.frame
    if request.x or request.series or request.y:
        sections.append(chosen_section(results, request.x, request.series, request.y))
    if request.baseline is not None:
        baseline = baseline_among(every, request.baseline)
        label = names.get(summary.SCHEME, {}).get(baseline, baseline)
        # Of every row, since the filter may leave the baseline out.
        comparison = Comparison(grid, normalized(every, baseline), label)
        across = request.x and selection.key_among(results, request.x)
        sections.insert(0, comparison.section(across))
        table = comparison.frame
    if request.budget is not None:
        costed = designs(results, request.budget)
        sections.append(budget_section(costed, request.budget))
        table = within_budget(costed)

    doubts = _warnings(results) if warns else []
    sections += [
        Section(
            "Overhead", [timing.statement(results), *doubts, overhead_plot(results), overheads]
        ),
        *firmware_sections(results),
        *certainty_sections(results),
        *ipc_sections(grid),
        *core_sections(results),
        *_failures(results),
        *explanation_sections(grid),
        *cost_sections(results, traffic_by_workload(grid)),
    ]
    sections = [_finished(each, condition, request.log) for each in sections]
    if directory and Folder(directory).holds(TIMELINE):
        section = timeline_section(directory / TIMELINE, every[kept], results)
        sections.append(_finished(section, condition, log=False))
    if directory and Folder(directory).holds(ATTACKS):
        whole = ["Filters and labels do not apply to the attacks."] * bool(condition or names)
        sections.append(Section("Attacks", [*whole, attack_table(directory / ATTACKS)]))
    sections.append(_finished(provenance(results, *_label_tables(names)), condition, request.log))

    notes = [f"This report was made from {origin}."] * bool(origin)
    if condition:
        notes.append(
            f"Filtered to {len(results):,} of {len(every):,} rows: those with {condition}."
        )
    return Report(sections, notes, table.copy())


def write_report(directory: Path, results: pd.DataFrame) -> None:
    write_page(directory, TITLE, compose(results, Request(), directory).sections)
