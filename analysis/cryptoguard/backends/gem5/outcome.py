"""Turn what a gem5 run left behind into a measurement. Its exit code is never trusted."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from signal import SIGABRT
from typing import Any

from cryptoguard.backends.base import UNMARKED, Limits, Machine
from cryptoguard.backends.gem5.calls import Calls
from cryptoguard.backends.gem5.memories import memory_figures
from cryptoguard.backends.gem5.stats import Dump, read_dumps
from cryptoguard.backends.processes import tail
from cryptoguard.results.measurement import (
    OF_AN_OUTER_CACHE,
    Measurement,
    combined,
    core_figures,
    stat,
)
from cryptoguard.results.timeline import in_equal_parts
from cryptoguard.settings.definitions import OUTER_CACHES
from cryptoguard.support.errors import DEADLOCK, VIOLATION, InputError

LOGS = ("gem5.log", "stats.txt", "config.ini")
_WAY_OUT = "; the built-in back end lacks it too, so build the program without it"
_NO_TIMER = (
    "; gem5 has no timer for rdtime in syscall emulation, so use clock_gettime or rdcycle, or the "
    "built-in back end"
)
_NO_ADDRESSES = (
    "; ulimit -v, ulimit -d or vm.overcommit_memory limits the host's address space, so lift that "
    "limit, as only the pages that a run touches take memory"
)
_CRASHES = (
    (r"invalid access size|for \[0x1\w{15}:", "error", "; a child process needs frames=ordered"),
    (r"Out of memory|Unable to find destination", "out-of-memory", "; raise memory.size"),
    (r"Could not mmap", "error", _NO_ADDRESSES),
    (r"nothing can wake it", DEADLOCK, ""),
    (r"workid greater", "error", "; with a program on each core, keep work ids below 4096"),
    (r"simulated time ran past", "time-overflow", ""),
    (r"Page table fault|unmapped address", "segfault", ""),
    (r"MISCREG_TIME|find CLINT", "illegal-instruction", _NO_TIMER),
    (r"(Illegal|Unknown) instruction", "illegal-instruction", ""),
    (r"syscall (tkill|kill) ", "aborted", "; that call is how musl says that the program aborted"),
    (r"(?i)syscall .*(unimplemented|out of range)", "unknown-syscall", _WAY_OUT),
)
_HALTS = (
    ("integrity violation", VIOLATION),
    ("timestamp overflow", "timestamp-overflow"),
    ("simulated time", "time-overflow"),
    ("", "halted"),
)
_NOTICE = re.compile(r"warn: (?:unlike on Linux, (.*)|ignoring syscall (\w+))")
#: C libraries make these unasked. With no signals and no paging, they have nothing to do.
_HARMLESS = (
    *("set_robust_list", "rseq", "rt_sigaction", "rt_sigprocmask", "sched_yield", "mprotect"),
    *("madvise", "msync", "mlock", "munlock", "mlockall", "munlockall"),
)
_ENDINGS = ("last active thread", "m5_exit", "m5_fail", "the firmware ended")
_READS = "ReadReq|LoadLockedReq"
_FROM_ABOVE = "ReadReq|WriteReq|ReadSharedReq|ReadCleanReq|ReadExReq|UpgradeReq|SCUpgradeReq"
_WRITES = "WriteReq|WriteLineReq|StoreCondReq|SwapReq"


def crash(outdir: Path, problem: str) -> Measurement:
    log = tail(outdir / "gem5.log", 1 << 16).decode("utf-8", "replace")
    lines = [line for line in log.partition("--- BEGIN LIBC")[0].splitlines() if line.strip()]
    for line in lines:
        if found := re.search(
            r"(?:fatal|panic): (?:(?:fatal|panic) condition .*? occurred: )?(.*)", line
        ):
            for pattern, status, advice in _CRASHES:
                if re.search(pattern, found[1]):
                    return Measurement(status, found[1].rstrip(".! ") + advice)
    return Measurement("error", f"{problem}; its log ends:\n" + "\n".join(lines[-6:]))


def notices(outdir: Path) -> list[str]:
    """What the plugin and gem5 have said of system calls that were not as on Linux."""
    found: dict[str, None] = {}
    with (outdir / "gem5.log").open(encoding="utf-8", errors="replace") as log:
        for said in filter(None, map(_NOTICE.search, log)):
            if said[2] not in _HARMLESS:
                found[said[1] or f"gem5 ignored {said[2]}"] = None
    return list(found)


def outer_figures(stats: Dump, machine: Machine, requestors: str = "total") -> dict[str, float]:
    """What the L2 and L3 counted, for the requestors that match a pattern."""
    figures = {}
    # A player's writes stand for write-backs, which are not counted.
    kinds = _FROM_ABOVE if requestors == "total" else _FROM_ABOVE.replace("WriteReq|", "")
    for cache in (each for each in OUTER_CACHES if machine.platform[f"{each}.size"]):
        for ours, theirs in zip(OF_AN_OUTER_CACHE[cache], ("accesses", "misses"), strict=True):
            pattern = rf"system\.{cache}\d*\.({kinds})\.{theirs}::{requestors}"
            figures[ours] = sum(stats.matching(pattern).values())
    return figures


def _figures(stats: Dump, machine: Machine) -> dict[str, float]:
    def total(name: str) -> float:
        return sum(stats.matching(rf"system\.cpu\d*\.{name}").values())

    figures = {
        **dict.fromkeys(
            (stat.instructions, stat.cacheInstructions), total(r"commitStats0\.numInsts")
        ),
        stat.icacheAccesses: total(r"icache\.ReadReq\.accesses::total"),
        stat.icacheMisses: total(r"icache\.ReadReq\.misses::total"),
        stat.dcacheReads: total(rf"dcache\.({_READS})\.accesses::total"),
        stat.dcacheWrites: total(rf"dcache\.({_WRITES})\.accesses::total"),
        stat.dcacheReadMisses: total(rf"dcache\.({_READS})\.misses::total"),
        stat.dcacheWriteMisses: total(rf"dcache\.({_WRITES})\.misses::total"),
        stat.dcacheFills: total(rf"dcache\.({_READS}|{_WRITES})\.mshrMisses::total"),
        stat.dcacheWritebacks: total(r"dcache\.writebacks::total"),
    }
    if machine.platform["dcache.holds"] == "all":
        # The one cache has counted the fetches among its reads.
        fetches, misses = (
            total(rf"dcache\.ReadReq\.{n}::cpu\.inst") for n in ("accesses", "misses")
        )
        figures |= {stat.icacheAccesses: fetches, stat.icacheMisses: misses}
        figures[stat.dcacheReads] -= fetches
        figures[stat.dcacheReadMisses] -= misses
        figures[stat.dcacheFills] -= misses
    return figures | outer_figures(stats, machine) | memory_figures(stats, machine)


def ending(outdir: Path) -> Any:
    """What our script said at its end; nothing, if it did not get there."""
    try:
        return json.loads((outdir / "end.json").read_text())
    except (OSError, ValueError):
        return {}


def halt(cause: str) -> Measurement | None:
    if found := re.fullmatch(r"firmware fault: ([\w-]+): (.*)", cause):
        return Measurement(found[1], found[2])
    if not cause.startswith("CryptoGuard: "):
        return None
    reason = cause.removeprefix("CryptoGuard: ")
    return Measurement(next(name for start, name in _HALTS if reason.startswith(start)), reason)


def over_the_limit(limits: Limits) -> Measurement:
    message = f"the program was still running after {limits.max_instructions} instructions"
    return Measurement("instruction-limit", message)


def abort(outdir: Path, *, copies: bool = False) -> Measurement | None:
    """gem5 reports only the last program to end, and abort() as 0."""
    endings = Calls(outdir).update().endings
    if aborted := [core for core, call in endings.items() if call.startswith("tgkill")]:
        where = f" on {aborted[0]}" if len(endings) > 1 else ""
        signal = int(endings[aborted[0]].rstrip(")").split()[-1], 0)
        what = "aborted" if signal == SIGABRT else f"raised signal {signal}"
        return Measurement("aborted", f"the program {what}{where}")
    if copies and len(set(endings.values())) > 1:
        ends = ", ".join(f"{core}: {call}" for core, call in endings.items())
        return Measurement("wrong-exit", f"the cores' copies of the program ended unalike ({ends})")
    return None


def _of_each_core(outdir: Path, end: Any, shared_cycles: float) -> dict[str, float]:
    """The statistics cover the time in which any core counted, and these only each core's own."""
    statuses = Calls(outdir).update().statuses
    return {
        **core_figures(end["cores"], shared_cycles),
        **{stat.exitOf(core): status for core, status in statuses.items()},
    }


