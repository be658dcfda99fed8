"""The built-in back end. One execution feeds a whole batch, or one event-driven machine."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from cryptoguard.backends import base, budget, event_driven, feeding, isolation
from cryptoguard.backends.base import Backend, Batch, Machine
from cryptoguard.programs.elf import is_rv64
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError
from cryptoguard.support.paths import PACKAGE
from cryptoguard.support.version import signature

native = feeding.native


@cache
def _identity() -> str:
    ours = map(Path, (__file__, feeding.__file__, event_driven.__file__))
    sources = [*ours, *sorted((PACKAGE / "programs").glob("*.py"))]
    return base.digest_of([Path(native.__file__), *sources])


def _as_firmware_sees(chip: Mapping[str, Any] | None) -> str:
    """All of a chip but the timing of its buses."""
    if not chip:
        return ""
    memories = [each | {"bus": None} for each in chip["memories"]]
    return json.dumps({**chip, "memories": memories})


class Builtin(Backend):
    name = "builtin"
    batch_size = 64

    def description(self) -> str:
        return f"{signature()} built-in"

    def identity(self) -> str:
        return _identity()

    def check(self, point: Point, workload: Workload) -> None:
        budget.budget()
        feeding.check_trace(point, workload)
        for part in workload.parts if "chip" not in point.platform else ():
            if not part.trace and not is_rv64(part.program):
                raise InputError(
                    f"{part.name} is 32-bit RISC-V, which the built-in back end runs only as "
                    "firmware, on a chip's memories; for Linux, compile it for 64-bit RISC-V, or "
                    "use --backend gem5"
                )
        if not point.platform["batched"]:
            event_driven.check(point, workload)
        else:
            feeding.check_caches(point, workload)

    def host(self, batch: Batch, is_cancelled: Callable[[], bool]) -> list[Measurement]:
        if any(map(isolation.suspect_of, batch.machines)):
            return isolation.run_apart(batch, is_cancelled)
        return batch.run_here(is_cancelled)

    def execution_of(self, machine: Machine) -> Hashable:
        """The event-driven host shares nothing, so its machines go to separate workers."""
        if machine.platform["batched"]:
            return super().execution_of(machine), _as_firmware_sees(machine.platform.get("chip"))
        return json.dumps([machine.platform, machine.guard], sort_keys=True)

    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]:
        if not batch.machines[0].platform["batched"]:
            return [event_driven.measure(batch, each, should_stop) for each in batch.machines]
        limits = budget.page_limits(batch.machines, bool(batch.workload.trace))
        # Those with no room even for their caches come last, and are not started.
        started = [each for each in zip(batch.machines, limits, strict=True) if each[1]]
        results = feeding.feed(batch, [feeding.spec_of(*each) for each in started], should_stop)
        return results + [Measurement(base.DEFERRED) for _ in batch.machines[len(started) :]]
