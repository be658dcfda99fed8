"""Measure a sweep's points, doing only what its directory does not already hold."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.execution.local import Executor, measure_all
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.execution.refining import measure_pairs
from cryptoguard.execution.store import Store
from cryptoguard.execution.threads import Threads
from cryptoguard.execution.weighting import (
    Measured,
    Stretch,
    by_what_ran,
    interval_frame,
    stretches,
    weighted_row,
)
from cryptoguard.programs.workload import Workload
from cryptoguard.results.failures import failure_of
from cryptoguard.results.intervals import LAYOUT
from cryptoguard.results.measurement import Measurement
from cryptoguard.results.rows import make_frame, make_row
from cryptoguard.results.summary import axes_of
from cryptoguard.results.timeline import timeline_rows
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError

log = logging.getLogger("cryptoguard")


class Measures(NamedTuple):
    #: A row for each workload at each point.
    results: pd.DataFrame
    simpoints: pd.DataFrame | None
    timeline: pd.DataFrame | None


def _row(
    planner: Planner,
    store: Store,
    point: Point,
    pair: Sequence[Run],
    results: Mapping[str, Measurement],
    unequal_work: float | None,
) -> dict[str, Any]:
    base, guarded = pair
    measured = results[base.key], results[guarded.key]
    row = make_row(planner.backend, base.workload, point, *measured, unequal_work)
    if row["status"] == "output-differs":
        # Either may be the one at fault, as when a disk filled up under it.
        for run in pair:
            store.reject(run, row["status"], row["message"])
    if row["status"] != "ok":
        culprit = base if failure_of(base.workload, results[base.key]) else guarded
        row["message"] += f" (see {store.folder(culprit).relative_to(store.runs.parent)})"
    return row


def measure_points(
    planner: Planner,
    executor: Executor,
    workloads: Sequence[Workload],
    points: Sequence[Point],
    directory: Path,
    label: str = "sweep",
    unequal_work: float | None = None,
) -> Measures:
    """The caller holds the directory's lock."""
    store = Store(directory)

    def runs_of(workload: Workload, point: Point) -> list[tuple[Stretch, tuple[Run, Run]]]:
        return [(each, planner.pair(workload, each.point)) for each in stretches(workload, point)]

    cells = [
        (workload, point, runs_of(workload, point)) for workload in workloads for point in points
    ]
    subjects = chain([f"{len(cells)} points"], repeat("some intervals need more windows"))

    def measure(listed: Sequence[Run]) -> dict[str, Measurement]:
        runs = {run.key: run for run in listed}
        found = {key: saved for key, run in runs.items() if (saved := store.load(run))}
        missing = [run for key, run in runs.items() if key not in found]
        counts = len(missing), len(found)
        log.info("%s: %s; %d runs to do, %d already done", label, next(subjects), *counts)
        return found | measure_all(planner, missing, executor, store.save, label)

    pairs = (pair for *_, parts in cells for _, pair in parts)
    final, results = measure_pairs(planner, pairs, measure)

    rows, intervals, good = [], [], []
    for workload, point, planned in cells:
        parts = [(stretch, final[pair[1].key]) for stretch, pair in planned]
        own = [_row(planner, store, s.point, pair, results, unequal_work) for s, pair in parts]
        if not workload.simpoints:
            rows += own
            if own[0]["status"] == "ok":
                good.append((workload.name, point, [results[run.key] for run in parts[0][1]]))
            continue
        measured = [
            Measured(stretch, row, results[base.key], results[guarded.key])
            for (stretch, (base, guarded)), row in zip(parts, own, strict=True)
        ]
        measured = by_what_ran(measured, workload.simpoints.interval)
        rows.append(weighted_row(planner.backend, workload, point, measured))
        intervals += measured
    frame, over_time = make_frame(rows), []
    if planner.timeline:
        axes = [key for key in points[0].settings if len({each[key] for each in points}) > 1]
        axes = [key for key in (*axes_of(frame), LAYOUT) if key in axes]
        over_time = [
            row for name, point, pair in good for row in timeline_rows(name, point, axes, *pair)
        ]
    return Measures(
        frame,
        interval_frame(intervals) if intervals else None,
        pd.DataFrame(over_time) if over_time else None,
    )


def choose_executor(jobs: int | None, scheduler: str | None, slurm: Mapping[str, Any]) -> Executor:
    if not scheduler:
        return Threads(jobs)
    if jobs is not None:
        raise InputError("give either jobs or a scheduler, not both")
    from cryptoguard.execution.cluster import Cluster

    return Cluster(scheduler, slurm)
