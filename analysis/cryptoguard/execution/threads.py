"""Run batches on this machine's cores, and within its memory."""

from __future__ import annotations

import itertools
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, field

import psutil

from cryptoguard.backends.base import Batch
from cryptoguard.results.measurement import Measurement
from cryptoguard.support.errors import InputError

#: Called, in the caller's thread, with a batch's index and its measurements. It may return more
#: batches, whose indices follow on.
Done = Callable[[int, list[Measurement]], Sequence[Batch] | None]
#: With less than this share of its memory free, the host gives a batch up. With less than twice
#: that, it starts none.
_RESERVE = 0.05
_LOOK_SECONDS = 0.1

log = logging.getLogger("cryptoguard")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_share() -> float:
    memory = psutil.virtual_memory()
    return float(memory.available / memory.total)


@dataclass
class _Job:
    index: int
    batch: Batch
    cancel: threading.Event = field(default_factory=threading.Event)


class _Pool:
    """No run's memory is known beforehand, so the youngest gives way when there is too little."""

    def __init__(self, threads: ThreadPoolExecutor, most: int) -> None:
        self._threads, self._most, self._allowed = threads, most, most
        self._numbers = itertools.count()
        self.waiting: deque[_Job] = deque()
        #: The oldest is first.
        self.running: dict[Future[list[Measurement]], _Job] = {}

    def add(self, batches: Sequence[Batch]) -> None:
        self.waiting += (_Job(next(self._numbers), batch) for batch in batches)

    def balance(self) -> None:
        free, jobs = free_share(), list(self.running.values())
        if free < _RESERVE and len(jobs) > 1 and not any(job.cancel.is_set() for job in jobs):
            jobs[-1].cancel.set()
            self._allowed = len(jobs) - 1
            log.info("the host's memory is short, so only %d run(s) go on at once", self._allowed)
        room = self._allowed if free > 2 * _RESERVE else 1
        while self.waiting and len(self.running) < room:
            # Ctrl-C can come once its thread has started, and `cancel` must then find it.
            job = self.waiting[0]
            self.running[self._threads.submit(copy_context().run, job.batch.run, job.cancel)] = job
            self.waiting.popleft()

    def cancel(self) -> None:
        for job in (*self.running.values(), *self.waiting):
            job.cancel.set()

    def collect(self, done: Done) -> None:
        for future in wait(self.running, _LOOK_SECONDS, FIRST_COMPLETED).done:
            job = self.running.pop(future)
            if job.cancel.is_set():
                self.waiting.appendleft(_Job(job.index, job.batch))
                continue
            # The next may be smaller.
            self._allowed = min(self._most, self._allowed + 1)
            self.add(done(job.index, future.result()) or ())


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
        with ThreadPoolExecutor(self.workers) as threads:
            pool = _Pool(threads, self.workers)
            pool.add(batches)
            try:
                while pool.waiting or pool.running:
                    pool.balance()
                    pool.collect(done)
            finally:
                pool.cancel()
