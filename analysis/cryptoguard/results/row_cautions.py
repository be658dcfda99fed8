"""What could mislead in a row, whatever the others hold. One run needs no pandas for this."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cryptoguard.results.sampling import POINTS
from cryptoguard.settings import chip, declared, ranges
from cryptoguard.settings.keys import part_of
from cryptoguard.support import values
from cryptoguard.support.native import core

#: A usable row of results, with None for a gap.
Row = Mapping[Any, Any]

BUSY_SHARE: float = core.BUSY_SHARE
#: Misses in 1,000 instructions, and a share of all misses.
_FEW_MISSES, _MUCH_CODE = 0.1, 0.25
#: A share of the instructions.
_OTHER_WORK = 0.05
_INSTRUCTIONS = re.compile(r"(core\d+\.)?instructions")
_READ = (
    *("workload", "scheme", "engine", "trace_model", "notices", "overhead_pct", "llc_mpki"),
    *("dcache_fills", "dcache_reads", "dcache_writebacks", "guard_writes", "engine_busy_cycles"),
    *("shared_cycles", "protected_cycles", "clock", "measure", "icache.size", "memory.channels"),
    *("guard.protect", "guard.engines", "guard.clock", "guard.scheme", "guard.ranges"),
    *("overloaded", "baseline_load_pct", "interrupts", "protected_instructions", "dma_underruns"),
    *("samples", "far.share", "threaded", "backend"),
)


def is_read(column: str) -> bool:
    """Whether any caution here depends on it."""
    return column in _READ or bool(part_of(column) or _INSTRUCTIONS.fullmatch(column))


def where(workloads: Sequence[str], rows_in_all: int) -> str:
    """Some rows, by the workload of each."""
    names = list(dict.fromkeys(workloads))
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return listed if rows_in_all == 1 else f"{len(workloads)} of {rows_in_all} rows ({listed})"


def repeats_key_stream(row: Row) -> str:
    """The scheme, if one that is safe only for read-only memory protects what is written."""
    guards = ranges.guards(row) or {(row["scheme"], None): [{"read_only": False}]}
    for (scheme, _), memories in guards.items() if row["guard_writes"] else ():
        is_for_reading = declared.SCHEMES.get(declared.scheme_behind(scheme), {}).get("read_only")
        if is_for_reading and not all(each["read_only"] for each in memories):
            return scheme
    return ""


def engine_count(row: Row) -> int:
    if row["guard.engines"] != "per-channel":
        return int(row["guard.engines"])
    if row["far.share"]:
        return int(row["memory.channels"]) * bool(row["far.share"] < 100) + 1
    buses = sum(not each["on_chip"] for each in chip.parts(row, "memories"))
    return buses or int(row["memory.channels"])


def _is_engine_bound(row: Row) -> bool:
    busy = (row["engine_busy_cycles"] or 0) / engine_count(row)
    if row["clock"] != row["guard.clock"]:
        busy *= float(values.hertz(row["clock"]) / values.hertz(row["guard.clock"]))
    return bool(busy > BUSY_SHARE * (row["shared_cycles"] or row["protected_cycles"]))


def _leaves_code_uncharged(row: Row) -> bool:
    if row["guard.protect"] != "data" or row["engine"] == "none":
        return False
    if None in (row["llc_mpki"], row["instructions"], row["dcache_fills"]):
        return bool(row["icache.size"] == 0)
    misses = row["llc_mpki"] * row["instructions"] / 1000
    return bool(misses - row["dcache_fills"] > max(_MUCH_CODE * misses, row["instructions"] / 1000))


def _hardly_uses_memory(row: Row) -> bool:
    if row["llc_mpki"] is None or row["llc_mpki"] >= _FEW_MISSES:
        return False
    # A trace of misses may hold nothing but writes, and so may a cache that writes through.
    writes = row["guard_writes"]
    if writes is None and row["dcache_reads"] is None:
        writes = row["dcache_writebacks"]
    return bool(1000 * (writes or 0) < _FEW_MISSES * row["instructions"])


def _ended_early(row: Row) -> bool:
    counts = (count for name, count in row.items() if _INSTRUCTIONS.fullmatch(name))
    is_count = row["measure"] and not isinstance(row["measure"], str)
    # Firmware's idle instructions count toward measure, and are in no column.
    return bool(is_count and row["baseline_load_pct"] is None) and any(
        n is not None and n < row["measure"] for n in counts
    )


def _doubts_of_firmware(row: Row) -> Iterator[tuple[str, str]]:
    if row["overloaded"]:
        also = ", as it is with no guard" * (row["baseline_load_pct"] >= 100)
        yield "the core is overloaded in ", f"{also}: the firmware cannot keep its pace"
    elif row["baseline_load_pct"] == 100 and row["interrupts"]:
        yield (
            "the firmware takes interrupts but never idles in ",
            ", so all its time counts as work; if it has an idle task, name that with idle=NAME",
        )
    if row["dma_underruns"]:
        yield "a DMA stream is served too late in ", "; see dma_underruns"


def _other_work(row: Row) -> str:
    """Why the two runs' work differs, if it does. gem5 counts threads that spin."""
    done = row["protected_instructions"]
    if not done or abs(done / row["instructions"] - 1) <= _OTHER_WORK:
        return ""
    if not row["threaded"]:
        return "each saw its own time; docs/firmware.md says how they are compared"
    if row["backend"] == "gem5":
        return ""
    return "what threads do depends on their timing; several layouts show how much is chance"


