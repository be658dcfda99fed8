"""Run workloads over settings, and write the results and their report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.execution.campaigns import attacks_on_schemes
from cryptoguard.execution.experiment import make_experiment
from cryptoguard.execution.planning import Planner, checked, limits_from
from cryptoguard.execution.points import choose_executor, measure_points
from cryptoguard.execution.store import locked
from cryptoguard.reports.sweep_page import write_report
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.support.files import PathLike


def sweep(
    experiment: PathLike | None = None,
    *,
    out: PathLike,
    workloads: PathLike | Sequence[PathLike] = (),
    mibench: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
) -> pd.DataFrame:
    """Write results.csv and a report into `out`, and return the results.

    A setting with a list of values is an axis. With no workload, the ten kernels run.
    """
    named = (
        workloads
        if isinstance(workloads, Sequence) and not isinstance(workloads, str)
        else [workloads]
    )
    options = {"backend": backend, "max_instructions": max_instructions, "timeout": timeout}
    plan = make_experiment(experiment, named, mibench, settings or {}, options)
    found = plan.find_workloads()
    points = plan.points(len(found))
    limits = limits_from(plan.options.get("max_instructions"), plan.options.get("timeout"))
    executor = choose_executor(jobs, scheduler, plan.slurm)
    host = choose_backend(plan.options.get("backend"), gem5)
    found = checked(host, found, points)
    if plan.attacks:
        checked(host, [plan.attacks["workload"]], [])

    directory = Path(out).expanduser()
    with locked(directory):
        folder = Folder(directory)
        folder.require_free([RESULTS, PAGE, *([ATTACKS] if plan.attacks else [])])
        results = measure_points(Planner(host, limits), executor, found, points, directory)
        folder.write_rows(RESULTS, results)
        attacks = attacks_on_schemes(points, **plan.attacks) if plan.attacks else None
        folder.write_rows(ATTACKS, attacks)
        write_report(directory, results)
    return results
