"""Hand one machine, with a workload on each core, to the built-in event-driven host."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

from cryptoguard.backends import base, feeding
from cryptoguard.backends.base import Batch, Machine
from cryptoguard.backends.feeding import native
from cryptoguard.programs.markers import has_markers
from cryptoguard.programs.staging import Stage, staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import KEYS, Point
from cryptoguard.settings.definitions import DRAMS
from cryptoguard.support.errors import InputError


def check(point: Point, workload: Workload) -> None:
    """Raise InputError for what only gem5 can run."""
    beyond = ""
    if point["cpu"] == "minor":
        beyond = "cpu=minor"
    elif workload.threaded:
        beyond = f"the threads of {workload.name}"
    elif feeding.lacks_an_l1(point) and not workload.is_of_misses:
        raise InputError(
            "the built-in back end has an L1 of size 0 only on one in-order core with blocking "
            "caches and a serial memory; use --backend gem5"
        )
    if beyond:
        raise InputError(f"the built-in back end has no model of {beyond}; use --backend gem5")


def _spec(machine: Machine) -> Any:
    platform, guard = machine.platform, machine.guard
    return native.EventSpec(
        machine=feeding.spec_of(machine),
        out_of_order=platform["cpu"] == "o3",
        width=platform["cpu.width"],
        window=platform["cpu.window"],
        mshrs=platform["mshrs"],
        memory=platform["memory"] if platform["memory"] in DRAMS else "",
        channels=platform["memory.channels"],
        prefetches=platform["l2.prefetcher"] == "stride",
        guard_queue=guard["queue_entries"] if guard else KEYS["guard.queue"].default,
        filters_aliases=platform["cpu.store_sets"] == "filtered",
        settles=platform["region_start"] == "settled",
        stock_memory=platform["memory.part"] == "stock",
    )


def measure(
    batch: Batch, machine: Machine, should_stop: feeding.Stop, unmarked: Collection[int] = ()
) -> Measurement:
    parts = batch.workload.on_cores(machine.platform["cores"])
    obeyed = machine.platform["region"] == "marked"
    with ExitStack() as stack:
        feeds: list[Any] = []
        stages: dict[int, Stage] = {}
        for core, part in enumerate(parts):
            if part.trace:
                opened = feeding.open_trace(
                    part, machine.platform, batch.limits, should_stop, core, len(parts)
                )
                feeds.append(stack.enter_context(opened))
            else:
                stages[core] = stack.enter_context(staged(part))
                feeds.append(feeding.guest_of(stages[core], machine, batch.limits, core))
                feeds[-1].has_markers = (
                    obeyed and core not in unmarked and has_markers(stages[core].program)
                )
        stop = base.watching(list(stages.values()), should_stop)
        result = feeding.measurement_of(native.simulate(feeds, _spec(machine), stop))
        base.add_output(result, batch.workload, machine, stages)
    if result.status == base.UNMARKED:
        return measure(batch, machine, should_stop, [*unmarked, int(result.message)])
    if result.ended_as(batch.workload.expected_exits):
        result.logs = {}
    return result
