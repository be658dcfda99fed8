"""Run gem5, and count each core's regions. docs/regions.md has the rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import _m5
import m5
from _m5.crypto_guard import waits_at_region
from m5.objects import Root

from core_region import REACHED, CoreRegion, Event
from endings import Endings
from shared_statistics import SharedStatistics
from system_builder import guards_of
from timeline import Timeline

FULL = "counted as many instructions as measure asks for"
#: Others have waited for a program that ended before its first marker. The code is its core.
UNMARKED = "unmarked"
_STATISTICS = "the program asked for a reset or a dump"
_LIMIT = "simulate() limit reached"
_WORK = {"workbegin": Event.WorkBegin, "workend": Event.WorkEnd}
_ASKED = {"reset": Event.Reset, "dump": Event.Dump, "dump reset": Event.DumpAndReset}
#: The first two are what a program may ask of a script that takes checkpoints or switches CPUs.
_PASSED_OVER = ("checkpoint", "switchcpu", REACHED, _STATISTICS, *_WORK)
_LAST_TICK = 2**64 - 2
#: How often to look for a program's end, while that could stop the shared counters.
_POLL_CYCLES = 200
#: gem5 halts at a work marker with a higher id, unless it hides the marker's core.
_WORK_IDS = 4096


class Ending(NamedTuple):
    cause: str
    code: int = 0


def report_work_markers(system: Any, guests: list[Mapping[str, Any]]) -> None:
    if len(guests) == 1:
        system.exit_on_work_items = True
        return
    # That would keep a marker from its CPU's statistics. This stops at each one too.
    system.work_cpus_ckpt_count = 1
    if any(guest["has_markers"] for guest in guests):
        system.num_work_ids = _WORK_IDS


class Counting:
    def __init__(
        self, job: Mapping[str, Any], turns: list[list[Any]], firmware: Any = None
    ) -> None:
        """`turns` has each set of CPUs in the order in which they run. Each guest has a region."""
        platform, guests = job["platform"], job["guests"]
        self._marked = platform["region"] == "marked"
        self._cycle = platform["cycle_ticks"]
        warm = len(turns) == 1 and not platform["warmup"]
        marked = self._marked and any(guest["has_markers"] for guest in guests)
        channels = getattr(Root.getInstance().system, "channels", ())
        self._dram = channels[0].dram if channels else None
        # Threads share one region, and the others would run on while the first waited.
        settled = platform["region_start"] == "settled" and len(guests) == len(turns[0])
        settles = waits_at_region(settled, len(guests) > 1, self._dram is not None)
        #: When the timing began, and when the cores that wait are to go on.
        self._timed_from = self._settled_at = 0
        self._reset_statistics = m5.stats.reset
        pattern = job.get("timeline")
        self._timeline = Timeline(pattern, self._cycle, turns[-1]) if pattern else None
        #: Those of the timeline, once it is finished.
        self.slices: list[dict[str, float]] = []
        # The built-in back end does not time such a start-up, so no scheme may see its load.
        self._hold_clocks(settles and marked and not platform["warmup"])
        self._shared = shared = SharedStatistics(m5.stats.dump, self._reset)
        self.cores = [
            CoreRegion(
                number, job, list(cpus), shared, firmware, warm=warm, marked=marked, settles=settles
            )
            for number, *cpus in zip(range(len(guests)), *turns)  # noqa: B905
        ]
        shared.follow()
        self._endings = Endings() if len(guests) > 1 and _m5.core.TRACING_ON else None
        self._asked: list[str] = []
        self._start = m5.curTick()

        # gem5 carries out a program's m5_reset_stats and m5_dump_stats by calling these.
        m5.stats.dump = lambda: self._ask("dump")
        m5.stats.reset = lambda: self._ask("reset")

    def _reset(self) -> None:
        for core in self.cores:
            core.before_reset()
        if self._timeline:
            self._timeline.end_slice(self._shared.stretch)
        self._reset_statistics()
        if self._timeline:
            self._timeline.restart()

    def _hold_clocks(self, held: bool) -> None:
        for guard in guards_of(Root.getInstance().system):
            guard.holdClock(held)

    def _ask(self, what: str) -> None:
        if m5.curTick() == self._start:
            self._reset()
        elif self._marked:
            if not self._asked:
                _m5.event.exitSimLoop(_STATISTICS, 0, m5.curTick(), 0, False)
            self._asked.append(what)

    def _catch_up(self, cause: str = "") -> None:
        for index, tick in self._endings.new() if self._endings else ():
            self.cores[index].end(tick)
        for core in self.cores:
            if cause == _STATISTICS and self._asked:
                core.on(_ASKED[" ".join(sorted(set(self._asked)))])
            elif cause in _WORK and self._marked:
                core.on(_WORK[cause])
            if len(self.cores) > 1 and self._marked:
                core.take_work_markers()
            core.check_counts()
        if cause == _STATISTICS:
            self._asked.clear()
        if self._all_wait() and m5.curTick() in (self._timed_from, self._settled_at):
            for core in self.cores:
                if core.waits:
                    core.release()
            self._hold_clocks(False)
        self._shared.follow()

    def _all_wait(self) -> bool:
        return all(core.waits or core.ended for core in self.cores)

    def _must_hold(self) -> list[CoreRegion]:
        return [core for core in self.cores if core.waits and not core.is_held]

    def _settle(self) -> None:
        """Stop each core that has come to its region. A drain also empties a DRAM's queues."""
        if self._must_hold():
            # A CPU drains only while its thread is active.
            for core in self.cores:
                core.hold(False)
            m5.drain()
            _m5.drain.DrainManager.instance().resume()
            self._catch_up()
            for core in self.cores:
                core.after_drain()
                core.hold(core.waits)
        now = m5.curTick()
        if self._settled_at > now or not (self._all_wait() and any(c.waits for c in self.cores)):
            return
        self._settled_at = now + self._cycle
        if dram := self._dram:
            # Just after its next refresh. gem5 takes tRP off every interval.
            period = dram.tREFI.getValue() - dram.tRP.getValue()
            wait = period - (now - self._timed_from) % period + 2 * dram.tRFC.getValue()
            self._settled_at = now + wait

    def _must_poll(self) -> bool:
        certain = (core.ended or self._shared.is_certain(n) for n, core in enumerate(self.cores))
        return bool(self._endings) and not all(certain)

    def run(
        self, until: Callable[[], bool] = lambda: False, last_tick: int = _LAST_TICK
    ) -> Ending | None:
        """Returns nothing if the simulation can go on."""
        while not until():
            ticks = last_tick - m5.curTick()
            if self._must_hold():
                ticks = 1  # Nothing can be drained before the first tick.
            elif self._settled_at > m5.curTick():
                ticks = self._settled_at - m5.curTick()
            elif self._timeline and any(core.region.counting for core in self.cores):
                if self._timeline.due <= m5.curTick():
                    self._timeline.end_slice(self._shared.stretch)
                ticks = min(ticks, self._timeline.due - m5.curTick())
            event = m5.simulate(
                min(ticks, _POLL_CYCLES * self._cycle) if self._must_poll() else ticks
            )
            cause = event.getCause()
            waited = any(core.waits for core in self.cores)
            self._catch_up(cause)
            for index, core in enumerate(self.cores):
                if waited and core.ended and core.awaits_marker:
                    return Ending(UNMARKED, index)
            paused = cause == _LIMIT and m5.curTick() < _LAST_TICK
            if not paused and cause not in _PASSED_OVER:
                return Ending(cause, event.getCode())
            running = [core for core in self.cores if not core.ended]
            if running and all(core.region.full for core in running):
                return Ending(FULL)
            self._settle()
        return None

    def wait(self, ticks: int) -> Ending | None:
        last_tick = m5.curTick() + ticks
        return self.run(lambda: m5.curTick() >= last_tick, last_tick)

    def run_for(self, cpu: Any, instructions: int) -> Ending | None:
        count = cpu.getCurrentInstCount(0) + instructions
        cpu.scheduleInstStop(0, instructions, REACHED)
        return self.run(lambda: cpu.getCurrentInstCount(0) >= count)

    def pass_over(self, cpus: list[Any], instructions: int) -> Ending | None:
        """Run atomic CPUs for so many instructions each. One that is there waits for the rest."""
        waited_for = list(zip(self.cores, cpus))  # noqa: B905

        def all_are_there() -> bool:
            there = [cpu for _, cpu in waited_for if cpu.totalInsts() >= instructions]
            waited_for[:] = [(c, cpu) for c, cpu in waited_for if cpu not in there and not c.ended]
            if there and waited_for:
                m5.drain()
                for cpu in there:
                    cpu.switchOut()
            for _, cpu in waited_for:
                if cpu.getCurrentInstCount(0) >= instructions - 1:
                    cpu.scheduleInstStop(0, 0, REACHED)
            return not waited_for and not all(core.ended for core in self.cores)

        # An atomic CPU stops one step late, and that step may be a fault.
        for _, cpu in waited_for if instructions > 1 else ():
            cpu.scheduleInstStop(0, instructions - 1, REACHED)
        return self.run(all_are_there)

    def warm_up(self, instructions: int) -> Ending | None:
        self._timed_from = m5.curTick()
        for core in self.cores:
            core.warm_after(instructions)
        self._catch_up()
        return self.run(lambda: all(core.region.warm or core.ended for core in self.cores))

    def finish(self) -> None:
        for core in self.cores:
            core.end(m5.curTick())
        stretches = self._shared.finish()
        self.slices = self._timeline.of(stretches) if self._timeline else []
        m5.stats.dump = m5.stats.reset = lambda: None
        self._marked = False
