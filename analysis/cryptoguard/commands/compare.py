"""Compare the statistics of two gem5 runs that the user made."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends.gem5.stats import Dump, read_dump
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike

# The cores' own counters come first: simInsts goes on counting across a reset.
_INSTRUCTIONS = (
    r".*\.commitStats\d+\.numInsts",
    r"(?!.*\.commit\.).*\.committedInsts",
    r"simInsts|sim_insts",
)


def _instructions(stats: Dump) -> float | None:
    counters = [stats.matching(pattern) for pattern in _INSTRUCTIONS]
    for found in counters:
        if sum(found.values()) >= 1:
            return sum(found.values())
    names = [name for found in counters for name in found]
    if names:
        raise InputError(
            f"{stats.path}: no instruction was counted: {', '.join(names[-3:])} is zero"
        )
    return None


def _seconds(stats: Dump) -> float | None:
    for ticks, rate in (("simTicks", "simFreq"), ("sim_ticks", "sim_freq")):
        if ticks in stats.values:
            return stats.positive(ticks) / (stats.positive(rate) if rate in stats.values else 1e12)
    return None


def _summary(stats: Dump) -> dict[str, Any]:
    cores = stats.matching(r".*\.numCycles")
    seconds = _seconds(stats)
    if not cores and seconds is None:
        raise InputError(
            f"{stats.path} has neither simTicks nor numCycles; is it a gem5 stats.txt?"
        )
    # Cores run side by side, so a run is as long as its longest.
    cycles = stats.positive(max(cores, key=lambda name: cores[name])) if cores else None
    instructions = _instructions(stats)
    return {
        "seconds": seconds,
        "cycles": cycles and round(cycles),
        "instructions": instructions and round(instructions),
        "cpi": sum(cores.values()) / instructions if cores and instructions else None,
        "cores": sum(1 for count in cores.values() if count),
    }


def compare(baseline: PathLike, protected: PathLike, *, dump: int | None = None) -> pd.DataFrame:
    """One row. The overhead is of simulated time, or of cycles where a file has no time."""
    before, after = (_summary(read_dump(Path(path), dump)) for path in (baseline, protected))
    basis = next((key for key in ("seconds", "cycles") if before[key] and after[key]), None)
    if not basis:
        raise InputError("one file has only simTicks and the other only numCycles")

    for key in ("instructions", "cores"):
        if before[key] and after[key] and abs(after[key] / before[key] - 1) > 0.001:
            warn(f"the runs differ in {key}: {before[key]:,} against {after[key]:,}")
    ratio = after[basis] / before[basis]
    if (
        before["cycles"]
        and after["cycles"]
        and abs(after["cycles"] / before["cycles"] - ratio) > 0.01
    ):
        warn("time and cycles grow differently, so the clocks may differ; the overhead is of time")

    row = {"overhead_pct": 100 * (ratio - 1), "basis": basis}
    for key in before:
        row |= {f"baseline_{key}": before[key], f"protected_{key}": after[key]}
    return pd.DataFrame([row])
