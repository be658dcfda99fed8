"""Measure a sweep's points, doing only what its directory does not already hold."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.execution.local import Executor, Threads, measure_all
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.store import Store
from cryptoguard.programs.manifest import Workload
from cryptoguard.results.rows import failure_of, make_frame, make_row
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError

log = logging.getLogger("cryptoguard")


def measure_points(
    planner: Planner,
    executor: Executor,
    workloads: Sequence[Workload],
    points: Sequence[Point],
    directory: Path,
    label: str = "sweep",
    unequal_work: float | None = None,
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
            planner.backend,
            base.workload,
            point,
            results[base.key],
            results[guarded.key],
            unequal_work,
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