def _doubts(row: Row) -> Iterator[tuple[str, str]]:
    """Each as the words before the rows that it is about, and those after them."""
    memories = chip.parts(row, "memories")
    if row["trace_model"]:
        yield "in ", f", {row['trace_model']}"
    if row["notices"]:
        yield (
            "in ",
            f", {'' if memories else 'a system call was not as on Linux: '}{row['notices']}",
        )
    if scheme := repeats_key_stream(row):
        fixed = "+".join(m["name"] for m in memories if m["read_only"] and m["protected"])
        advice = f"set guard.ranges={fixed}" if fixed else "narrow guard.ranges"
        yield (
            f"{scheme} is safe only for read-only memory, and in ",
            " it protects memory that is written, so its key stream repeats; "
            f"{advice}, or choose another scheme",
        )
    if row["engine"] != "none" and row["engine_busy_cycles"] == 0:
        yield "no timed access reached protected memory in ", "; see guard.ranges"
    elif _hardly_uses_memory(row):
        yield (
            "memory is hardly used in ",
            ": the last cache misses less than once in 10,000 instructions, so no scheme can cost "
            "much",
        )
    yield from _doubts_of_firmware(row)
    if cause := _other_work(row):
        yield f"the two runs differ by over {_OTHER_WORK:.0%} in their work in ", f", since {cause}"
    if _leaves_code_uncharged(row):
        yield (
            "over a quarter of the reads from memory in ",
            " fetch instructions, which are not charged; guard.protect=all protects them too",
        )
    if _ended_early(row):
        yield (
            "fewer instructions were counted in ",
            " than measure asks for, since the workload ended"
            + "; loop=true starts it again" * (not memories),
        )
    if row["samples"] == 0:
        yield (
            "sample=auto timed every instruction in ",
            f": the workload is too short{', or its threads too unlike,' * bool(row['threaded'])} "
            f"for windows to reach ±{POINTS} point",
        )
    if row["overhead_pct"] < 0:
        yield (
            "the overhead is negative in ",
            ": the guard has moved some accesses to a better time, so read it as noise and not as "
            "a gain",
        )
    if _is_engine_bound(row):
        yield (
            "the engine is the limit in ",
            f": it is busy for over {BUSY_SHARE:.0%} of the run, so the figure is mostly that of "
            "its issue interval",
        )


def row_cautions(good: Sequence[Row], rows_in_all: int) -> list[str]:
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in good:
        for doubt in _doubts(row):
            found[doubt].append(row["workload"])
    return [before + where(names, rows_in_all) + after for (before, after), names in found.items()]
