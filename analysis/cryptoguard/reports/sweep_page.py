"""The report of any sweep."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.reports.attack_table import attack_table
from cryptoguard.reports.costs import cost_sections
from cryptoguard.reports.overhead import overhead_plot, overhead_table
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.files import ATTACKS
from cryptoguard.support.native import core


def _warnings(results: pd.DataFrame) -> list[str]:
    known = core.schemes()
    found = [known[name]["warning"] for name in dict.fromkeys(results["scheme"]) if name in known]
    return [f"Note that {warning}." for warning in found if warning]


def write_report(directory: Path, results: pd.DataFrame) -> None:
    sections = [
        Section("Overhead", [*_warnings(results), overhead_plot(results), overhead_table(results)])
    ]
    failed = results[results["status"] != "ok"]
    if len(failed):
        columns = ["workload", *summary.axes_of(results), "status", "message"]
        caption = f"{len(failed)} of {len(results)} rows failed, and are in no mean."
        sections.append(Section("Failed runs", [Table("failures", caption, failed[columns])]))
    sections += cost_sections(results)
    if (directory / ATTACKS).is_file():
        sections.append(Section("Attacks", [attack_table(directory / ATTACKS)]))
    write_page(directory, "What memory encryption costs", [*sections, provenance(results)])
