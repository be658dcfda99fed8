"""Write a directory's report again."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.execution.store import locked
from cryptoguard.reports.sweep_page import write_report
from cryptoguard.results import summary
from cryptoguard.results.files import RESULTS, load_results
from cryptoguard.studies.zhang2021.report import is_reproduction, write_reproduction_report
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike


def report(directory: PathLike) -> pd.DataFrame:
    """Write the report again from a directory's results, and return its overhead table."""
    path = Path(directory).expanduser()
    path = path.parent if path.name == RESULTS else path
    if not (path / RESULTS).is_file():
        raise InputError(f"{path} holds no {RESULTS}; give the --out directory of a sweep")
    with locked(path):
        results = summary.once_each(load_results(path))
        if is_reproduction(path):
            write_reproduction_report(path)
        else:
            write_report(path, results)
    return summary.overhead_table(results)
