"""Run batches on this machine."""

from __future__ import annotations

import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Protocol

from cryptoguard.backends.base import ALONE, DEFERRED, Batch
from cryptoguard.execution.backlog import Backlog
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.programs.markers import is_limited
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import Measurement
from cryptoguard.support.errors import InputError, RunError

#: Called, in the caller's thread, with a batch's index and its measurements. It may return more
#: batches, whose indices follow on.
Done = Callable[[int, list[Measurement]], Sequence[Batch] | None]
#: With no terminal for a bar, a line of progress comes at most so often.
PROGRESS_SECONDS = 10
_ENDLESS = "still running; if this firmware loops for ever, say for how long: --set measure=1s"

log = logging.getLogger("cryptoguard")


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

    @property
    def workers(self) -> int:
        return self.jobs or available_cores()

    def run(self, batches: Sequence[Batch], done: Done) -> None:
        cancel = threading.Event()
        pool = ThreadPoolExecutor(self.workers)
        indices: dict[Future[list[Measurement]], int] = {}
        ended: SimpleQueue[Future[list[Measurement]]] = SimpleQueue()
        numbers = itertools.count()

        def submit(more: Sequence[Batch]) -> None:
            for batch in more:
                future = pool.submit(batch.run, cancel)
                indices[future] = next(numbers)
                future.add_done_callback(ended.put)

        try:
            submit(batches)
            while indices:
                future = ended.get()
                submit(done(indices.pop(future), future.result()) or ())
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def _hinting(planner: Planner, runs: Sequence[Run]) -> Iterator[None]:
    """Most firmware never ends, and a run of it would be silent for ever."""
    platforms = (run.machine.platform for run in runs)
    hint = threading.Timer(PROGRESS_SECONDS, log.info, [_ENDLESS])
    has_limit = planner.limits.max_instructions or planner.limits.timeout
    if not has_limit and any("chip" in each and not is_limited(each) for each in platforms):
        hint.start()
    try:
        yield
    finally:
        hint.cancel()


@contextmanager
def _progress(label: str | None, total: int) -> Iterator[Callable[[], None]]:
    """What to call after each run. A terminal shows a bar, and a log gets a line now and then."""
    if not label:
        yield lambda: None
        return
    # Here, because a bar takes a fifth of a small run's time even when it is hidden.
    from tqdm import tqdm

    done, said = 0, time.monotonic()
    with tqdm(total=total, desc=label, unit="run", leave=False, disable=None) as bar:

        def count() -> None:
            nonlocal done, said
            done += 1
            bar.update()
            if bar.disable and time.monotonic() > said + PROGRESS_SECONDS:
                said = time.monotonic()
                log.info("%s: %d of %d runs are done", label, done, total)

        yield count


def measure_all(
    planner: Planner,
    runs: Iterable[Run],
    executor: Executor,
    finished: Callable[[Run, Measurement], None] | None = None,
    label: str | None = None,
) -> dict[str, Measurement]:
    """Each run's measurement, by its key. With a label, progress is shown."""
    runs = list(runs)
    backlog = Backlog(planner, runs, executor.workers if isinstance(executor, Threads) else 1)
    results: dict[str, Measurement] = {}
    if not backlog.total:
        return results
    with _progress(label, backlog.total) as count:

        def done(index: int, measurements: list[Measurement]) -> list[Batch]:
            for run, measurement in zip(backlog.parts[index], measurements, strict=True):
                if measurement.status not in (ALONE, DEFERRED):
                    if finished:
                        finished(run, measurement)
                    results[run.key] = measurement
                    count()
            return backlog.after(index, measurements)

        with _hinting(planner, runs):
            executor.run(backlog.first, done)
    return results


def measure_or_raise(
    planner: Planner,
    runs: Sequence[Run],
    executor: Executor | None = None,
    label: str | None = None,
) -> list[Measurement]:
    """The measurements in order, for a caller that has no row to report a failure in."""
    results = measure_all(planner, runs, executor or Threads(), label=label)
    for run in runs:
        if failure := failure_of(run.workload, results[run.key]):
            raise RunError(*failure)
    return [results[run.key] for run in runs]
