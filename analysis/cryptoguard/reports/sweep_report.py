"""The report of any sweep."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.errors import InputError
from cryptoguard.files import PathLike
from cryptoguard.native import core
from cryptoguard.reports.attack_table import attack_table
from cryptoguard.reports.costs import cost_sections
from cryptoguard.reports.overhead import overhead_plot, overhead_table
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.reproduction.report import is_reproduction, write_reproduction_report
from cryptoguard.results import summary
from cryptoguard.results.files import ATTACKS, RESULTS, load_results
from cryptoguard.sweeps.store import locked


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


def report(directory: PathLike) -> pd.DataFrame:
    """Write the report again from a directory's results, and return its overhead table."""
    path = Path(directory).expanduser()
    path = path.parent if path.name == RESULTS else path
    if not (path / RESULTS).is_file():
        raise InputError(f"{path} holds no {RESULTS}; give the --out directory of a sweep")
    with locked(path):
        results = load_results(path)
        if is_reproduction(path):
            write_reproduction_report(path)
        else:
            write_report(path, results)
    return summary.overhead_table(results)
