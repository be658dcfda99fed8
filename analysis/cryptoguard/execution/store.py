"""A sweep's directory: one named folder for each run, and a lock."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from cryptoguard.execution.planning import Run
from cryptoguard.results.columns import FORMAT_VERSION
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import show
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import write_atomically

_MEASUREMENT = "measurement.json"
_ERROR = "error.txt"


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however that happens."""
    lock = filelock.FileLock(directory / ".lock", timeout=0)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another sweep is using {directory}; wait, or choose another") from None
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot use {directory} as a directory: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


class Store:
    def __init__(self, directory: Path) -> None:
        self.runs = directory / "runs"

    def folder(self, run: Run) -> Path:
        name = re.sub(r"[^A-Za-z0-9]+", "_", run.workload.name)[:60]
        size = show("dcache.size", run.machine.platform["dcache.size"])
        scheme = run.machine.guard["scheme"] if run.machine.guard else "baseline"
        return self.runs / f"{name}-{size}-{scheme}-{run.key[:16]}"

    def load(self, run: Run) -> Measurement | None:
        """None unless this very run was finished and is whole."""
        try:
            saved = json.loads((self.folder(run) / _MEASUREMENT).read_bytes())
            if saved["key"] != run.key:
                return None
            result = Measurement("ok", "", saved["exit_status"], saved["output"], saved["figures"])
            result.notices = list(saved.get("notices", []))
            result.ending = saved.get("ending", "")
            result.timeline = saved.get("timeline", [])
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return None if failure_of(run.workload, result) else result

    def save(self, run: Run, result: Measurement) -> None:
        """A failed run leaves its logs, and is tried again next time."""
        folder = self.folder(run)
        for name, content in result.logs.items():
            if content:
                write_atomically(folder / name, content)
        if failure := failure_of(run.workload, result):
            self.reject(run, *failure)
            return
        record = {
            "format_version": FORMAT_VERSION,
            "key": run.key,
            "workload": run.workload.name,
            "args": run.workload.args,
            "sha256": run.workload.hashes,
            "platform": run.machine.platform,
            "guard": run.machine.guard,
            "exit_status": result.exit_status,
            "output": result.output,
            "figures": result.figures,
            "notices": result.notices,
            "ending": result.ending,
            "timeline": result.timeline,
        }
        write_atomically(folder / _MEASUREMENT, json.dumps(record, indent=1))
        (folder / _ERROR).unlink(missing_ok=True)
        # A long sweep must not keep every log in memory.
        result.logs = {}

    def reject(self, run: Run, status: str, message: str) -> None:
        (self.folder(run) / _MEASUREMENT).unlink(missing_ok=True)
        write_atomically(self.folder(run) / _ERROR, f"{status}: {message}\n")
