"""Hand one machine, with a workload on each core, to the built-in event-driven host."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from cryptoguard.backends import base, output
from cryptoguard.backends.base import Batch, Machine
from cryptoguard.backends.builtin import workloads
from cryptoguard.backends.builtin.binding import measurement_of, native, spec_of
from cryptoguard.backends.processes import Stop
from cryptoguard.programs.markers import has_markers
from cryptoguard.programs.staging import Stage, staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError


def check(point: Point, workload: Workload) -> None:
    """Raise InputError for what only gem5 can run."""
    beyond = ""
    if point["cpu"] == "minor":
        beyond = "cpu=minor"
    elif workload.threaded:
        beyond = f"the threads of {workload.name}"
    elif not (point["icache.size"] and point["dcache.size"]) and not workload.is_of_misses:
        raise InputError(
            "the built-in back end has an L1 of size 0 only on one in-order core with blocking "
            "caches and a serial memory; use --backend gem5"
        )
    if beyond:
        raise InputError(f"the built-in back end has no model of {beyond}; use --backend gem5")


def measure(
    batch: Batch, machine: Machine, should_stop: Stop, unmarked: Collection[int] = ()
) -> Measurement:
    parts = batch.workload.on_cores(machine.platform["cores"])
    obeyed = machine.platform["region"] == "marked"
    with ExitStack() as stack:
        feeds: list[Any] = []
        stages: dict[int, Stage] = {}
        for core, part in enumerate(parts):
            if part.trace:
                opened = workloads.open_trace(
                    part, machine.platform, batch.limits, should_stop, core, len(parts)
                )
                feeds.append(stack.enter_context(opened))
            else:
                stages[core] = stack.enter_context(staged(part))
                feeds.append(workloads.guest_of(stages[core], machine, batch.limits, core))
                feeds[-1].has_markers = (
                    obeyed and core not in unmarked and has_markers(stages[core].program)
                )
        stop = output.watching(stages.values(), should_stop)
        result = measurement_of(native.simulate(feeds, spec_of(machine), stop))
        output.add_output([result], replace(batch, machines=[machine]), stages)
    if result.status == base.UNMARKED:
        return measure(batch, machine, should_stop, [*unmarked, int(result.message)])
    return result