def read(
    outdir: Path, machine: Machine, limits: Limits, *, threaded: bool = False, mix: bool = False
) -> Measurement:
    end = ending(outdir)
    if not end:
        return crash(outdir, "gem5 did not finish")
    cause = end["cause"]
    if halted := halt(cause):
        if end.get("firmware") and cause.startswith("firmware fault"):
            # That a guard has made it fail is an answer, with its figures.
            ran = _counted(outdir, machine, end, early=False, threaded=False)
            halted.figures = ran.figures
        return halted
    if "limit reached" in cause and threaded:
        return Measurement(DEADLOCK, "every thread waits for another, and none can go on")
    if "limit reached" in cause:
        return Measurement("time-overflow", "simulated time ran past 2^64 ticks")
    if "max instruction count" in cause:
        return over_the_limit(limits)
    if cause == UNMARKED:
        return Measurement(UNMARKED, str(end["code"]))
    early = "as measure asks" in cause
    if not early and not any(each in cause for each in _ENDINGS):
        return crash(outdir, f"gem5 stopped early ({cause})")
    if mix and cause.startswith("m5_"):
        message = "gem5 cannot tell which core of a mix called m5_exit or m5_fail; use exit()"
        return Measurement("error", message)
    if aborted := abort(outdir, copies=not (threaded or mix)):
        return aborted
    return _counted(outdir, machine, end, early=early, threaded=threaded)


