"""What a back end is given, and what it gives back."""

from __future__ import annotations

import hashlib
import json
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptoguard.backends.processes import Stop, deadline_in
from cryptoguard.programs.elf import RV64
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import KEYS, Point
from cryptoguard.settings.definitions import UNCOUNTED
from cryptoguard.settings.guard import OTHERS, core_config
from cryptoguard.support.errors import CryptoGuardError, RunError
from cryptoguard.support.files import sha256
from cryptoguard.support.native import core

#: The status of a machine that did not fit in its batch, and must be run in another.
DEFERRED = "deferred"
#: That of each machine of a batch whose firmware has looked at the time. Each needs its own.
ALONE = "alone"
#: The status of a run in which others waited for a marker that never came. Its message is the
#: number of that core, whose program is to be run again as one with no marker.
UNMARKED = "unmarked"
#: The settings that decide which accesses a core makes, and which of them reach memory.
REGION_KEYS = ("skip", "fast_forward", "warmup", "measure", "loop")
EXECUTION_KEYS = ("memory.size", *REGION_KEYS, "region", "frames", "layout")
CACHE_KEYS = ("line", *(k for k in KEYS if k.startswith(("icache.", "dcache.", "l2.", "l3."))))


@dataclass(frozen=True)
class Machine:
    """A platform, with a guard or (for a baseline) without."""

    platform: Mapping[str, Any]
    guard: Mapping[str, Any] | None
    #: Where to save the guest's standard output, and the memory dump.
    stdout: Path | None = None
    dump: Path | None = None
    #: For the last machine of a built-in batch, whose first is its baseline. On a chip, a profile
    #: has all that one machine waits for, and on the event-driven host its first program's time.
    profiled: bool = False

    @cached_property
    def caches(self) -> Hashable:
        return tuple(self.platform[key] for key in CACHE_KEYS)

    @cached_property
    def identity(self) -> str:
        return json.dumps([self.platform, self.guard], sort_keys=True)

    @cached_property
    def design(self) -> str:
        """Equal for machines that differ only in where their counting starts."""
        platform = {key: value for key, value in self.platform.items() if key not in UNCOUNTED}
        return json.dumps([bool(self.guard), platform, self.guard], sort_keys=True)

    @cached_property
    def stored_bytes(self) -> str:
        """Equal for guards that differ only in time, and empty for a baseline."""
        if not self.guard:
            return ""
        shares = not (OTHERS in self.guard or self.platform["dma"])
        identity = shares and core.bytes_identity(core_config(self.platform, self.guard))
        return str(identity or uuid.uuid4())


@dataclass(frozen=True)
class Limits:
    max_instructions: int = 0
    #: Seconds of host time for one execution.
    timeout: float = 0

    def deadline(self) -> Stop:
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

    def run_here(self, is_cancelled: Stop) -> list[Measurement]:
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
    #: The most sets of stored bytes in a batch whose size follows from its cost.
    batch_size = 1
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
    def measure(self, batch: Batch, should_stop: Stop) -> list[Measurement]: ...

    def host(self, batch: Batch, is_cancelled: Stop) -> list[Measurement]:
        """Run a batch in whichever process suits it."""
        return batch.run_here(is_cancelled)

    def execution_of(self, workload: Workload, machine: Machine, limits: Limits) -> Hashable:
        """Machines can share a batch if this is equal."""
        return machine.identity

    def parts(self, machines: Sequence[Machine], workers: int) -> int | None:
        """Into how many batches to cut those, or None to find that out from their cost."""
        return len(machines)


def digest_of(files: Iterable[Path]) -> str:
    return hashlib.sha256("".join(sha256(path) for path in files).encode()).hexdigest()[:16]
