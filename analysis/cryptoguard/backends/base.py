"""What a back end is given, and what it gives back."""

from __future__ import annotations

import hashlib
import shutil
import subprocess
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptoguard.programs.elf import RV64
from cryptoguard.programs.staging import MAX_PRINTED_BYTES, Stage
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement, log_name
from cryptoguard.settings import KEYS, Point
from cryptoguard.settings.point import core_config
from cryptoguard.support.errors import CryptoGuardError, RunError
from cryptoguard.support.files import replacing, sha256
from cryptoguard.support.native import core
from cryptoguard.support.values import show_size

#: The status of a machine that did not fit in its batch, and must be run in another.
DEFERRED = "deferred"
#: The status of a run in which others waited for a marker that never came. Its message is the
#: number of that core, whose program is to be run again as one with no marker.
UNMARKED = "unmarked"
_KEPT_BYTES = 1 << 20
#: The settings that decide which accesses a core makes, and which of them reach memory.
WINDOW_KEYS = ("skip", "fast_forward", "warmup", "measure", "loop")
EXECUTION_KEYS = ("memory.size", *WINDOW_KEYS, "region", "frames", "layout")
CACHE_KEYS = ("line", *(k for k in KEYS if k.startswith(("icache.", "dcache.", "l2.", "l3."))))


@dataclass(frozen=True)
class Machine:
    """A platform, with a guard or (for a baseline) without."""

    platform: Mapping[str, Any]
    guard: Mapping[str, Any] | None
    #: Where to save the guest's standard output, and the memory dump.
    stdout: Path | None = None
    dump: Path | None = None
    #: Only for the last machine of a built-in batch, whose first is its baseline.
    profiled: bool = False

    @cached_property
    def caches(self) -> Hashable:
        return tuple(self.platform[key] for key in CACHE_KEYS)

    @cached_property
    def stored_bytes(self) -> str:
        """Equal for guards that differ only in time, and empty for a baseline."""
        if not self.guard:
            return ""
        return str(core.bytes_identity(core_config(self.platform, self.guard)) or uuid.uuid4())


@dataclass(frozen=True)
class Limits:
    max_instructions: int = 0
    #: Seconds of host time for one execution.
    timeout: float = 0

    def deadline(self) -> Callable[[], bool]:
        """Of an execution that starts now."""
        return deadline_in(self.timeout or float("inf"))

    def blame_timeout(self, result: Measurement) -> None:
        """Say why it ended, if it was stopped."""
        if result.status == "stopped":
            result.status = "timeout"
            result.message = f"the run took more than {self.timeout:g} s"


@dataclass(frozen=True)
class Batch:
    """Machines that one execution of a workload feeds."""

    backend: Backend
    workload: Workload
    machines: Sequence[Machine]
    limits: Limits
    #: The back end's identity where the batch was planned.
    simulator: str

    def run(self, cancel: threading.Event | None = None) -> list[Measurement]:
        return self.backend.host(self, cancel.is_set if cancel else bool)

    def run_here(self, is_cancelled: Callable[[], bool]) -> list[Measurement]:
        started = time.monotonic()
        is_late = self.limits.deadline()
        try:
            if self.backend.identity() != self.simulator:
                raise RunError("error", "the simulator is not the one that the sweep began with")
            results = self.backend.measure(self, lambda: is_cancelled() or is_late())
        except RunError as error:
            results = self.failed(error.status, error.message)
        except (CryptoGuardError, OSError, MemoryError) as error:
            results = self.failed("error", str(error) or "the host ran out of memory")
        for result in results:
            result.seconds = time.monotonic() - started
            self.limits.blame_timeout(result)
        return results

    def alone(self, workload: Workload, platform: Mapping[str, Any]) -> Batch:
        """A baseline of one workload, under the same limits."""
        return replace(self, workload=workload, machines=[Machine(platform, None)])

    def failed(self, status: str, message: str) -> list[Measurement]:
        return [Measurement(status, message) for _ in self.machines]


class Backend(ABC):
    name: str
    #: The most sets of stored bytes in a batch. With 1, a batch has one machine.
    batch_size: int
    #: Of the programs that it runs.
    isas: tuple[str, ...] = (RV64,)

    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def identity(self) -> str:
        """Changes whenever a measurement under a bundled scheme might."""

    @abstractmethod
    def check(self, point: Point, workload: Workload) -> None:
        """Raise InputError if this back end cannot run it."""

    @abstractmethod
    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]: ...

    def host(self, batch: Batch, is_cancelled: Callable[[], bool]) -> list[Measurement]:
        """Run a batch in whichever process suits it."""
        return batch.run_here(is_cancelled)

    def execution_of(self, machine: Machine) -> Hashable:
        """Machines can share a batch if this is equal."""
        return tuple(machine.platform[key] for key in EXECUTION_KEYS)


def deadline_in(seconds: float) -> Callable[[], bool]:
    """A function that says whether that time is over."""
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def ended(process: subprocess.Popen[bytes], should_stop: Callable[[], bool]) -> bool:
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


def watching(stages: Sequence[Stage], should_stop: Callable[[], bool]) -> Callable[[], bool]:
    return lambda: should_stop() or any(stage.printed_too_much() for stage in stages)


def check_printed(stages: Sequence[Stage]) -> None:
    if any(stage.printed_too_much() for stage in stages):
        limit = show_size(MAX_PRINTED_BYTES)
        raise RunError("output-limit", f"the program printed more than {limit}, which is the limit")


def digest_of(files: Iterable[Path]) -> str:
    return hashlib.sha256("".join(sha256(path) for path in files).encode()).hexdigest()[:16]


def tail(path: Path, size: int = _KEPT_BYTES) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read()


def guest_logs(stage: Stage, core: int = 0) -> dict[str, bytes]:
    return {log_name(each, core): tail(getattr(stage, each)) for each in ("stdout", "stderr")}


def save_stdout(stages: Sequence[Stage], destination: Path | None) -> None:
    if destination:
        with replacing(destination) as partial, partial.open("wb") as out:
            for stage in stages:
                with stage.stdout.open("rb") as part:
                    shutil.copyfileobj(part, out)


def add_output(
    result: Measurement, workload: Workload, machine: Machine, stages: Mapping[int, Stage]
) -> None:
    """Give a run the digest and the logs of its programs, whose stages are listed by core."""
    programs, early = list(stages.values()), result.stopped_early
    check_printed(programs)
    # When the last core has counted enough, the others are wherever they are.
    comparable = machine.platform["cores"] == 1 or not (early or machine.platform["loop"])
    if comparable and result.ended_as(workload.expected_exits):
        result.output = "".join(stage.output_digest(whole=not early) for stage in programs)
    save_stdout(programs, machine.stdout)
    for index, stage in stages.items():
        result.logs |= guest_logs(stage, index)
        result.notices += stage.noticed()
        result.ending = stage.ending.read_text()
