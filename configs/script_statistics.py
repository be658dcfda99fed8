"""Work out which of its dumps a user's script means to be counted."""

from __future__ import annotations

from typing import Any

import m5
from _m5.crypto_guard import Region

Event = Region.Event


class ScriptStatistics:
    """The script's resets and dumps, and its guest's, are the markers of its region."""

    def __init__(self, marked: bool) -> None:
        self._marked = marked
        self._start: int | None = None
        #: Each event with its tick.
        self._events: list[tuple[Any, int]] = []
        self._dump, self._reset = m5.stats.dump, m5.stats.reset
        m5.stats.dump, m5.stats.reset = self.dump, self.reset

    def start(self) -> None:
        if self._start is None:
            self._start = m5.curTick()

    def dump(self, *_: Any, **__: Any) -> None:
        # gem5 writes one dump in a tick.
        repeated = any(e != Event.Reset and t == m5.curTick() for e, t in self._events[-2:])
        if self._marked and not repeated:
            self._dump()
            self._events.append((Event.Dump, m5.curTick()))

    def reset(self) -> None:
        now = m5.curTick()
        if self._start in (None, now):
            self._reset()
        elif self._marked:
            self._reset()
            if self._events[-1:] == [(Event.Dump, now)]:
                self._events[-1] = Event.DumpAndReset, now
            else:
                self._events.append((Event.Reset, now))

    def finish(self) -> dict[str, Any]:
        """The places in stats.txt of the dumps that count, or else an error."""
        self._marked = True
        region, kept = Region(True, False, 0), []
        dumps = [(e, tick) for e, tick in self._events if e != Event.Reset]
        for event, tick in self._events:
            # A dump at the last tick only closes the region, even if a reset follows it.
            at_the_end = tick == m5.curTick()
            if event == Event.Dump and not region.counting and not at_the_end:
                return {"error": "it dumps statistics again with no reset between; try region=all"}
            meant = Event.Dump if at_the_end and event != Event.Reset else event
            if region.on(meant, 0) == Region.Effect.Keep:
                kept.append(dumps.index((event, tick)))
        if region.on(Event.Exit, 0) == Region.Effect.Keep:
            self.dump()
            kept.append(-1)
        return {"dumps": kept}
