"""The run command. It imports no pandas, which would take longer than a short run."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from cryptoguard.cli.common import arguments_in, print_failures, print_fields, print_json
from cryptoguard.commands.run import run_one
from cryptoguard.results import timing
from cryptoguard.results.cause_names import cause_names
from cryptoguard.results.cores import cores_in
from cryptoguard.settings import chip
from cryptoguard.support.errors import warn


def _core_lines(row: dict[str, Any]) -> dict[str, str]:
    return {
        f"core {core}": f"{work:,} instructions in {before:,} cycles, and {after:,} protected"
        + (f" ({100 * (after / before - 1):+.2f}%)" if before else "")
        for core, (work, before, after) in enumerate(cores_in(row))
    }


def _memory_lines(row: dict[str, Any]) -> dict[str, str]:
    names = [each["name"] for each in chip.parts(row, "memories") if not each["on_chip"]]
    return {
        f"transfers of {name}": f"{row[f'reads.{name}']:,} reads, {row[f'writes.{name}']:,} writes"
        for name in names
    }


def _protected(row: dict[str, Any]) -> str | None:
    what = "data and instructions" if row["guard.protect"] == "all" else "data, not instructions"
    where = "all of memory" if row["guard.ranges"] == "all" else row["guard.ranges"]
    memories = chip.parts(row, "memories")
    if memories and row["guard.ranges"] == "all":
        where = " and ".join(each["name"] for each in memories if each["protected"])
    return None if row["engine"] == "none" else f"{what}, in {where}"


def run(options: Namespace) -> int:
    if (options.dump_memory or "").lstrip("-").isdigit():
        warn(f"--dump-memory writes a file named {options.dump_memory}; --dump N is for compare")
    row = run_one(arguments_in(options))
    if options.json:
        print_json(row)
    elif row["status"] == "ok":
        causes = cause_names([row["scheme"]])
        print_fields(
            {
                "workload": f"{row['workload']}, on {row['simulator']}",
                "guard": f"{row['scheme']} on {row['engine']}, {row['guard.accounting']}",
                "protects": _protected(row),
                "timing": f"{row['timing']}: {timing.MEANINGS[row['timing']]}",
                "ending": row["ending"] or None,
                "instructions": row["instructions"],
                f"reads in the {row['trace_format']} trace": row["trace_reads"],
                "writes in it": row["trace_writes"],
                "D-cache fills": row["dcache_fills"],
                "D-cache write-backs": row["dcache_writebacks"],
                **_memory_lines(row),
                "baseline cycles": row["baseline_cycles"],
                "protected cycles": row["protected_cycles"],
                **{f"  {label}": row[column] or None for column, label in causes.items()},
                **_core_lines(row),
                "cycles unverified": row["unverified_cycles"] or None,
                "on-chip bytes": row["onchip_bytes"],
                "off-chip bytes": row["offchip_bytes"],
                "bytes in ECC bits": row["ecc_bytes"] or None,
                "overhead": f"{row['overhead_pct']:.2f}%",
            }
        )
    return print_failures([row])
