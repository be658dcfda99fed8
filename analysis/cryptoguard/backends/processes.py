"""Wait for a simulator's process, and read what it left."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

#: Asked now and then, it says whether to stop a run.
Stop = Callable[[], bool]
_KEPT_BYTES = 1 << 20


def deadline_in(seconds: float) -> Stop:
    """A function that says whether that time is over."""
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def ended(process: subprocess.Popen[bytes], should_stop: Stop) -> bool:
    """Wait for a process. Returns False if it had to be killed."""
    try:
        while process.poll() is None:
            if should_stop():
                return False
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        return True
    finally:
        process.kill()


def tail(path: Path, size: int = _KEPT_BYTES) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read()
