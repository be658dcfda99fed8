"""Why a scheme costs what it does: a miss's time by cause, the load on memory, and its energy."""

from __future__ import annotations

from typing import Any

from cryptoguard.results.chip_figures import RUNS
from cryptoguard.results.columns import CAUSES, MISS_CAUSES
from cryptoguard.results.measurement import Figures, stat
from cryptoguard.settings import Point
from cryptoguard.settings.chip import Part
from cryptoguard.settings.tiers import FAR, NEAR

_WAITING = "miss_added_waiting_cycles"


def _misses(base: Figures, run: Figures) -> dict[str, float]:
    reads = run[stat.fills] + run[stat.freeFills]
    if not reads:
        return {}
    causes = {
        column: run[name] / reads for column, name in zip(MISS_CAUSES, CAUSES.values(), strict=True)
    }
    if base.get(stat.misses) and run.get(stat.misses):
        before, after = (each[stat.missCycles] / each[stat.misses] for each in (base, run))
    elif stat.readCycles in base and stat.misses not in base:
        # A core that stops for each miss makes the same ones, and none waits above the guard.
        before, after = base[stat.readCycles] / reads, run[stat.lineCycles] / reads
        after += sum(causes.values())
    else:
        return {}
    # The guard sees only its own queues. The rest is spent in those above it, and in memory's.
    causes[_WAITING] += after - before - sum(causes.values())
    return {"baseline_miss_cycles": before, "protected_miss_cycles": after, **causes}


def _bytes(run: Figures, memory: str) -> list[float]:
    return [run.get(stat.bytesOf(memory, written), 0) for written in (False, True)]


def _busy_cycles(run: Figures, memory: Part, cycle_ticks: int) -> float:
    """Of its channels, or of the busier way of its link."""
    busy = run[stat.busyOf(memory["name"])]
    if "link" not in memory:
        return busy
    seconds = max(_bytes(run, memory["name"])) / memory["link"]["rate"]
    return float(max(busy, seconds * 1e12 / cycle_ticks))


def _executed(run: Figures) -> float:
    """The instructions that a memory's figures span, where cores run on past their regions."""
    if stat.sharedCycles not in run:
        return 0
    return run.get(stat.sharedInstructions, run.get(stat.cacheInstructions, 0))


def _of_the_memories(point: Point, run: Figures, work: float) -> dict[str, float]:
    """`work` scales the amounts."""
    memories, cycle = point.platform["memories"], point.platform["cycle_ticks"]
    names = [each["name"] for each in memories]
    figures = {}
    if all(stat.busyOf(name) in run for name in names):
        busiest = max(_busy_cycles(run, each, cycle) for each in memories)
        figures["bandwidth_pct"] = 100 * busiest / run.get(stat.sharedCycles, run[stat.cycles])
    if run.get(stat.dramBursts):
        figures["row_hit_pct"] = 100 * run[stat.dramRowHits] / run[stat.dramBursts]
    if all(energies := [run.get(stat.picojoulesOf(name), 0) for name in names]):
        figures["dram_energy_nj"] = work * sum(energies) / 1000
    if FAR in names:
        figures |= {f"{tier}_bytes": round(work * sum(_bytes(run, tier))) for tier in (NEAR, FAR)}
    return figures


def explanations(point: Point, base: Figures, run: Figures) -> dict[str, Any]:
    """Firmware has figures of its own, and little is known of a user's board."""
    if "chip" in point.platform or "memories" not in point.platform:
        return {}
    columns: dict[str, Any] = _misses(base, run)
    work = _executed(run) / _executed(base) if _executed(base) and _executed(run) else 1
    for which, figures, scale in zip(RUNS, (base, run), (work, 1), strict=True):
        found = _of_the_memories(point, figures, scale)
        columns |= {f"{which}_{name}": value for name, value in found.items()}
    if "protected_row_hit_pct" in columns:
        columns["row_hit_pct"] = columns.pop("protected_row_hit_pct")
    return columns
