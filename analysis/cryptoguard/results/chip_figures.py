"""Firmware's time at work, its load and its worst cases. docs/firmware.md has the rules."""

from __future__ import annotations

import bisect
import math
from itertools import accumulate
from typing import Any

from cryptoguard.results.measurement import Figures, combined, stat

RUNS = ("baseline", "protected")
#: The percentiles of a distribution that a row keeps.
PERCENTILES = (*range(0, 100, 5), 98, 99, 100)
#: Before a number of cycles: how many regions, or interrupts, took that long.
_TALLIES = {
    kind: name(0).removesuffix("0")
    for kind, name in (("region", stat.regionsOf), ("interrupt", stat.interruptsOf))
}
#: A core has fallen behind if one stretch of work has this share of the run, and these interrupts.
_BEHIND_SHARE, _BEHIND_INTERRUPTS = 0.75, 4


def is_timed(figures: Figures) -> bool:
    """Whether it is of firmware that depends on time."""
    return stat.workCycles in figures


def _at_work(figures: Figures) -> dict[str, float]:
    instructions = figures[stat.instructions] - figures[stat.idleInstructions]
    counts = dict.fromkeys((stat.instructions, stat.cacheInstructions), instructions)
    return {**figures, **counts, stat.cycles: figures[stat.workCycles]}


def comparable(base: Figures, run: Figures, slack: float) -> tuple[Figures, Figures, float]:
    """The figures of the time at work, with the protected run's scaled to the baseline's work.

    More work is part of the cost, as when it meets more ticks, unless `measure` cut the runs off.
    Less is scaled up if it differs by more than `slack` instructions. The factor comes last.
    """
    if not (is_timed(base) and is_timed(run)):
        return base, run, 1
    base, run = _at_work(base), _at_work(run)
    before, after = base[stat.instructions], run[stat.instructions]
    is_cut = stat.stoppedEarly in base or stat.stoppedEarly in run
    differs = before - after > slack or (is_cut and after - before > slack)
    factor = before / after if differs and after > 0 else 1
    waits = {name: run[name] for name in (stat.idleCycles, stat.sleepCycles)}
    return base, combined([run], [factor]) | waits, factor


def _has_fallen_behind(run: Figures) -> bool:
    is_long = run[stat.stretchCycles] >= _BEHIND_SHARE * run[stat.runCycles]
    return is_long and run[stat.stretchInterrupts] >= _BEHIND_INTERRUPTS


def loads(base: Figures, run: Figures, factor: float) -> dict[str, Any]:
    """From each run's own figures. An overloaded core's load is what it would need to keep up."""
    if not (is_timed(base) and is_timed(run)):
        return {}
    before, after = (each[stat.runWorkCycles] / each[stat.runCycles] for each in (base, run))
    idle, left = (each[stat.runCycles] - each[stat.runWorkCycles] for each in (base, run))
    before = 1 if _has_fallen_behind(base) else before
    needed = before * factor * run[stat.runWorkCycles] / max(base[stat.runWorkCycles], 1)
    # Firmware that rests for as long after any work has no pace to keep.
    keeps_a_pace = idle > 0 and abs(left * factor - idle) > idle / 2
    overloaded = _has_fallen_behind(run) or (needed > 1 and keeps_a_pace)
    return {
        "baseline_load_pct": 100 * before,
        "protected_load_pct": 100 * (max(needed, 1) if overloaded else after),
        "overloaded": int(overloaded),
    }


def worst_cases(base: Figures, run: Figures) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for kind, prefix in _TALLIES.items():
        for which, figures in zip(RUNS, (base, run), strict=True):
            names = (name for name in figures if name.startswith(prefix))
            times = sorted((int(name.removeprefix(prefix)), figures[name]) for name in names)
            if not times:
                continue
            ranks = list(accumulate(count for _, count in times))
            at = {
                share: times[bisect.bisect_left(ranks, math.ceil(share * ranks[-1] / 100))][0]
                for share in PERCENTILES
            }
            columns |= {
                f"{kind}s": round(ranks[-1]),
                f"{which}_{kind}_max_cycles": at[100],
                f"{which}_{kind}_p99_cycles": at[99],
                f"{which}_{kind}_percentiles": " ".join(map(str, at.values())),
            }
    return columns
