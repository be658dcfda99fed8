"""Show how many runs are done, and the time that is left."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cryptoguard.support.listening import listener

#: With no terminal for a bar, a line of progress comes at most so often.
LOG_SECONDS = 10
#: Work that ends sooner shows nothing, since tqdm takes a fifth of a small run's time to load.
_QUIET_SECONDS = 1

log = logging.getLogger("cryptoguard")


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._began = self._said = time.monotonic()
        #: For each thread: what its batch has done. One that goes on soon says so again.
        self._running: dict[int, float] = {}
        self._lock = threading.Lock()
        self._bar: Any = None

    def count(self) -> None:
        """One more run is done."""
        with self._lock:
            self._done += 1
            self._running.clear()
            self._show()

    def hear(self, runs: float) -> None:
        with self._lock:
            self._running[threading.get_ident()] = runs
            if runs:
                self._show()

    def _show(self) -> None:
        now = time.monotonic()
        if now < self._began + min(_QUIET_SECONDS, LOG_SECONDS):
            return
        from tqdm import tqdm

        done = min(self._done + sum(self._running.values()), self._total)
        left = tqdm.format_interval((now - self._began) * (self._total - done) / done)
        words = (
            f"{self._label}: {self._done} of {self._total} runs are done, and about {left} is left"
        )
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar:20}| {desc}"
            self._bar = tqdm(
                total=self._total, miniters=0, leave=False, disable=None, bar_format=layout
            )
        if not self._bar.disable:
            self._bar.set_description_str(words, refresh=False)
            self._bar.update(done - self._bar.n)
        elif now > self._said + LOG_SECONDS:
            self._said = now
            log.info("%s", words)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def shown(label: str, total: int) -> Iterator[Progress]:
    progress = Progress(label, total)
    before = listener.set(progress.hear)
    try:
        yield progress
    finally:
        listener.reset(before)
        progress.close()
