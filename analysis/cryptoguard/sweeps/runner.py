"""Run a sweep, doing only what its directory does not already hold."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.attacks import attacks_on_schemes
from cryptoguard.backends import choose_backend
from cryptoguard.errors import InputError
from cryptoguard.execution.local import Executor, Threads, measure_all
from cryptoguard.execution.planning import Planner, checked, limits_from
from cryptoguard.files import PathLike
from cryptoguard.programs.manifest import Workload
from cryptoguard.reports.sweep_report import write_report
from cryptoguard.results.files import ATTACKS, RESULTS, write_csv
from cryptoguard.results.rows import failure_of, make_frame, make_row
from cryptoguard.settings import Point
from cryptoguard.sweeps.experiment import make_experiment
from cryptoguard.sweeps.store import Store, locked

log = logging.getLogger("cryptoguard")


def measure_points(
    planner: Planner,
    executor: Executor,
    workloads: Sequence[Workload],
    points: Sequence[Point],
    directory: Path,
    label: str = "sweep",
) -> pd.DataFrame:
    """A row for each workload at each point. The caller holds the directory's lock."""
    store = Store(directory)
    pairs = [(point, *planner.pair(workload, point)) for workload in workloads for point in points]
    runs = {run.key: run for _, base, guarded in pairs for run in (base, guarded)}
    results = {key: saved for key, run in runs.items() if (saved := store.load(run))}
    log.info(
        "%s: %d points; %d runs to do, %d already done",
        label,
        len(pairs),
        len(runs) - len(results),
        len(results),
    )
    missing = [run for key, run in runs.items() if key not in results]
    results |= measure_all(planner, missing, executor, store.save, label)

    rows = []
    for point, base, guarded in pairs:
        row = make_row(
            planner.backend, base.workload, point, results[base.key], results[guarded.key]
        )
        if row["status"] == "output-differs":
            # Either may be the one at fault, as when a disk filled up under it.
            for run in (base, guarded):
                store.reject(run, row["status"], row["message"])
        if row["status"] != "ok":
            culprit = base if failure_of(base.workload, results[base.key]) else guarded
            row["message"] += f" (see {store.folder(culprit).relative_to(directory)})"
        rows.append(row)
    return make_frame(rows)


def choose_executor(jobs: int | None, scheduler: str | None, slurm: Mapping[str, Any]) -> Executor:
    if not scheduler:
        return Threads(jobs)
    if jobs is not None:
        raise InputError("give either jobs or a scheduler, not both")
    from cryptoguard.execution.cluster import Cluster

    return Cluster(scheduler, slurm)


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
        results = measure_points(Planner(host, limits), executor, found, points, directory)
        (directory / ATTACKS).unlink(missing_ok=True)
        write_csv(results, directory / RESULTS)
        if plan.attacks:
            write_csv(attacks_on_schemes(points, **plan.attacks), directory / ATTACKS)
        write_report(directory, results)
    return results
