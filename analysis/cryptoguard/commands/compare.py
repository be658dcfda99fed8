"""Compare the statistics of two gem5 runs that the user made."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from cryptoguard.backends.gem5.stats import read_dump
from cryptoguard.backends.gem5.summary import Summary, summarise
from cryptoguard.results.rows import WORK_TOLERANCE
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike


def _stats_file(given: PathLike) -> Path:
    path = Path(given)
    inside = [path / "stats.txt", path / "stats.txt.gz"]
    return next((each for each in inside if each.is_file()), inside[0]) if path.is_dir() else path


def _ratio(before: Summary, after: Summary) -> tuple[str, float]:
    """What the overhead is of, and the protected run's cost over the baseline's."""
    timed_out = before.seconds is not None and before.seconds == after.seconds
    if timed_out and before.traffic and after.traffic:
        warn("both runs were stopped by the clock, so the overhead is that of their traffic")
        return "traffic", before.traffic / after.traffic

    works = [
        (key, getattr(before, key), getattr(after, key)) for key in ("instructions", "traffic")
    ]
    works = [each for each in works if each[1] and each[2]]
    cause = "both runs were stopped by the clock, and " if timed_out else "the runs "
    for key, first, second in works:
        if abs(second / first - 1) > WORK_TOLERANCE:
            raise InputError(
                f"{cause}differ in {key}: {first:,} against {second:,}; an overhead needs equal "
                "work, so stop both at the same instruction or marker"
            )
    if timed_out and not works:
        raise InputError(f"{cause}count no instructions or traffic to tell their work by")
    if not works:
        warn("the files count no instructions or traffic, so the work may differ")

    if before.seconds and after.seconds:
        return "seconds", after.seconds / before.seconds
    if before.cycles and after.cycles:
        return "cycles", after.cycles / before.cycles
    raise InputError("one file has only simTicks and the other only numCycles")


def compare(baseline: PathLike, protected: PathLike, *, dump: int | None = None) -> pd.DataFrame:
    """The overhead between two gem5 runs, as one row. Its `basis` says what was compared.

    Args:
        baseline: The unprotected run's stats.txt, or its directory.
        protected: The protected run's, likewise.
        dump: Which dump of the statistics to read: from 1, or -1 for the last.
    """
    before, after = (
        summarise(read_dump(_stats_file(each), dump)) for each in (baseline, protected)
    )
    basis, ratio = _ratio(before, after)
    if before.cores and after.cores and before.cores != after.cores:
        warn(f"the runs differ in cores: {before.cores:,} against {after.cores:,}")
    if before.cycles and after.cycles and abs(after.cycles / before.cycles - ratio) > 0.01:
        warn("time and cycles grow differently, so the clocks may differ; the overhead is of time")

    row = {"overhead_pct": 100 * (ratio - 1), "basis": basis}
    for key, value in asdict(before).items():
        row |= {f"baseline_{key}": value, f"protected_{key}": getattr(after, key)}
    return pd.DataFrame([row])
