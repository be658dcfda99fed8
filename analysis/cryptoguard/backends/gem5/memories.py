"""What gem5's statistics say of the guards, the memories and the last cache's misses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.backends.base import Machine
from cryptoguard.backends.builtin.binding import native
from cryptoguard.backends.gem5.stats import Dump
from cryptoguard.results.measurement import OF_EACH_GUARD, combined, stat
from cryptoguard.settings.definitions import OUTER_CACHES
from cryptoguard.settings.guard import each_guard
from cryptoguard.settings.hosts import EVENTS

_WAYS = {"reads": (stat.readsOf, stat.readCycles), "writes": (stat.writesOf, stat.writeCycles)}
_MISSES = "(overallMshrMisses|overallMshrMissLatency|demandMshrMisses)::total"
#: It matches every statistic that is read here, but simTicks.
PATTERN = (
    rf"system\.(guard\d*\.\w+|memory\.bus\.\w+|(l[23]\d*|cpu\d*\.[id]cache)\.{_MISSES}"
    r"|(far_)?channels\d*\.dram(_2)?\.(\w+(Bursts|RowHits)|dramBytes\w+|rank\d\.totalEnergy))"
)


def _total(stats: Dump, pattern: str) -> float:
    return sum(stats.matching(rf"system\.{pattern}").values())


def _of_the_guards(stats: Dump, machine: Machine) -> dict[str, float]:
    def of(prefix: str) -> dict[str, float]:
        found = stats.matching(rf"system\.{prefix}")
        return {name.split(".")[-1]: value for name, value in found.items()}

    if not machine.guard:
        return of(r"memory\.bus\.(read|write)Cycles")
    others = range(len(each_guard(machine.guard)) - 1)
    guards = [*(of(rf"guard{index}\.\w+") for index in others), of(r"guard\.\w+")]
    figures = combined(guards)
    for index, counts in enumerate(guards if others else ()):
        figures |= {stat.ofGuard(index, name): counts[name] for name in OF_EACH_GUARD}
    return figures


def _of_a_chips_memory(stats: Dump, index: int, name: str) -> dict[str, float]:
    """In a baseline."""
    bus, figures = f"system.memory{index}.bus", {}
    for way, (transfers, total) in _WAYS.items():
        figures[transfers(name)] = stats.number(f"{bus}.{way}")
        figures[total] = stats.number(f"{bus}.{total}")
    return figures


def _of_a_dram(
    stats: Dump, channels: str, memory: Mapping[str, Any], cycle: int
) -> dict[str, float]:
    def total(name: str) -> float:
        return _total(stats, rf"{channels}\d*\.dram(_2)?\.{name}")

    name, moved = memory["name"], (total("dramBytesRead"), total("dramBytesWritten"))
    ticks = sum(moved) * native.dram_ticks_per_byte(memory["dram"]) / memory["channels"]
    return {
        **{stat.bytesOf(name, bool(way)): count for way, count in enumerate(moved)},
        stat.busyOf(name): ticks / cycle,
        stat.picojoulesOf(name): total(r"rank\d\.totalEnergy"),
        stat.dramBursts: total("(read|write)Bursts"),
        stat.dramRowHits: total("(read|write)RowHits"),
    }


def _of_the_misses(stats: Dump, platform: Mapping[str, Any]) -> dict[str, float]:
    """A cache times a miss from before it has looked the line up, and we from after."""
    outer = [each for each in OUTER_CACHES if platform[f"{each}.size"]]
    caches = rf"{outer[-1]}\d*" if outer else r"cpu\d*\.[id]cache"
    look_up = platform[f"{outer[-1]}.latency"] if outer else 1
    ticks = _total(stats, rf"({caches}\.overallMshrMissLatency::total|player\d*\.missTicks)")
    looking = look_up * _total(stats, rf"{caches}\.demandMshrMisses::total")
    return {
        stat.misses: _total(stats, rf"({caches}\.overallMshrMisses::total|player\d*\.misses)"),
        stat.missCycles: ticks / platform["cycle_ticks"] - looking,
    }


def memory_figures(stats: Dump, machine: Machine) -> dict[str, float]:
    """With the cycles."""
    platform, parts = machine.platform, [_of_the_guards(stats, machine)]
    is_chip, cycle = "chip" in platform, platform["cycle_ticks"]
    for index, memory in enumerate(platform["memories"]):
        if memory["dram"]:
            parts.append(_of_a_dram(stats, "far_channels" if index else "channels", memory, cycle))
        elif memory["bus"]:
            busy = stats.number(f"system.memory{index if is_chip else ''}.bus.busyCycles")
            parts.append({stat.busyOf(memory["name"]): busy})
            if is_chip and not machine.guard:
                parts.append(_of_a_chips_memory(stats, index, memory["name"]))
    if platform["host"] == EVENTS:
        parts.append(_of_the_misses(stats, platform))
    return combined(parts) | {stat.cycles: stats.number("simTicks") // cycle}
