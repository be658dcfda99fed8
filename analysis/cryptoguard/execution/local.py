"""Run batches on this machine."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Protocol

from tqdm import tqdm

from cryptoguard.backends.base import Batch
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.results.measurement import Measurement
from cryptoguard.results.rows import failure_of
from cryptoguard.support.errors import InputError, RunError

#: Called, in the caller's thread, with a batch's index and its measurements.
Done = Callable[[int, list[Measurement]], None]


class Executor(Protocol):
    def run(self, batches: Sequence[Batch], done: Done) -> None: ...


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Threads:
    """Both back ends do their work outside Python, so threads are enough."""

    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}")

    def run(self, batches: Sequence[Batch], done: Done) -> None:
        cancel = threading.Event()
        pool = ThreadPoolExecutor(self.jobs or available_cores())
        try:
            indices = {pool.submit(batch.run, cancel): index for index, batch in enumerate(batches)}
            for future in as_completed(indices):
                done(indices.pop(future), future.result())
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)


def measure_all(
    planner: Planner,
    runs: Iterable[Run],
    executor: Executor,
    finished: Callable[[Run, Measurement], None] | None = None,
    label: str | None = None,
) -> dict[str, Measurement]:
    """Each run's measurement, by its key. With a label, a terminal shows a progress bar."""
    planned = planner.batches(runs)
    results: dict[str, Measurement] = {}
    if not planned:
        return results
    total = sum(len(part) for _, part in planned)
    with tqdm(
        total=total, desc=label, unit="run", leave=False, disable=None if label else True
    ) as bar:

        def done(index: int, measurements: list[Measurement]) -> None:
            for run, measurement in zip(planned[index][1], measurements, strict=True):
                if finished:
                    finished(run, measurement)
                results[run.key] = measurement
            bar.update(len(measurements))

        executor.run([batch for batch, _ in planned], done)
    return results


def measure_or_raise(planner: Planner, runs: Sequence[Run]) -> list[Measurement]:
    """The measurements in order, for a caller that has no row to report a failure in."""
    results = measure_all(planner, runs, Threads())
    for run in runs:
        if failure := failure_of(run.workload, results[run.key]):
            raise RunError(*failure)
    return [results[run.key] for run in runs]