def _slice(outdir: Path, machine: Machine, found: Mapping[str, float]) -> dict[str, float]:
    # A difference of two sums of reals may lie just below zero.
    stats = Dump(outdir, {name: str(max(0, value)) for name, value in found.items()})
    figures = memory_figures(stats, machine)
    cycles = found["simTicks"] / machine.platform["cycle_ticks"]
    return figures | {stat.sharedCycles: cycles, stat.sharedInstructions: found["instructions"]}


def _counted(
    outdir: Path, machine: Machine, end: Any, *, early: bool, threaded: bool
) -> Measurement:
    if not end["warmed_up"]:
        return Measurement("too-short", "the program ended within its warmup")
    if not end.get("regions", 1):
        message = "no instruction that could be counted lay between its markers; try region=all"
        return Measurement("too-short", message)
    try:
        figures = combined([_figures(dump, machine) for dump in read_dumps(outdir / "stats.txt")])
        figures |= {stat.stoppedEarly: 1} if early else {}
        figures |= end.get("firmware", {})
        for cycles in end.get("marked", ()):
            for name in (stat.markedRegions, stat.regionsOf(cycles)):
                figures[name] = figures.get(name, 0) + 1
        if not figures[stat.instructions] or not figures[stat.cycles]:
            raise InputError("commitStats0.numInsts or simTicks is zero")
    except InputError as error:
        return crash(outdir, f"gem5's statistics are unusable ({error})")
    if len(end.get("cores", ())) > 1:
        figures |= _of_each_core(outdir, end, figures[stat.cycles])
    else:
        figures[stat.threaded] = threaded
    timeline = in_equal_parts([_slice(outdir, machine, each) for each in end.get("timeline", ())])
    return Measurement("ok", exit_status=end["code"], figures=figures, timeline=timeline)
