"""What each command calls and prints. Each returns its exit status."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import cryptoguard
from cryptoguard.programs import simpoints, traces
from cryptoguard.programs.standard_input import INHERITED
from cryptoguard.reports.tables import Table, format_cell, one_line
from cryptoguard.results import summary, timing
from cryptoguard.results.cores import cores_in
from cryptoguard.results.designs import COSTS
from cryptoguard.results.rows import CAUSE_NAMES
from cryptoguard.settings import assignments, chip
from cryptoguard.settings.keys import scheme_settings
from cryptoguard.support.errors import exit_status_of, warn

_MAX_LINES = 60
_MAX_FAILURES = 10
_MAX_NAMES = 12


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def _print_table(frame: pd.DataFrame) -> None:
    print(Table("", "", frame).text())


def _print(frame: pd.DataFrame, options: Namespace, columns: list[str] | None = None) -> None:
    if options.json:
        _print_json(_records(frame))
    else:
        _print_table(frame[columns] if columns else frame)


def _print_fields(fields: dict[str, Any]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        if value is not None:
            print(f"{name:{width}}  {format_cell(value)}")


def _print_failures(results: pd.DataFrame) -> int:
    failed = _records(results[results["status"] != "ok"])
    for row in failed[:_MAX_FAILURES]:
        message = "\n  ".join(map(one_line, row["message"].splitlines()))
        print(
            f"cryptoguard: {one_line(row['workload'])}: {row['status']}: {message}", file=sys.stderr
        )
    if len(results) > 1 and failed:
        print(f"cryptoguard: {len(failed)} of {len(results)} rows failed", file=sys.stderr)
    return exit_status_of(results["status"])


def _print_sweep(results: pd.DataFrame, directory: str) -> int:
    table = summary.overhead_table(results)
    if len(table) > _MAX_LINES:
        table = summary.overhead_table(results, means_only=True)
    print("Overhead (%)")
    _print_table(table.head(_MAX_LINES))
    if len(table) > _MAX_LINES:
        print(f"and {len(table) - _MAX_LINES} more lines")
    print(f"\n{textwrap.fill(timing.statement(results), 100, break_on_hyphens=False)}")
    out = Path(directory)
    print(f"\nResults: {out / 'results.csv'}\nReport:  {out / 'report.html'}")
    return _print_failures(results)


def _simulation(options: Namespace) -> dict[str, Any]:
    names = ("backend", "gem5", "max_instructions", "timeout", *traces.OPTIONS)
    return {
        "settings": assignments(options.set),
        **{name: getattr(options, name) for name in names},
    }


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
    results = cryptoguard.run(
        options.workload,
        args=options.args,
        mibench=options.mibench,
        stdin=options.stdin or INHERITED,
        stdout=options.stdout,
        dump_memory=options.dump_memory,
        unequal_work=options.unequal_work,
        **_simulation(options),
    )
    (row,) = _records(results)
    if options.json:
        _print_json(row)
    elif row["status"] == "ok":
        _print_fields(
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
                **{f"  {label}": row[column] or None for column, label in CAUSE_NAMES.items()},
                **_core_lines(row),
                "cycles unverified": row["unverified_cycles"] or None,
                "on-chip bytes": row["onchip_bytes"],
                "off-chip bytes": row["offchip_bytes"],
                "bytes in ECC bits": row["ecc_bytes"] or None,
                "overhead": f"{row['overhead_pct']:.2f}%",
            }
        )
    return _print_failures(results)


def sweep(options: Namespace) -> int:
    results = cryptoguard.sweep(
        options.experiment,
        out=options.out,
        workloads=[
            name
            for given in options.workload
            for name in ([given] if os.path.exists(given) else given.split(","))  # noqa: PTH110
        ],
        mibench=options.mibench,
        jobs=options.jobs,
        scheduler=options.scheduler,
        stdin=options.stdin or INHERITED,
        unequal_work=options.unequal_work,
        config=options.config,
        config_args=options.config_args,
        **{name: getattr(options, name) for name in simpoints.OPTIONS},
        **_simulation(options),
    )
    return _print_sweep(results, options.out)


def _largest(rows: pd.DataFrame, title: str, baseline_cycles: int) -> pd.DataFrame:
    """The rest are one row, so that the table still adds up."""
    names, cycles = list(rows["name"]), list(rows["added_cycles"])
    if len(names) > _MAX_NAMES + 1:
        names[_MAX_NAMES:] = [f"{len(names) - _MAX_NAMES} others"]
        cycles[_MAX_NAMES:] = [sum(cycles[_MAX_NAMES:])]
    frame = pd.DataFrame({title: [*names, "all"], "added cycles": [*cycles, sum(cycles)]})
    return frame.assign(**{"overhead (%)": 100 * frame["added cycles"] / baseline_cycles})


def profile(options: Namespace) -> int:
    frame = cryptoguard.profile(
        options.workload,
        assignments(options.set),
        protect=[name.strip() for given in options.protect for name in given.split(",")],
        stdin=options.stdin or INHERITED,
        **{n: getattr(options, n) for n in ("args", "mibench", "max_instructions", "timeout")},
    )
    if options.json:
        _print_json(_records(frame))
    else:
        for view, title in (("code", "function"), ("data", "object"), ("memory", "memory")):
            rows = frame[frame["view"] == view]
            if view == "memory" and rows.empty:
                continue
            _print_table(_largest(rows, title, frame.attrs["baseline_cycles"]))
            print()
    advice = "--protect NAME gives the guard.ranges that covers an object."
    if "guard.ranges" in frame.attrs:
        advice = (
            f"Protecting only those costs {frame.attrs['overhead_pct']:.2f}%:\n"
            f"--set guard.ranges={frame.attrs['guard.ranges']}"
        )
    if "guard.ranges" in frame.attrs or not options.json:
        print(advice, file=sys.stderr if options.json else sys.stdout)
    return 0


def trace(options: Namespace) -> int:
    names = ("out", "args", "mibench", "max_instructions", "timeout", *traces.OPTIONS)
    (row,) = _records(
        cryptoguard.trace(
            options.workload,
            assignments(options.set),
            stdin=options.stdin or INHERITED,
            **{name: getattr(options, name) for name in names},
        )
    )
    (_print_json if options.json else _print_fields)(row)
    return 0


def reproduce(options: Namespace) -> int:
    names = ("mibench", "backend", "gem5", "jobs")
    results = cryptoguard.reproduce(options.out, **{name: getattr(options, name) for name in names})
    return _print_sweep(results, options.out)


def study(options: Namespace) -> int:
    names = ("out", "backend", "gem5", "jobs")
    table = cryptoguard.study(
        options.name,
        workloads=options.workload,
        settings=assignments(options.set),
        parameters=assignments(options.param, str.strip),
        **{name: getattr(options, name) for name in names},
    )
    _print_table(table)
    print(f"\nReport: {Path(options.out) / 'report.html'}")
    return 0


def report(options: Namespace) -> int:
    asked = {name: getattr(options, name) for name in ("x", "series", "y", "budget")}
    table = cryptoguard.report(options.directory, **asked)
    if options.budget is not None and table.empty:
        print("No design meets the budget.\n")
    elif options.budget is not None:
        _print_table(table.head(_MAX_LINES).drop(columns=[*COSTS.values(), "area unit"]))
        print(f"and {len(table) - _MAX_LINES} more\n" if len(table) > _MAX_LINES else "")
    print(table.attrs["page"])
    return 0


def compare(options: Namespace) -> int:
    (row,) = _records(cryptoguard.compare(options.baseline, options.protected, dump=options.dump))
    if options.json:
        _print_json(row)
    else:
        seconds = {key: f"{row[key]:.9g}" for key in row if key.endswith("_seconds") and row[key]}
        _print_fields(row | seconds)
    return 0


def attack(options: Namespace) -> int:
    from cryptoguard.reports.attack_table import crash_summary

    names = ("trials", "seed", "address", "cycle", "keep", "args")
    given = {name: getattr(options, name) for name in names}
    given["stdin"] = options.stdin or INHERITED
    if options.kind:
        given["kinds"] = ",".join(options.kind)
    frame = cryptoguard.attack(options.workload, **given, **_simulation(options))
    is_crash = frame["kind"] == "crash"
    if options.json or not is_crash.all():
        _print(frame if options.json else frame[~is_crash], options, list(frame.columns[:6]))
    if not options.json:
        for _, row in frame[is_crash & (frame["trials"] > 0)].iterrows():
            print("\n" * (len(frame) > 1) + crash_summary(row))
    return 0


def engines(options: Namespace) -> int:
    from cryptoguard.execution.software_cost import measure_software
    from cryptoguard.reports.engine_table import engine_tables

    if options.measure:
        _print(measure_software(options.backend, options.gem5), options)
    elif options.json:
        _print(cryptoguard.engines(options.files), options)
    else:
        table = engine_tables(cryptoguard.engines(options.files))[0]
        note = f"{table.caption} With --json: each engine's source, and what is assumed."
        print(f"{table.text()}\n\n{textwrap.fill(note, 100)}")
    return 0


def schemes(options: Namespace) -> int:
    _print(cryptoguard.schemes(), options, ["scheme", "engine", "catches", "read_only", "summary"])
    if not options.json:
        print()
        _print_table(pd.DataFrame(scheme_settings()))
    return 0


def check_scheme(options: Namespace) -> int:
    checks = cryptoguard.check_scheme(options.scheme, assignments(options.set), seed=options.seed)
    failed = checks["status"] == "failed"
    _print(checks if options.json else checks[failed | (checks["variant"] == "")], options)
    if not options.json:
        print(f"\n{(~failed).sum()} of {len(checks)} checks passed")
    return int(failed.any())


def build_scheme(options: Namespace) -> int:
    cryptoguard.build_scheme(options.source, options.out)
    return 0


def doctor(options: Namespace) -> int:
    checks = cryptoguard.doctor(options.gem5)
    _print(checks, options)
    return int((checks["status"] == "failed").any())


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    each.__name__.replace("_", "-"): each
    for each in (
        *(run, sweep, reproduce, report, compare, attack, engines, doctor),
        *(profile, trace, study, schemes, check_scheme, build_scheme),
    )
}
