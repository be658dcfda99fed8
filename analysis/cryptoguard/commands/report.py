"""Write a directory's report again, or make one of a frame."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from cryptoguard.execution.store import locked
from cryptoguard.reports.drawing.notebook import Figures
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import write_page
from cryptoguard.reports.sweep_page import TITLE, Request, compose
from cryptoguard.reports.timeline import read_timeline, timeline_section
from cryptoguard.results.designs import budget_from
from cryptoguard.results.files import RESULTS, load_results
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.results.selection import Pairs, checked_frame
from cryptoguard.studies.zhang2021.report import is_reproduction, write_reproduction_report
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import PathLike

_BESIDE_A_STUDY = "as-a-sweep"


def _sweeps_directory(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a report is of a directory or a frame, not of a {type(given).__name__}")
    path = Path(given).expanduser()
    path = path.parent if path.name == RESULTS else path
    if not (path / RESULTS).is_file():
        raise InputError(f"{path} holds no {RESULTS}; give the --out directory of a sweep")
    return path


def _of_a_timeline(file: Path, request: Request, out: PathLike | None) -> pd.DataFrame:
    if not request.is_plain:
        raise InputError(f"{file} is one run's timeline, whose report takes no option but --out")
    section = timeline_section(file)
    home = Path(out).expanduser() if out else file.with_name(f"{file.stem}-report")
    if (home / RESULTS).exists():
        raise InputError(f"{home} holds a sweep's report; name another folder with --out")
    with locked(home):
        write_page(home, TITLE, [section])
    table = read_timeline(file)[0]
    plots = (part for part in section.parts if isinstance(part, Plot))
    table.attrs = {"page": home / PAGE, "figures": Figures(plots)}
    return table


def report(
    directory: PathLike | pd.DataFrame,
    *,
    x: str | None = None,
    series: str | None = None,
    y: str | None = None,
    budget: float | str | None = None,
    worst_region: bool = False,
    baseline: str | None = None,
    where: Pairs | None = None,
    labels: Pairs | None = None,
    log: bool = False,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Make the tables, the figures and the page of some results. The results never change.

    Args:
        directory: A sweep's folder, or a frame with any of the rows that `sweep`, `run` or
            `load_results` returned. Or the timeline of one `run`, whose rows are then returned.
        x: A setting or `"workload"`, to go across the figure `chosen`. With a baseline, a setting
            also goes across the figure `sensitivity`.
        series: Another, with a series in `chosen` for each of its values.
        y: The column of results that goes up `chosen`; by default, `overhead_pct`.
        budget: An overhead in percent, or a time such as `"1ms"` that each of firmware's marked
            regions must keep to. The report gains the designs within it, and the Pareto fronts.
        worst_region: Whether a budget in percent is for firmware's longest marked region.
        baseline: The scheme to which performance is normalised, or `"none"` for the unprotected
            run.
        where: The rows to keep, as in `{"dcache.size": "8KiB", "workload": ["fft", "aes"]}` or
            `["dcache.size=8KiB"]`. The baseline's rows need not be among them.
        labels: Other names for workloads, schemes and swept values, as in `{"tree": "BMT"}` or
            `["tree=BMT"]`.
        log: Whether to use logarithmic axes. Stacked bars stay linear.
        out: The folder to write into. By default that is the sweep's own, and for a frame nothing
            is written.

    Returns:
        The overhead table; or with a baseline, the normalised performance; or with a budget, the
        designs that meet it. Its `attrs["figures"]` maps names such as `"normalized"` to
        matplotlib figures, and `attrs["page"]` is the page's path, or None if none was written.
    """
    with about("budget"):
        limit = None if budget is None else budget_from(budget, worst_region)
    if worst_region and not limit:
        raise InputError("the worst region is held to a budget, so give one")
    request = Request(x, series, y, limit, baseline, where, labels, bool(log))
    if isinstance(directory, str | os.PathLike):
        path = Path(directory).expanduser()
        if path.is_file() and path.name != RESULTS:
            return _of_a_timeline(path, request, out)
    source = None if isinstance(directory, pd.DataFrame) else _sweeps_directory(directory)
    home = source if out is None else Path(out).expanduser()
    in_place = bool(source and home and source.resolve() == home.resolve())
    with ExitStack() as stack:
        if source and in_place:
            stack.enter_context(locked(source))
        is_fixed = bool(home and (home / RESULTS).is_file() and is_reproduction(home))
        if is_fixed and not (in_place and request.is_plain):
            raise InputError(
                f"{home} holds a reproduction, whose figures are fixed; give a sweep, or name "
                "another folder with --out"
            )
        if isinstance(directory, pd.DataFrame):
            results = checked_frame(directory)
        else:
            results = load_results(_sweeps_directory(directory))
        # A page must not pass for that of a results.csv beside it.
        origin = "" if in_place else f"the rows of {source / RESULTS}" if source else "a frame"
        sections, notes, table = compose(results, request, source, origin, warns=not is_fixed)
        if home and not in_place:
            stack.enter_context(locked(home))
        if home and is_fixed:
            write_reproduction_report(home)
        elif home:
            # Only the study itself can make its page again, so that stays.
            home = home / _BESIDE_A_STUDY if Folder(home).holds_a_study() else home
            write_page(home, TITLE, sections, notes=notes)
    plots = (part for section in sections for part in section.parts if isinstance(part, Plot))
    table.attrs = {"page": home and home / PAGE, "figures": Figures(plots)}
    return table
