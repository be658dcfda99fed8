"""The run command. It imports no pandas, which would take longer than a short run."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from cryptoguard.cli.common import arguments_in, print_failures, print_fields, print_json
from cryptoguard.commands.run import run_one
from cryptoguard.results import timing
from cryptoguard.results.cause_names import cause_names
from cryptoguard.results.chip_figures import RUNS
from cryptoguard.results.columns import MISS_CAUSES
from cryptoguard.results.cores import cores_in
from cryptoguard.settings import chip
from cryptoguard.settings.tiers import FAR, NEAR
from cryptoguard.support import values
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


def _both(row: dict[str, Any], column: str, show: Callable[[Any], str]) -> str | None:
    before, after = (row.get(f"{run}_{column}") for run in RUNS)
    if before is None or after is None:
        return None
    return f"{show(before)}, and {show(after)} protected"


def _microjoules(nanojoules: float) -> str:
    return f"{nanojoules / 1000:,.1f} µJ"


def _chip_lines(row: dict[str, Any]) -> dict[str, Any]:
    def time(cycles: int) -> str:
        return f"{cycles:,} cycles ({values.show_time(cycles / values.hertz(row['clock']))})"

    load = _both(row, "load_pct", "{:.1f}%".format)
    if load and row["overloaded"]:
        is_bound = row["baseline_load_pct"] >= 100
        load = f"at least {load}: overloaded either way" if is_bound else f"{load}: overloaded"
    underruns = row | {"protected_dma_underruns": row["dma_underruns"]}
    return {
        "load": load,
        "regions": row["regions"],
        "  longest": _both(row, "region_max_cycles", time),
        "  99th percentile": _both(row, "region_p99_cycles", time),
        "interrupts": row["interrupts"],
        "  longest latency": _both(row, "interrupt_max_cycles", time),
        "DMA underruns": _both(underruns, "dma_underruns", "{:,}".format),
        "energy" + " in the regions" * bool(row["regions"]): _both(row, "energy_nj", _microjoules),
    }


def _explanation_lines(row: dict[str, Any]) -> dict[str, Any]:
    """The causes of the added cycles say all that those of a miss would, where there are any."""
    if row["added_engine_cycles"] is not None:
        return {}
    labels = cause_names([row["scheme"], row["far.scheme"] or row["scheme"]]).values()
    causes = {
        f"  added by {label}": row[column]
        for column, label in zip(MISS_CAUSES, labels, strict=True)
    }
    engine = row["engine_energy_nj"] if row["protected_dram_energy_nj"] else None
    return {
        "cycles for a miss": _both(row, "miss_cycles", "{:,.1f}".format),
        **{label: f"{n:+,.1f}" for label, n in causes.items() if n and abs(n) >= 0.05},
        "bandwidth in use": _both(row, "bandwidth_pct", "{:.1f}%".format),
        "row hits": _both(
            row | {"protected_row_hit_pct": row["row_hit_pct"]}, "row_hit_pct", "{:.1f}%".format
        ),
        **{f"{tier} bytes": _both(row, f"{tier}_bytes", "{:,}".format) for tier in (NEAR, FAR)},
        "DRAM energy": _both(row, "dram_energy_nj", _microjoules),
        "engine energy": engine and _microjoules(engine),
    }


def _guard(row: dict[str, Any]) -> str:
    own = [
        f"; {each['name']} has {each.get('scheme', row['scheme'])}"
        + (f" on {each['engine']}" if "engine" in each else "")
        for each in chip.parts(row, "memories")
        if "scheme" in each or "engine" in each
    ]
    if row["far.share"]:
        own.append(f"; far memory has {row['far.scheme'] or row['scheme']}")
    return f"{row['scheme']} on {row['engine']}, {row['guard.accounting']}{''.join(own)}"


def _protected(row: dict[str, Any]) -> str | None:
    what = "data and instructions" if row["guard.protect"] == "all" else "data, not instructions"
    where = "all of memory" if row["guard.ranges"] == "all" else row["guard.ranges"]
    memories = chip.parts(row, "memories")
    if memories and row["guard.ranges"] == "all":
        where = " and ".join(each["name"] for each in memories if each["protected"])
    return None if row["engine"] == "none" else f"{what}, in {where}"


def _interval(row: dict[str, Any]) -> str:
    if not row["samples"]:
        return ""
    low, high = row["overhead_low_pct"], row["overhead_high_pct"]
    return f" (95% interval: {low:.2f} to {high:.2f}%, from {row['samples']:,} windows)"


def _use_of_cores(row: dict[str, Any]) -> str | None:
    if row["cores"] == 1 or row["threaded"] is None:
        return None
    use = "which run one program's threads" if row["threaded"] else "each with its own program"
    return f"{row['cores']}, {use}"


def run(options: Namespace) -> int:
    if (options.dump_memory or "").lstrip("-").isdigit():
        warn(f"--dump-memory writes a file named {options.dump_memory}; --dump N is for compare")
    row = run_one(arguments_in(options))
    if options.json:
        print_json(row)
    elif row["protected_cycles"] is not None:
        at_work = " at work" * (row["baseline_load_pct"] is not None)
        endings_differ = row["baseline_ending"] != row["ending"]
        causes = cause_names([row["scheme"]])
        print_fields(
            {
                "workload": f"{row['workload']}, on {row['simulator']}",
                "guard": _guard(row),
                "protects": _protected(row),
                "cores": _use_of_cores(row),
                "timing": f"{row['timing']}: {timing.MEANINGS[row['timing']]}",
                "baseline's ending": row["baseline_ending"] if endings_differ else None,
                "ending": row["ending"] or None,
                f"instructions{at_work}": row["instructions"],
                f"reads in the {row['trace_format']} trace": row["trace_reads"],
                "writes in it": row["trace_writes"],
                "D-cache fills": row["dcache_fills"],
                "D-cache write-backs": row["dcache_writebacks"],
                **_memory_lines(row),
                f"baseline cycles{at_work}": row["baseline_cycles"],
                f"protected cycles{at_work}": row["protected_cycles"],
                **{f"  {label}": row[column] or None for column, label in causes.items()},
                **_core_lines(row),
                **_chip_lines(row),
                **_explanation_lines(row),
                "cycles unverified": row["unverified_cycles"] or None,
                "on-chip bytes": row["onchip_bytes"],
                "off-chip bytes": row["offchip_bytes"],
                "bytes in ECC bits": row["ecc_bytes"] or None,
                "overhead": f"{row['overhead_pct']:.2f}%{_interval(row)}",
            }
        )
    return print_failures([row])
