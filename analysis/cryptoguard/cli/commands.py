"""What each command calls and prints, in a function of its name that returns the exit status."""

from __future__ import annotations

import os
import sys
import textwrap
from argparse import Namespace
from pathlib import Path

import pandas as pd

import cryptoguard
from cryptoguard.cli.common import arguments_in, print_failures, print_fields, print_json
from cryptoguard.reports.firmware import load_table
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary, timing
from cryptoguard.results.designs import costs_in
from cryptoguard.results.summary import records
from cryptoguard.settings import assignments
from cryptoguard.settings.keys import scheme_settings

_MAX_LINES = 60
_MAX_NAMES = 12


def _print_table(frame: pd.DataFrame) -> None:
    print(Table("", "", frame).text())


def _print(frame: pd.DataFrame, options: Namespace, columns: list[str] | None = None) -> None:
    if options.json:
        print_json(records(frame))
    else:
        _print_table(frame[columns] if columns else frame)


def _print_sweep(results: pd.DataFrame, directory: str) -> int:
    table = summary.overhead_table(results)
    if len(table) > _MAX_LINES:
        table = summary.overhead_table(results, means_only=True)
    print("Overhead (%)")
    _print_table(table.head(_MAX_LINES))
    if len(table) > _MAX_LINES:
        print(f"and {len(table) - _MAX_LINES} more lines")
    if len(loads := load_table(results).frame) and len(loads) <= _MAX_LINES:
        print()
        _print_table(loads)
    print(f"\n{textwrap.fill(timing.statement(results), 100, break_on_hyphens=False)}")
    out = Path(directory)
    print(f"\nResults: {out / 'results.csv'}\nReport:  {out / 'report.html'}")
    return print_failures(records(results[["workload", "status", "message"]]))


def sweep(options: Namespace) -> int:
    options.workloads = [
        name
        for given in options.workloads
        for name in ([given] if os.path.exists(given) else given.split(","))  # noqa: PTH110
    ]
    results = cryptoguard.sweep(**arguments_in(options))
    return _print_sweep(results, options.out)


def _largest(rows: pd.DataFrame, title: str, baseline_cycles: int) -> pd.DataFrame:
    """The rest are one row, so that the table still adds up."""
    names, cycles = list(rows["name"]), list(rows["added_cycles"])
    if len(names) > _MAX_NAMES + 1:
        names[_MAX_NAMES:] = [f"{len(names) - _MAX_NAMES} others"]
        cycles[_MAX_NAMES:] = [sum(cycles[_MAX_NAMES:])]
    frame = pd.DataFrame({title: [*names, "all"], "added cycles": [*cycles, sum(cycles)]})
    return frame.assign(**{"overhead (%)": 100 * frame["added cycles"] / baseline_cycles})


def _worth_moving(frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame[frame["bytes"].notna() & (frame["sram_saves_cycles"] > 0)]
    rows = rows.sort_values("sram_saves_cycles", ascending=False, kind="stable").head(_MAX_NAMES)
    saved = rows["sram_saves_cycles"]
    share = 100 * saved / frame.attrs["protected_cycles"]
    columns = {"bytes": rows["bytes"], "saves cycles": saved, "of the protected run (%)": share}
    return pd.DataFrame({"moved to SRAM": rows["name"], **columns})


def profile(options: Namespace) -> int:
    options.protect = [name.strip() for given in options.protect for name in given.split(",")]
    frame = cryptoguard.profile(**arguments_in(options))
    if options.json:
        print_json(records(frame))
    else:
        for view, title in (("code", "function"), ("data", "object"), ("memory", "memory")):
            rows = frame[frame["view"] == view]
            if view == "memory" and rows.empty:
                continue
            _print_table(_largest(rows, title, frame.attrs["baseline_cycles"]))
            print()
        if "sram_saves_cycles" in frame and len(movable := _worth_moving(frame)):
            _print_table(movable)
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
    (row,) = records(cryptoguard.trace(**arguments_in(options)))
    (print_json if options.json else print_fields)(row)
    return 0


def reproduce(options: Namespace) -> int:
    return _print_sweep(cryptoguard.reproduce(**arguments_in(options)), options.out)


def study(options: Namespace) -> int:
    options.parameters = assignments(options.parameters, str.strip)
    _print_table(cryptoguard.study(**arguments_in(options)))
    print(f"\nReport: {Path(options.out) / 'report.html'}")
    return 0


def report(options: Namespace) -> int:
    table = cryptoguard.report(**arguments_in(options))
    if options.budget is not None and table.empty:
        print("No design meets the budget.\n")
    elif options.budget is not None:
        _print_table(table.head(_MAX_LINES).drop(columns=[*costs_in(table).values(), "area unit"]))
        print(f"and {len(table) - _MAX_LINES} more\n" if len(table) > _MAX_LINES else "")
    elif options.baseline is not None and len(table.columns) <= 1 + _MAX_NAMES:
        shown = table if len(table) <= _MAX_LINES else table.tail(1)
        print(Table("", "", shown, decimals=3).text(), end="\n\n")
    print(table.attrs["page"])
    return 0


def compare(options: Namespace) -> int:
    (row,) = records(cryptoguard.compare(**arguments_in(options)))
    if options.json:
        print_json(row)
    else:
        seconds = {key: f"{row[key]:.9g}" for key in row if key.endswith("_seconds") and row[key]}
        print_fields(row | seconds)
    return 0


def attack(options: Namespace) -> int:
    from cryptoguard.execution.campaigns import KINDS
    from cryptoguard.reports.attack_table import crash_summary

    options.kinds = ",".join(options.kinds or KINDS)
    frame = cryptoguard.attack(**arguments_in(options))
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
    checks = cryptoguard.check_scheme(**arguments_in(options))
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
