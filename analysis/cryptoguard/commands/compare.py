"""Compare the statistics of two gem5 runs that the user made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import harmonic_mean

import pandas as pd

from cryptoguard.backends.gem5.stats import read_dump
from cryptoguard.backends.gem5.summary import CoreWork, Summary, each_core, summarise
from cryptoguard.results.failures import WORK_TOLERANCE
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike


def _stats_file(given: PathLike) -> Path:
    path = Path(given)
    inside = [path / "stats.txt", path / "stats.txt.gz"]
    return next((each for each in inside if each.is_file()), inside[0]) if path.is_dir() else path


def _differ(first: float, second: float) -> bool:
    return abs(second - first) > WORK_TOLERANCE * first


def _slowdowns(before: Sequence[CoreWork], after: Sequence[CoreWork]) -> dict[int, float]:
    """By its number, how each of several cores that worked in both runs grew in CPI."""
    if len(before) != len(after):
        return {}
    found = {
        core: second.cycles / second.instructions / (first.cycles / first.instructions)
        for core, (first, second) in enumerate(zip(before, after, strict=True))
        if min(*first, *second) > 0
    }
    return found if len(found) > 1 else {}


def _is_a_mix(before: Sequence[CoreWork], after: Sequence[CoreWork], timed_out: bool) -> bool:
    """Whether the cores did other work, although both runs were stopped by the same rule.

    gem5 stops all the cores when the first or the last has done its instructions.
    """
    first, second = ([core.instructions for core in run] for run in (before, after))
    pairs = list(zip(first, second, strict=True))
    if not any(_differ(*pair) for pair in pairs):
        return False
    if any(bool(one) != bool(other) for one, other in pairs):
        return False
    pairs += [(rule(filter(None, first)), rule(filter(None, second))) for rule in (min, max, sum)]
    return timed_out or any(one and not _differ(one, other) for one, other in pairs)


def _timed_out(before: Summary, after: Summary) -> bool:
    return before.seconds is not None and before.seconds == after.seconds


def _ratio(before: Summary, after: Summary) -> tuple[str, float]:
    """What the overhead is of, and the protected run's cost over the baseline's."""
    timed_out = _timed_out(before, after)
    if timed_out and before.traffic and after.traffic:
        warn("both runs were stopped by the clock, so the overhead is that of their traffic")
        return "traffic", before.traffic / after.traffic

    works = [
        (key, getattr(before, key), getattr(after, key)) for key in ("instructions", "traffic")
    ]
    works = [each for each in works if each[1] and each[2]]
    cause = "both runs were stopped by the clock, and " if timed_out else "the runs "
    for key, first, second in works:
        if _differ(first, second):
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

    With several cores, `coreN.overhead_pct` is the growth in each one's cycles per instruction.

    Args:
        baseline: The unprotected run's stats.txt, or its directory.
        protected: The protected run's, likewise.
        dump: Which dump of the statistics to read: from 1, or -1 for the last.
    """
    dumps = [read_dump(_stats_file(each), dump) for each in (baseline, protected)]
    before, after = map(summarise, dumps)
    first, second = map(each_core, dumps)
    # Without cycles, the CPUs took turns under names that do not tell which core is which.
    slowdowns = _slowdowns(first, second) if before.cycles and after.cycles else {}
    if slowdowns and _is_a_mix(first, second, _timed_out(before, after)):
        warn(
            "the cores did other work in the two runs, as a mix does, so the overhead is that of "
            "their weighted speed-up; for the threads of one program, compare the seconds"
        )
        basis, ratio = "cores", harmonic_mean(slowdowns.values())
    else:
        basis, ratio = _ratio(before, after)
    if before.cores and after.cores and before.cores != after.cores:
        warn(f"the runs differ in cores: {before.cores:,} against {after.cores:,}")
    if before.cycles and after.cycles and before.seconds and after.seconds:
        clocks = after.cycles / before.cycles - after.seconds / before.seconds
        if abs(clocks) > 0.01:
            warn(
                "time and cycles grow differently, so the clocks may differ; the overhead is of "
                + ("cycles" if basis == "cores" else "time")
            )

    row = {"overhead_pct": 100 * (ratio - 1), "basis": basis}
    row |= {f"core{core}.overhead_pct": 100 * (each - 1) for core, each in slowdowns.items()}
    for key, value in asdict(before).items():
        row |= {f"baseline_{key}": value, f"protected_{key}": getattr(after, key)}
    return pd.DataFrame([row])
