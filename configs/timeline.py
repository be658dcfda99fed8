"""Read some statistics in slices of time, since to dump them all so often would take too long."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

import m5
from _m5.crypto_guard import slice_cycles
from _m5.stats import ScalarInfo, VectorInfo
from m5.objects import Root


def _statistics(group: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Each with its name in stats.txt, and its group."""
    for each in group.getStats():
        if isinstance(each, (ScalarInfo, VectorInfo)):
            yield f"{path}.{each.name}" + "::total" * isinstance(each, VectorInfo), each, group
    for name, child in group.getStatGroups().items():
        yield from _statistics(child, f"{path}.{name}")


class Timeline:
    def __init__(self, pattern: str, cycle_ticks: int, cpus: list[Any]) -> None:
        found = _statistics(Root.getInstance().system.getCCObject(), "system")
        chosen = [each for each in found if re.fullmatch(pattern, each[0])]
        self._statistics = {name: statistic for name, statistic, _ in chosen}
        self._groups = list({id(group): group for *_, group in chosen}.values())
        self._cycle, self._cpus = cycle_ticks, cpus
        self._first: int | None = None
        self._before = self._read()
        #: Each with the number of its stretch.
        self._slices: list[tuple[int, dict[str, float]]] = []
        #: When the slice in hand should end.
        self.due = 0

    def _read(self) -> dict[str, float]:
        for group in self._groups:
            group.preDumpStats()
        return {
            **{
                name: each.total if name.endswith("::total") else each.value
                for name, each in self._statistics.items()
            },
            "simTicks": m5.curTick(),
            "instructions": sum(cpu.totalInsts() for cpu in self._cpus),
        }

    def end_slice(self, stretch: int) -> None:
        now = self._read()
        self._slices.append((stretch, {name: now[name] - self._before[name] for name in now}))
        self._before = now
        self._first = m5.curTick() if self._first is None else self._first
        counted = (m5.curTick() - self._first) // self._cycle
        self.due = m5.curTick() + self._cycle * slice_cycles(counted)

    def restart(self) -> None:
        """The statistics have been reset."""
        self._before = self._read()

    def of(self, stretches: Collection[int]) -> list[dict[str, float]]:
        return [each for stretch, each in self._slices if stretch in stretches]
