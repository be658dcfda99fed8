"""Turn what a gem5 run left behind into a measurement. Its exit code is never trusted."""

from __future__ import annotations

import json
import re
from pathlib import Path

from cryptoguard.backends.base import Limits, Machine, tail
from cryptoguard.backends.gem5.stats import Dump, read_dump
from cryptoguard.results.measurement import Measurement
from cryptoguard.support.errors import VIOLATION, InputError

_WAY_OUT = "; gem5 lacks it, so try the built-in back end, or another C library"
_CRASHES = (
    (r"Out of memory|Unable to find destination", "out-of-memory", "; raise memory.size"),
    (r"simulated time ran past", "time-overflow", ""),
    (r"Page table fault|unmapped address", "segfault", ""),
    (r"(Illegal|Unknown) instruction", "illegal-instruction", ""),
    (r"syscall tkill ", "aborted", "; that call is how musl says that the program aborted"),
    (r"(?i)syscall .*(unimplemented|out of range)", "unknown-syscall", _WAY_OUT),
)
_HALTS = (
    ("integrity violation", VIOLATION),
    ("timestamp overflow", "timestamp-overflow"),
    ("simulated time", "time-overflow"),
    ("", "halted"),
)
_ENDING = re.compile(r"system\.(\w+): T\d+ : syscall Calling ((?:tgkill|exit|exit_group)\(.*?\))")
_READS = "ReadReq|LoadLockedReq"
_WRITES = "WriteReq|WriteLineReq|StoreCondReq|SwapReq"


def _crash(outdir: Path, problem: str) -> Measurement:
    log = tail(outdir / "gem5.log", 1 << 16).decode("utf-8", "replace")
    lines = [line for line in log.partition("--- BEGIN LIBC")[0].splitlines() if line.strip()]
    for line in lines:
        if found := re.search(r"(?:fatal|panic): (.*)", line):
            for pattern, status, advice in _CRASHES:
                if re.search(pattern, found[1]):
                    return Measurement(status, found[1].rstrip(". ") + advice)
    return Measurement("error", f"{problem}; its log ends:\n" + "\n".join(lines[-6:]))


def _figures(stats: Dump, machine: Machine) -> dict[str, float]:
    def total(name: str) -> float:
        return sum(stats.matching(rf"system\.cpu\d*\.{name}").values())

    figures = {
        "instructions": total(r"commitStats0\.numInsts"),
        "cycles": stats.positive("simTicks") // machine.platform["cycle_ticks"],
        "icacheAccesses": total(r"icache\.ReadReq\.accesses::total"),
        "icacheMisses": total(r"icache\.ReadReq\.misses::total"),
        "dcacheReads": total(rf"dcache\.({_READS})\.accesses::total"),
        "dcacheWrites": total(rf"dcache\.({_WRITES})\.accesses::total"),
        "dcacheReadMisses": total(rf"dcache\.({_READS})\.misses::total"),
        "dcacheWriteMisses": total(rf"dcache\.({_WRITES})\.misses::total"),
        "dcacheFills": total(rf"dcache\.({_READS}|{_WRITES})\.mshrMisses::total"),
        "dcacheWritebacks": total(r"dcache\.writebacks::total"),
    }
    if not figures["instructions"]:
        raise InputError("commitStats0.numInsts is zero")
    ours = r"system\.guard\.\w+" if machine.guard else r"system\.memory\.bus\.readCycles"
    return figures | {name.split(".")[-1]: value for name, value in stats.matching(ours).items()}


def _last_calls(trace: Path) -> dict[str, str]:
    """How each core's program ended. gem5 reports only the last to end, and abort() as 0."""
    if not trace.is_file():
        return {}
    with trace.open(encoding="utf-8", errors="replace") as lines:
        return {found[1]: found[2] for found in map(_ENDING.search, lines) if found}


def read(outdir: Path, machine: Machine, limits: Limits) -> Measurement:
    try:
        end = json.loads((outdir / "end.json").read_text())
    except (OSError, ValueError):
        return _crash(outdir, "gem5 did not finish")
    cause = end["cause"]
    if cause.startswith("CryptoGuard: "):
        reason = cause.removeprefix("CryptoGuard: ")
        return Measurement(next(name for start, name in _HALTS if reason.startswith(start)), reason)
    if "limit reached" in cause:
        return Measurement("time-overflow", "simulated time ran past 2^64 ticks")
    if "max instruction count" in cause:
        message = f"the program was still running after {limits.max_instructions} instructions"
        return Measurement("instruction-limit", message)
    if "last active thread" not in cause:
        return _crash(outdir, f"gem5 stopped early ({cause})")
    last_calls = _last_calls(outdir / "syscalls.txt")
    if aborted := [core for core, call in last_calls.items() if call.startswith("tgkill")]:
        where = f" on {aborted[0]}" if len(last_calls) > 1 else ""
        return Measurement("aborted", f"the program aborted{where}")
    if len(set(last_calls.values())) > 1:
        ends = ", ".join(f"{core}: {call}" for core, call in last_calls.items())
        return Measurement("wrong-exit", f"the cores' copies of the program ended unalike ({ends})")
    if not end["warmed_up"]:
        return Measurement("too-short", "the program ended within its warmup")
    try:
        figures = _figures(read_dump(outdir / "stats.txt"), machine)
    except InputError as error:
        return _crash(outdir, f"gem5's statistics are unusable ({error})")
    return Measurement("ok", exit_status=end["code"], figures=figures)
