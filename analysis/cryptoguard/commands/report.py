"""Write a directory's report again."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.execution.store import locked
from cryptoguard.reports.budget import budget_section
from cryptoguard.reports.chosen import chosen_section
from cryptoguard.reports.sweep_page import write_report
from cryptoguard.results import summary
from cryptoguard.results.designs import designs, within_budget
from cryptoguard.results.files import RESULTS, load_results
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.studies.zhang2021.report import is_reproduction, write_reproduction_report
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike, about

_BESIDE_A_STUDY = "as-a-sweep"


def report(
    directory: PathLike,
    *,
    x: str | None = None,
    series: str | None = None,
    y: str | None = None,
    budget: float | str | None = None,
) -> pd.DataFrame:
    """Write the report again from a directory's results, and return its overhead table.

    `x`, `series` and `y` add a figure. With a `budget` in percent, the report gains the Pareto
    fronts, and the designs that meet the budget are returned.
    """
    with about("budget"):
        limit = None if budget is None else values.percent(budget)
    path = Path(directory).expanduser()
    path = path.parent if path.name == RESULTS else path
    if not (path / RESULTS).is_file():
        raise InputError(f"{path} holds no {RESULTS}; give the --out directory of a sweep")
    with locked(path):
        results = summary.once_each(load_results(path))
        asked = [chosen_section(results, x, series, y)] if x or series or y else []
        table = summary.overhead_table(results)
        if limit is not None:
            every = designs(results, limit)
            asked.append(budget_section(every, limit))
            table = within_budget(every)
        home = path
        if not is_reproduction(path):
            # Only the study itself can make its page again, so that stays.
            home = path / _BESIDE_A_STUDY if Folder(path).holds_a_study() else path
            write_report(home, results, asked)
        elif asked:
            raise InputError(f"{path} holds a reproduction, whose figures are fixed; give a sweep")
        else:
            write_reproduction_report(path)
    table.attrs["page"] = home / PAGE
    return table
