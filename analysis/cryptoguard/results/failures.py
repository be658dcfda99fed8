"""Why a run is no good, or why a baseline and a protected run cannot be compared."""

from __future__ import annotations

import math

from cryptoguard.programs.workload import Workload
from cryptoguard.results import chip_figures
from cryptoguard.results.measurement import Measurement, log_name, stat
from cryptoguard.results.sampling import FEWEST_SAMPLES
from cryptoguard.settings import Point
from cryptoguard.settings.definitions import UNCOUNTED

#: The share by which the work of two runs may differ.
WORK_TOLERANCE = 0.001
#: Printing another time takes a few instructions more or fewer, however short the program.
PRINTING_SLACK = 500
_EXPECTED = "; a manifest can set expected_exit"


def _last_line(run: Measurement, core: int = 0) -> str:
    stderr, stdout = (run.logs.get(log_name(each, core), b"") for each in ("stderr", "stdout"))
    said = (stderr or stdout).strip().splitlines()
    return f"'{said[-1].decode('utf-8', 'replace')[:200]}'" if said else ""


def failure_of(workload: Workload, run: Measurement) -> tuple[str, str] | None:
    """The status and the message of one run that is no good."""
    if run.status == "stuck" or (run.status == "aborted" and workload.is_firmware):
        last = _last_line(run)
        return run.status, run.message + f"; the last line that it printed is {last}" * bool(last)
    if run.status != "ok":
        return run.status, run.message
    wrong = run.wrong_exit(workload.expected_exits)
    if not wrong:
        return None
    core, status, expected = wrong
    last = f" after {said}" if (said := _last_line(run, core)) else ""
    who = f"{workload.mix[core].name}, on core {core}," if workload.mix else "the program"
    return "wrong-exit", (
        f"{who} exited with status {status}{last}, where {expected} was expected{_EXPECTED}"
    )


def _tolerance(point: Point, base: Measurement) -> float:
    """A core may pass a count by some instructions, and threads spin for as long as they wait."""
    by_counts = any(point[key] for key in (*UNCOUNTED, "measure"))
    if point["cores"] > 1 and base.figures.get(stat.threaded):
        # Only a region that ends after a count of instructions can hold other work.
        return 10 * WORK_TOLERANCE if base.stopped_early else math.inf
    loose = by_counts or "config" in point.settings
    return WORK_TOLERANCE * (10 if loose and point["cores"] > 1 else 1)


def has_work(*runs: Measurement) -> bool:
    return all(
        each.figures.get(stat.workCycles, each.figures.get(stat.cycles))
        and each.figures.get(stat.instructions, 1) > each.figures.get(stat.idleInstructions, -1)
        for each in runs
    )


def failure_of_pair(
    workload: Workload, point: Point, base: Measurement, guarded: Measurement, share: float | None
) -> tuple[str, str] | None:
    if failure := failure_of(workload, base):
        return failure
    is_timed = chip_figures.is_timed(base.figures)
    if failure := failure_of(workload, guarded):
        status, message = failure
        return (
            (status, f"only the protected run failed: {message.removesuffix(_EXPECTED)}")
            if is_timed
            else failure
        )
    if (windows := guarded.figures.get(stat.samples, FEWEST_SAMPLES)) < FEWEST_SAMPLES:
        return "too-short", (
            f"sample={point['sample']} measured {windows:.0f} window(s), and an interval needs "
            f"{FEWEST_SAMPLES}; set sample=auto"
        )
    if not has_work(base, guarded):
        cause = "was idle" if is_timed else "retired within one cycle"
        return "too-short", f"all that was counted {cause}; measure more"
    if is_timed:
        return None  # Each run has seen its own time, and may print it.
    if base.output != guarded.output:
        return "output-differs", (
            "the protected run's output differs from the baseline's; if the program prints "
            "times, name those lines in its manifest's ignore_lines"
        )
    work, unit = (
        (stat.instructions, "instructions")
        if stat.instructions in base.figures
        else ("traffic", "packets")
    )
    tolerance = _tolerance(point, base) if share is None else share
    places = {stat.instructionsOf(core): f" on core {core}" for core in range(len(workload.mix))}
    for name, place in {work: "", **places}.items():
        before, after = (round(run.figures.get(name, 0)) for run in (base, guarded))
        if abs(after - before) <= max(tolerance * before, PRINTING_SLACK * (work != "traffic")):
            continue
        advice = (
            "gem5 counts measure on the first core, even while that spins, so mark the region or "
            "use the built-in back end"
            if base.figures.get(stat.threaded)
            else "if it works until its clock says stop, give it a fixed amount of work"
            + (", or use the built-in back end" * ("config" not in point.settings))
        )
        return "work-differs", (
            f"the protected run did {after:,} {unit}{place} and the baseline {before:,}, so their "
            f"times cannot be compared; {advice}"
        )
    return None
