"""Tell one core's Region what gem5 has done, and do what it answers.

Threads share the first core's region.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import m5
from _m5.crypto_guard import Region, activate, resume_rename, suspend

from shared_statistics import SharedStatistics

Event, Effect = Region.Event, Region.Effect

#: The cause of every stop at a count. A stop cannot be taken back, so the counts say what is due.
REACHED = "reached an instruction count"
_INSTRUCTIONS = "commitStats0.numInsts"
_MARKERS = {"numWorkItemsStarted": Event.WorkBegin, "numWorkItemsCompleted": Event.WorkEnd}


class CoreRegion:
    def __init__(
        self,
        number: int,
        job: Mapping[str, Any],
        cpus: list[Any],
        shared: SharedStatistics,
        firmware: Any,
        *,
        warm: bool,
        marked: bool,
        settles: bool,
    ) -> None:
        """`cpus` take turns here, and the last is measured. It is `marked` if markers may come.

        `firmware` is a chip's workload, which is told of each region, or else None.
        """
        self._firmware = firmware
        #: The cycles of each region that a marker has closed.
        self.marked: list[int] = []
        platform, guest = job["platform"], job["guests"][number]
        self._number, self._cpus, self._cpu, self._shared = number, cpus, cpus[-1], shared
        self.region = Region(warm, guest["awaits_marker"], platform["measure"] or 0)
        self._marked, self._has_markers = marked, marked and guest["has_markers"]
        #: Whether it must stop before its first region, is there, and has been stopped.
        self._must_wait, self.waits, self.is_held = settles, False, False
        self._cycle_ticks, self._measure = platform["cycle_ticks"], platform["measure"]
        #: What each statistic had counted when it was last reset, and the markers that are seen.
        self._before = dict.fromkeys((_INSTRUCTIONS, *_MARKERS), 0)
        self._seen = dict.fromkeys(_MARKERS, 0)
        self._warm_at: int | None = None
        self.ended = False
        self.regions = self.cycles = self.instructions = 0
        #: Where the region began. An O3's statistic counts no-ops, and its stops do not.
        self._tick_then = self._total_then = 0
        if self.region.counting:
            self._open(not marked)

    @property
    def awaits_marker(self) -> bool:
        """Whether a marker of its own is yet to open its region."""
        return self._has_markers and not self.region.has_seen_marker

    def _total(self, name: str) -> int:
        return self._before[name] + sum(int(cpu.resolveStat(name).value) for cpu in self._cpus)

    def _count(self) -> int:
        return int(self._cpu.getCurrentInstCount(0))

    def before_reset(self) -> None:
        self._before = {name: self._total(name) for name in self._before}

    def hold(self, held: bool) -> None:
        """It can be held only straight after a drain, while its pipeline is empty."""
        if held != self.is_held:
            (suspend if held else activate)(self._cpu.getCCObject())
        self.is_held = held

    def after_drain(self) -> None:
        resume_rename(self._cpu.getCCObject())

    def release(self) -> None:
        self.hold(False)
        self._must_wait = self.waits = False
        if self.region.counting:
            self._begin()
        self.check_counts()

    def _begin(self) -> None:
        self._tick_then = m5.curTick()
        if self._firmware is not None:
            self._firmware.startCounting()
        self._shared.begin(self._number, self._is_certain)

    def _open(self, certain: bool) -> None:
        """If it waits, the few instructions that a drain lets through are still its region's."""
        self.waits, self._is_certain = self._must_wait and not self.awaits_marker, certain
        if self.waits:
            self._shared.end(self._number, keep=False)
        else:
            self._begin()
        self._total_then = self._total(_INSTRUCTIONS)
        if self._measure:
            self._cpu.scheduleInstStop(0, self.region.full_at - self._count(), REACHED)

    def on(self, event: Any, tick: int | None = None) -> None:
        if self.ended:
            return
        effect = self.region.on(event, self._count())
        if effect == Effect.Restart:
            self._open(event == Event.WorkBegin or not self._marked)
        elif effect == Effect.Keep and not self.waits:
            self._shared.end(self._number, keep=True)
            self.regions += 1
            cycles = ((tick or m5.curTick()) - self._tick_then) // self._cycle_ticks
            self.cycles += cycles
            self.marked += [cycles] * (event not in (Event.Full, Event.Exit))
            if self._firmware is not None:
                self._firmware.keepCounts()
            self.instructions += self._total(_INSTRUCTIONS) - self._total_then

    def warm_after(self, instructions: int) -> None:
        self._warm_at = self._count() + instructions
        if instructions:
            self._cpu.scheduleInstStop(0, instructions, REACHED)

    def take_work_markers(self) -> None:
        for name, event in _MARKERS.items():
            while self._seen[name] < self._total(name):
                self._seen[name] += 1
                self.on(event)

    def check_counts(self) -> None:
        if not self.region.warm and self._warm_at is not None and self._count() >= self._warm_at:
            self.on(Event.Warm)
        if not self.waits and self._count() >= self.region.full_at:
            self.on(Event.Full)

    def end(self, tick: int) -> None:
        self.on(Event.Exit, tick)
        self._shared.end(self._number, keep=False)
        self.ended = True
