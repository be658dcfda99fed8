"""The built-in back end. One execution feeds a whole batch, on either of two hosts."""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cryptoguard.backends import base
from cryptoguard.backends.base import EXECUTION_KEYS, Backend, Batch, Limits, Machine
from cryptoguard.backends.builtin import batched, binding, budget, events, isolation, workloads
from cryptoguard.backends.processes import Stop
from cryptoguard.programs.elf import is_rv64
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point
from cryptoguard.settings.hosts import BATCHED
from cryptoguard.support.errors import InputError
from cryptoguard.support.paths import PACKAGE
from cryptoguard.support.version import signature


@cache
def identity() -> str:
    sources = [*PACKAGE.glob("backends/builtin/*.py"), *PACKAGE.glob("programs/*.py")]
    return base.digest_of([Path(binding.native.__file__), *sorted(sources)])


def _as_firmware_sees(platform: Mapping[str, Any]) -> str:
    """All of a chip but the timing of its buses."""
    return json.dumps([platform.get("chip"), [m | {"bus": None} for m in platform["memories"]]])


class Builtin(Backend):
    name = "builtin"
    batch_size = 64

    def description(self) -> str:
        return f"{signature()} built-in"

    def identity(self) -> str:
        return identity()

    def check(self, point: Point, workload: Workload) -> None:
        budget.budget()
        workloads.check_trace(point, workload)
        for part in workload.parts if "chip" not in point.platform else ():
            if not part.trace and not is_rv64(part.program):
                raise InputError(
                    f"{part.name} is 32-bit RISC-V, which the built-in back end runs only as "
                    "firmware, on a chip's memories; for Linux, compile it for 64-bit RISC-V, or "
                    "use --backend gem5"
                )
        (batched if point.platform["host"] == BATCHED else events).check(point, workload)

    def host(self, batch: Batch, is_cancelled: Stop) -> list[Measurement]:
        if any(map(isolation.suspect_of, batch.machines)) or events.forks(batch.machines):
            return isolation.run_apart(batch, is_cancelled)
        return batch.run_here(is_cancelled)

    def execution_of(self, workload: Workload, machine: Machine, limits: Limits) -> Hashable:
        platform = machine.platform
        if platform["host"] != BATCHED:
            return events.execution_of(workload, machine, limits)
        if machine.profiled and "chip" in platform:
            return machine.identity
        return tuple(platform[key] for key in EXECUTION_KEYS), _as_firmware_sees(platform)

    def parts(self, machines: Sequence[Machine], workers: int) -> int | None:
        return None if machines[0].platform["host"] == BATCHED else events.parts(machines, workers)

    def measure(self, batch: Batch, should_stop: Stop) -> list[Measurement]:
        host = batched if batch.machines[0].platform["host"] == BATCHED else events
        results: list[Measurement] = host.measure(batch, should_stop)
        for result in results:
            if result.ended_as(batch.workload.expected_exits):
                result.logs = {}
        return results
