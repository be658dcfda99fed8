"""Measure runs with an executor, and show the progress."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from cryptoguard.backends.base import ALONE, DEFERRED, Batch
from cryptoguard.execution import progress
from cryptoguard.execution.backlog import Backlog
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.execution.threads import Done, Threads
from cryptoguard.programs.markers import is_limited
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import Measurement
from cryptoguard.support.errors import RunError

_ENDLESS = "still running; if this firmware loops for ever, say for how long: --set measure=1s"

log = logging.getLogger("cryptoguard")


class Executor(Protocol):
    def run(self, batches: Sequence[Batch], done: Done) -> None: ...


@contextmanager
def _hinting(planner: Planner, runs: Sequence[Run]) -> Iterator[None]:
    """Most firmware never ends, and a run of it would be silent for ever."""
    platforms = (run.machine.platform for run in runs)
    hint = threading.Timer(progress.LOG_SECONDS, log.info, [_ENDLESS])
    has_limit = planner.limits.max_instructions or planner.limits.timeout
    if not has_limit and any("chip" in each and not is_limited(each) for each in platforms):
        hint.start()
    try:
        yield
    finally:
        hint.cancel()


def measure_all(
    planner: Planner,
    runs: Iterable[Run],
    executor: Executor,
    finished: Callable[[Run, Measurement], None] | None = None,
    label: str = "run",
) -> dict[str, Measurement]:
    """Each run's measurement, by its key."""
    runs = list(runs)
    backlog = Backlog(planner, runs, executor.workers if isinstance(executor, Threads) else 1)
    results: dict[str, Measurement] = {}
    if not backlog.total:
        return results
    with progress.shown(label, backlog.total) as so_far:

        def done(index: int, measurements: list[Measurement]) -> list[Batch]:
            for run, measurement in zip(backlog.parts[index], measurements, strict=True):
                if measurement.status not in (ALONE, DEFERRED):
                    if finished:
                        finished(run, measurement)
                    results[run.key] = measurement
                    so_far.count()
            return backlog.after(index, measurements)

        with _hinting(planner, runs):
            executor.run(backlog.first, done)
    return results


def measure_or_raise(
    planner: Planner,
    runs: Sequence[Run],
    executor: Executor | None = None,
    label: str = "run",
) -> list[Measurement]:
    """The measurements in order, for a caller that has no row to report a failure in."""
    results = measure_all(planner, runs, executor or Threads(), label=label)
    for run in runs:
        if failure := failure_of(run.workload, results[run.key]):
            raise RunError(*failure)
    return [results[run.key] for run in runs]
