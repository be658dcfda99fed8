"""The columns of results, with their types and meanings, and the statuses of a row.

docs/generate.py makes the manual's page of columns from this.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from cryptoguard.results.cores import is_core_column
from cryptoguard.results.measurement import stat
from cryptoguard.settings import KEYS, declared
from cryptoguard.settings.keys import part_of
from cryptoguard.support.native import core

FORMAT_VERSION = 1

CAUSES = {
    "added_engine_cycles": stat.addedEngineCycles,
    "added_transfer_cycles": stat.addedTransferCycles,
    "added_rmw_cycles": stat.addedRmwCycles,
    "added_rekey_cycles": stat.addedRekeyCycles,
    "added_waiting_cycles": stat.addedWaitCycles,
}
CAUSE_NAMES = dict(
    zip(
        CAUSES,
        ("engine", "tag and group transfers", "read-modify-write", "re-encryption", "waiting"),
        strict=True,
    )
)
#: The same causes, for a mean miss.
MISS_CAUSES = [f"miss_{column}" for column in CAUSES]
TRAFFIC = {
    f"{kind}_traffic_bytes": f"{kind}Bytes"
    for kind in ("data", "tag", "counter", "node", "reencryption")
}
#: Only `synergy` has any, and results that are older than it have no such column.
PARITY = "parity_traffic_bytes"
#: The parts of node_traffic_bytes, from the level above the counters. The last has all higher.
LEVELS = {f"level{level}_traffic_bytes": f"level{level}Bytes" for level in range(1, 9)}
#: Transfers of counter blocks, which are level 0, and of nodes, as any kind of traffic.
METADATA = {
    f"metadata_{way}": {f"level{n}_{way}": f"level{n}{way.title()}" for n in range(9)}
    for way in ("reads", "writes")
}
COUNTS = {
    "dcache_reads": stat.dcacheReads,
    "dcache_writes": stat.dcacheWrites,
    "dcache_fills": stat.dcacheFills,
    "dcache_writebacks": stat.dcacheWritebacks,
    "trace_reads": stat.traceReads,
    "trace_writes": stat.traceWrites,
    "guard_fills": stat.fills,
    "guard_writes": stat.writebacks,
    "read_modify_writes": stat.readModifyWrites,
    **declared.COUNTERS,
    "engine_busy_cycles": stat.engineBusyCycles,
    "unverified_cycles": stat.unverifiedCycles,
    **TRAFFIC,
    PARITY: stat.parityBytes,
    **LEVELS,
    **METADATA["metadata_reads"],
    **METADATA["metadata_writes"],
}
#: Before a memory's name: the transfers that the caches asked of it.
OF_A_MEMORY = (stat.readsOf(""), stat.writesOf(""))
STORAGE = {
    "timestamp_bytes": "The timestamps, which lie on chip.",
    "onchip_bytes": "The timestamps with their written bits, the data of the metadata and tag "
    "caches, and the tree's root.",
    "tag_bytes": "All tags or MACs.",
    "offchip_bytes": "The tags that are not in ECC bits, with counters, nodes and parity.",
    "ecc_bytes": "The tags that lie in ECC bits, with what the counters of "
    "`guard.variant=artifact` spill.",
    "counter_bytes": "The counters' part of `offchip_bytes`.",
    "node_bytes": "The tree nodes' part of `offchip_bytes`.",
    "tree_levels": "The levels of nodes, including the root on chip.",
}

#: Every column in order, with its pandas type.
COLUMNS = {
    **dict.fromkeys(("workload", "backend", "status", "scheme", "engine"), "object"),
    **dict.fromkeys(("dcache_bytes", "icache_bytes", "line_bytes", "instructions"), "Int64"),
    **dict.fromkeys(("baseline_cycles", "protected_cycles"), "Int64"),
    **dict.fromkeys(("baseline_cpi", "protected_cpi", "overhead_pct", "icache_hit_pct"), "float64"),
    **dict.fromkeys(("dcache_read_hit_pct", "dcache_write_hit_pct"), "float64"),
    **dict.fromkeys((*COUNTS, *METADATA, *CAUSES, *STORAGE), "Int64"),
    **dict.fromkeys(("metadata_hit_pct", "engine_energy_nj"), "float64"),
    **dict.fromkeys(KEYS, "object"),
    **dict.fromkeys(("message", "program_sha256", "compiler", "simulator", "config"), "object"),
    "threaded": "Int64",
    **dict.fromkeys(("l2_hit_pct", "l3_hit_pct"), "float64"),
    **dict.fromkeys(("trace_format", "trace_model"), "object"),
    "timing": "object",
    **dict.fromkeys(("baseline_ipc", "protected_ipc", "llc_mpki"), "float64"),
    "normalized_performance": "float64",
    **dict.fromkeys(("overhead_low_pct", "overhead_high_pct"), "float64"),
    **dict.fromkeys(("performance_low", "performance_high"), "float64"),
    "samples": "Int64",
    "shared_cycles": "Int64",
    "shared_instructions": "Int64",
    "simpoints": "Int64",
    "notices": "object",
    "ending": "object",
    "baseline_ending": "object",
    **dict.fromkeys(("baseline_load_pct", "protected_load_pct"), "float64"),
    **dict.fromkeys(("overloaded", "protected_instructions", "regions", "interrupts"), "Int64"),
    **{
        f"{run}_{kind}_{figure}": "object" if figure == "percentiles" else "Int64"
        for kind in ("region", "interrupt")
        for figure in ("max_cycles", "p99_cycles", "percentiles")
        for run in ("baseline", "protected")
    },
    **dict.fromkeys(("baseline_energy_nj", "protected_energy_nj"), "float64"),
    **dict.fromkeys(("baseline_dma_underruns", "dma_underruns"), "Int64"),
    **dict.fromkeys(("baseline_miss_cycles", "protected_miss_cycles", *MISS_CAUSES), "float64"),
    **dict.fromkeys(("baseline_bandwidth_pct", "protected_bandwidth_pct"), "float64"),
    **dict.fromkeys(("baseline_row_hit_pct", "row_hit_pct"), "float64"),
    **dict.fromkeys(("baseline_dram_energy_nj", "protected_dram_energy_nj"), "float64"),
    **dict.fromkeys(("baseline_near_bytes", "protected_near_bytes"), "Int64"),
    **dict.fromkeys(("baseline_far_bytes", "protected_far_bytes"), "Int64"),
    "scheme_sha256": "object",
    "format_version": "Int64",
}

_SCHEME_COUNTS = {declared.column_of(each): f"{each.help}." for each in core.counters()}

#: What each column but a setting means, in Markdown, by topic. N is a number, and NAME a name.
MEANINGS = {
    "What ran": {
        "workload": "The workload's name.",
        "backend": "`builtin` or `gem5`.",
        "scheme": "The value of `guard.scheme`.",
        "engine": "The engine's name.",
        "status": "`ok`, or the kind of failure.",
        "message": "The cause of a failure.",
        "dcache_bytes": "The D-cache's size. For a trace of misses, it is that of the cache that "
        "the trace was recorded behind, or empty.",
        "icache_bytes": "The I-cache's size, likewise.",
        "line_bytes": "The size of a line.",
        "config": "Your own gem5 script, with its arguments.",
        "threaded": "1 if one program ran on all the cores, and 0 if each had a copy.",
        "simpoints": "How many SimPoint intervals the row is the weighted average of.",
        "notices": "System calls that were not as on Linux. For firmware, the faults that its "
        "handler took, the semihosting calls that failed, and a wait that may have been missed.",
        "program_sha256": "The hash of the program.",
        "scheme_sha256": "The hash of the source of [a scheme of your own](../own-scheme.md). It "
        "is empty for a bundled one.",
        "compiler": "What compiled the program.",
        "simulator": "What made the row, with its version and the fingerprint of its sources.",
        "format_version": "The format of the row.",
    },
    "Performance": {
        "overhead_pct": "100 * (protected cycles / baseline cycles - 1).",
        "normalized_performance": "Baseline cycles / protected cycles. For a mix, it is the mean "
        "of that over its cores.",
        "overhead_low_pct": "With [`sample`](../sampling.md), the low end of the overhead's 95% "
        "interval.",
        "overhead_high_pct": "Its high end.",
        "performance_low": "The low end of that of `normalized_performance`.",
        "performance_high": "Its high end.",
        "samples": "The windows that were measured, on the core that had fewest. It is 0 if "
        "`sample=auto` found the program too short, and timed all of it.",
        "timing": "`exact` if the cycles come from gem5 or follow its rules, `estimate` if they "
        "come from our own models of cores and DRAM, and `sampled` if those timed only windows.",
        "instructions": "The baseline's, over all cores and within the region. `ecall` is not "
        "counted.",
        "baseline_cycles": "The cycles with no guard. With several cores, the longest core's. "
        "For firmware, only those at work.",
        "protected_cycles": "The cycles with the guard, likewise.",
        "baseline_cpi": "Cycles per instruction with no guard. For a mix, it is the sum of its "
        "cores' cycles over their instructions.",
        "protected_cpi": "The same with the guard.",
        "baseline_ipc": "Each core's instructions over its own cycles, summed over the cores.",
        "protected_ipc": "The same with the guard.",
        "coreN.instructions": "With copies or a mix, the instructions of core N's own region.",
        "coreN.baseline_cycles": "That region's cycles with no guard.",
        "coreN.protected_cycles": "That region's cycles with the guard.",
        "shared_cycles": "With copies or a mix, the protected run's cycles in which any core "
        "counted. The guard's figures cover them.",
        "shared_instructions": "What all cores executed in those cycles, counted or not. Divide "
        "traffic by this.",
    },
    "Firmware": {
        "ending": "How the protected run ended.",
        "baseline_ending": "How the baseline ended.",
        "baseline_load_pct": "The share of the time in which the firmware was "
        "[not idle](../firmware.md#work-and-idleness), with no guard. It is empty if the firmware "
        "never looks at the time.",
        "protected_load_pct": "The same with the guard. If the core is overloaded, it is the share "
        "that the work would need; or less than that, if the baseline's is 100.",
        "overloaded": "1 if the protected core cannot keep the firmware's pace.",
        "protected_instructions": "The protected run's instructions at work. Threads have it too.",
        "regions": "How many marked regions the protected run closed.",
        "interrupts": "How many interrupts it took.",
        **{
            f"{run}_{kind}_{figure}": f"{text}, {guard}."
            for kind, time in (("region", "time of a region"), ("interrupt", "interrupt latency"))
            for figure, text in (
                ("max_cycles", f"The longest {time}"),
                ("p99_cycles", "Its 99th percentile"),
                ("percentiles", "Its percentiles 0, 5, 10 and so on to 95, and 98, 99 and 100"),
            )
            for run, guard in (("baseline", "with no guard"), ("protected", "with the guard"))
        },
        "baseline_energy_nj": "The [energy](../firmware.md#energy) of the core and the memories in "
        "the counted time.",
        "protected_energy_nj": "The same with the guard, and with its engines'.",
        "baseline_dma_underruns": "The lines of DMA streams that came too late, with no guard.",
        "dma_underruns": "The same with the guard.",
    },
    "Causes of the added cycles": {
        "added_engine_cycles": "The time that fills spent on engine work that no transfer hid.",
        "added_transfer_cycles": "Their time on any transfer but that of their own line.",
        "added_rmw_cycles": "Their wait for a write-back to read and check its group, or to "
        "update the tree.",
        "added_rekey_cycles": "Their wait for the re-encryption after an overflow.",
        "added_waiting_cycles": "Any other wait for the engine or for memory, less the baseline's. "
        "For firmware that looks at the time, it also has any further instructions.",
    },
    "Misses and memory": {
        "baseline_miss_cycles": "The mean [time of a miss](../servers.md#the-time-of-a-miss) in "
        "the last cache, with no guard. This group is empty for firmware and for your own board.",
        "protected_miss_cycles": "The same with the guard.",
        "miss_added_engine_cycles": "The part of the difference that is engine work which no "
        "transfer hid.",
        "miss_added_transfer_cycles": "The part that is spent on any transfer but the line's own.",
        "miss_added_rmw_cycles": "The part that waits for a write-back's own check or update.",
        "miss_added_rekey_cycles": "The part that waits for the re-encryption after an overflow.",
        "miss_added_waiting_cycles": "The rest, which is spent in queues. It is below zero if "
        "slower cores leave memory's queues shorter.",
        "baseline_bandwidth_pct": "The share of the peak that is in use, with no guard. With far "
        "memory, it is of the busiest DRAM or direction of the link.",
        "protected_bandwidth_pct": "The same with the guard, and with all its metadata.",
        "baseline_row_hit_pct": "The share of a DRAM's bursts that found their row open, with no "
        "guard.",
        "row_hit_pct": "The same with the guard.",
        "baseline_dram_energy_nj": "The [DRAM's energy](../dram.md#energy) with no guard. With "
        "several cores, this and the baseline's bytes are scaled to `shared_instructions`.",
        "protected_dram_energy_nj": "The same with the guard, but without its engines'.",
        "baseline_near_bytes": "With far memory, what the near DRAM moved with no guard.",
        "protected_near_bytes": "The same with the guard.",
        "baseline_far_bytes": "What the far DRAM moved with no guard.",
        "protected_far_bytes": "The same with the guard.",
    },
    "Caches": {
        "llc_mpki": "The baseline's misses in its last cache, per 1,000 instructions: those of "
        "both L1s if there is no L2, or the reads of a trace of misses. It is empty for a mix of "
        "such a trace with other kinds.",
        "icache_hit_pct": "The I-cache's hit rate. This and the rest are of the protected run.",
        "dcache_read_hit_pct": "The D-cache's hit rate for reads. Only gem5 counts a wrong path's.",
        "dcache_write_hit_pct": "Its hit rate for writes. An atomic counts as a write.",
        "l2_hit_pct": "The share of the L1s' misses that hit in the L2.",
        "l3_hit_pct": "The share of the L2's misses that hit in the L3.",
        "dcache_reads": "Reads of the D-cache.",
        "dcache_writes": "Writes to the D-cache.",
        "dcache_fills": "Lines that the D-cache fetched.",
        "dcache_writebacks": "Dirty lines that the D-cache wrote back.",
    },
    "Traffic": {
        "data_traffic_bytes": "Lines or groups. Each column of bytes counts the timed transfers "
        "below the guard.",
        "tag_traffic_bytes": "Tags or MACs.",
        "counter_traffic_bytes": "Blocks of counters.",
        "node_traffic_bytes": "Tree nodes.",
        "reencryption_traffic_bytes": "What overflows moved.",
        PARITY: "The parity of `synergy`.",
        "levelN_traffic_bytes": "The nodes' traffic at level N, from 1 above the counters to 8, "
        "which includes all higher levels.",
        "metadata_reads": "Reads of counter blocks and nodes. They include prefetches, and leave "
        "out what an overflow moves.",
        "metadata_writes": "Writes of them, likewise.",
        "levelN_reads": "Those reads at level N, from 0 for the counters to 8.",
        "levelN_writes": "Those writes at level N.",
        "scheme.NAME_reads": "Reads of a kind of traffic that a scheme declares.",
        "scheme.NAME_writes": "Writes of that kind.",
        "scheme.NAME_traffic_bytes": "Its bytes, which are in no other column.",
        "reads.NAME": "The baseline's transfers from one of a chip's off-chip memories.",
        "writes.NAME": "Its transfers to that memory.",
    },
    "The guard's events": {
        "guard_fills": "Reads that the guard was charged for.",
        "guard_writes": "Writes to protected memory.",
        "read_modify_writes": "Writes that had to read their group first.",
        **_SCHEME_COUNTS,
        "metadata_hit_pct": "The metadata cache's hit rate. An access counts a block once.",
        "scheme.NAME": "Any other counter that a scheme declares.",
        "unverified_cycles": "The time for which fills were in use before their check, summed. "
        "It is 0 without speculation.",
        "engine_busy_cycles": "The cycles in which the engine took no new work, in its own clock.",
        "engine_energy_nj": "The [engine's energy](../engines.md#energy), if that is known.",
    },
    "Storage": STORAGE,
    "Traces": {
        "trace_format": "The trace's format.",
        "trace_reads": "Its reads that were counted.",
        "trace_writes": "Its writes that were counted.",
        "trace_model": "How its cycles are modelled.",
    },
}

STATUSES = {
    "ok": "Both runs ended as expected, and can be compared.",
    "segfault": "The guest touched memory that it may not.",
    "illegal-instruction": "The guest met an instruction that the core lacks.",
    "unknown-syscall": "The guest made a system call that is not emulated.",
    "aborted": "The guest aborted, or firmware ended in a fault or an assertion.",
    "out-of-memory": "The guest used up its memory.",
    "stuck": "Firmware waits for what can never happen, or has halted before its end.",
    "wrong-exit": "The exit status is not the one that the manifest expects.",
    "missing-output": "An output that the manifest names was not written.",
    "instruction-limit": "The run passed its limit of instructions.",
    "output-limit": "The run passed its limit of output.",
    "timeout": "The run passed its limit of host time.",
    "too-short": "The run ended with no instruction or no cycle counted, or with too few windows.",
    "damaged-trace": "A line or record of a trace cannot be read.",
    "too-few-cores": "In gem5, the program has more threads than there are cores, or a copy or a "
    "part of a mix starts one.",
    "deadlock": "Every thread waits, and nothing can wake it. The message says where each is.",
    "output-differs": "The protected run's output is not the baseline's.",
    "work-differs": "The two runs executed different amounts, so their times cannot be compared.",
    "data-mismatch": "On the built-in back end, a fill did not return the guest's own bytes.",
    "integrity-violation": "The guard halted because a check failed.",
    "timestamp-overflow": "The guard halted because a timestamp reached its limit.",
    "halted": "The guard halted for a reason of your scheme's own.",
    "scheme-failed": "A scheme of your own crashed, or never returned.",
    "time-overflow": "Simulated time would pass 2⁶⁴ ps, which is 213 days.",
    "error": "The simulator or the host failed.",
}


def settings_among(columns: Iterable[str]) -> list[str]:
    """Our settings, and then those of a chip and of schemes that are not installed here."""
    more = (name for name in columns if name.startswith("guard.") or part_of(name))
    return list(dict.fromkeys([*KEYS, *more]))


def own_traffic_among(columns: Iterable[str]) -> dict[str, str]:
    """The columns of the kinds of traffic that schemes declare, each with a label."""
    found = (re.fullmatch(r"scheme\.(\w+)_traffic_bytes", name) for name in columns)
    return {each[0]: each[1].replace("_", " ") for each in found if each}


def kinds_among(columns: Iterable[str]) -> dict[str, str]:
    """Our columns, and then those of each core, each memory and any scheme that is not here."""
    names = list(columns)
    foreign = {
        name: "Int64"
        for name in names
        if name.startswith(("scheme.", *OF_A_MEMORY)) or is_core_column(name)
    }
    return COLUMNS | dict.fromkeys(settings_among(names), "object") | foreign
