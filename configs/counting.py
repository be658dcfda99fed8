"""Run gem5, and leave in stats.txt a dump for each region that is counted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import _m5
import m5
from _m5.crypto_guard import Region

Event, Effect = Region.Event, Region.Effect

FULL = "counted as many instructions as measure asks for"
_REACHED = "reached the instruction count"
_STATISTICS = "the program asked for a reset or a dump"
_WORK = {"workbegin": Event.WorkBegin, "workend": Event.WorkEnd}
_ASKED = {"reset": Event.Reset, "dump": Event.Dump, "dump reset": Event.DumpAndReset}
#: What a program may ask of a script that takes checkpoints or switches CPUs for it.
_PASSED_OVER = ("checkpoint", "switchcpu")


class Counting:
    def __init__(self, platform: Mapping[str, Any], core: Any, warm: bool, waits: bool) -> None:
        """`core` is the one whose instructions `measure` counts."""
        self._core, self._left = core, platform["measure"]
        self._marked = platform["region"] == "marked"
        self._region = Region(warm, waits)
        self.regions = 0
        self._from = 0
        #: A stop cannot be taken back, so each has a cause of its own.
        self._stops = 0
        self._asked: list[str] = []
        self._start = m5.curTick()

        # gem5 carries out a program's m5_reset_stats and m5_dump_stats by calling these.
        self._dump, self._reset = m5.stats.dump, m5.stats.reset
        m5.stats.dump = lambda: self._ask("dump")
        m5.stats.reset = lambda: self._ask("reset")
        if self._region.counting:
            self._schedule_stop()

    def _ask(self, what: str) -> None:
        if m5.curTick() == self._start:
            self._reset()
        elif self._marked:
            if not self._asked:
                _m5.event.exitSimLoop(_STATISTICS, 0, m5.curTick(), 0, False)
            self._asked.append(what)

    def _schedule_stop(self) -> None:
        self._from = self._core.getCurrentInstCount(0)
        self._stops += 1
        if self._left:
            self._core.scheduleInstStop(0, self._left, f"{FULL} {self._stops}")

    def on(self, event: Any) -> None:
        effect = self._region.on(event)
        if effect == Effect.Restart:
            self._reset()
            self._schedule_stop()
        elif effect == Effect.Keep:
            self._dump()
            self.regions += 1
            self._stops += 1
            if self._left:
                self._left = max(1, self._left - self._core.getCurrentInstCount(0) + self._from)

    def run(self) -> Any:
        """Returns the first exit event that is not a marker's."""
        while True:
            event = m5.simulate()
            cause = event.getCause()
            if cause == _STATISTICS:
                self.on(_ASKED[" ".join(sorted(set(self._asked)))])
                self._asked.clear()
            elif cause in _WORK:
                if self._marked:
                    self.on(_WORK[cause])
            elif cause == f"{FULL} {self._stops}":
                self.on(Event.Full)
                return event
            elif cause not in _PASSED_OVER and not cause.startswith(FULL):
                return event

    def run_for(self, core: Any, instructions: int) -> Any:
        """Returns the exit event if the simulation ends first."""
        core.scheduleInstStop(0, instructions, _REACHED)
        event = self.run()
        return None if event.getCause() == _REACHED else event

    def skip(self, core: Any, instructions: int) -> Any:
        """As run_for. An atomic CPU stops one step late, and that step may be a fault."""
        event = None
        while not event and core.totalInsts() < instructions:
            event = self.run_for(core, instructions - 1 - core.getCurrentInstCount(0))
        return event

    def finish(self) -> None:
        self.on(Event.Exit)
        if not self.regions:
            self._dump()
        m5.stats.dump = m5.stats.reset = lambda: None
        self._marked = False
