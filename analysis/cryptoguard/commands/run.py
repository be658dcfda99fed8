"""One workload at one point, with and without the guard."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import (
    checked,
    limits_from,
    recognised,
    recorded_settings,
    tolerance_from,
)
from cryptoguard.execution.local import Threads, measure_all
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.programs.workload import Workload
from cryptoguard.results.row_cautions import row_cautions
from cryptoguard.results.rows import make_frame, make_record, make_row
from cryptoguard.settings import parse_settings, resolve
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd


def destination(given: PathLike | None, workload: Workload) -> Path | None:
    if given is None:
        return None
    path = Path(given).absolute()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {given}: it must be a file in a directory that exists")
    files = (each for part in workload.parts for each in part.files().values())
    if path.exists() and any(path.samefile(each) for each in files):
        raise InputError(f"writing {given} would destroy one of the workload's own files")
    return path


def run(
    workload: PathLike,
    settings: Mapping[str, Any] | None = None,
    *,
    args: Sequence[str] = (),
    mibench: PathLike | None = None,
    stdin: PathLike | object | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    stdout: PathLike | None = None,
    dump_memory: PathLike | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
    unequal_work: float | str | None = None,
    trace_format: str | None = None,
    trace_unit: int | str | None = None,
    trace_caches: bool | None = None,
    trace_clock: str | None = None,
    trace_addresses: str | None = None,
) -> pd.DataFrame:
    """Run one workload with the guard and without, and return one row of results.

    A failed run is a row too, so look at its `status`.

    Args:
        workload: A bundled name, a manifest, a program, firmware or a trace; or `A+B`, a mix.
        settings: The settings that differ from their defaults, by name.
        args: The program's own arguments.
        mibench: A compiled MiBench tree, in which the name is looked up.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        stdout: A file that receives the protected guest's output.
        dump_memory: A file that receives off-chip memory, as JSON Lines.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
        unequal_work: The percentage by which the two runs' instructions may differ.
        trace_format: A trace's format, if its content leaves doubt.
        trace_unit: The bytes in one unit of a trace's addresses.
        trace_caches: Whether a trace of misses goes through the caches.
        trace_clock: The clock that a trace's times count, if not its tool's usual one.
        trace_addresses: `physical`, `virtual` or `packed`; by default, as the format has them.
    """
    row = run_one(
        workload,
        settings or {},
        args=args,
        mibench=mibench,
        stdin=stdin,
        backend=backend,
        gem5=gem5,
        stdout=stdout,
        dump_memory=dump_memory,
        max_instructions=max_instructions,
        timeout=timeout,
        unequal_work=unequal_work,
        trace_format=trace_format,
        trace_unit=trace_unit,
        trace_caches=trace_caches,
        trace_clock=trace_clock,
        trace_addresses=trace_addresses,
    )
    return make_frame([row])


def run_one(
    workload: PathLike,
    settings: Mapping[str, Any],
    *,
    args: Sequence[str],
    mibench: PathLike | None,
    stdin: PathLike | object | None,
    backend: str | None,
    gem5: PathLike | None,
    stdout: PathLike | None,
    dump_memory: PathLike | None,
    max_instructions: int | str | None,
    timeout: float | str | None,
    unequal_work: float | str | None,
    **reading: Any,
) -> dict[str, Any]:
    """The row of `run` as a plain record, with None for a gap."""
    given = parse_settings(settings)
    point = resolve(given)
    limits = limits_from(max_instructions, timeout)
    tolerance = tolerance_from(unequal_work)
    with with_stdin(find_workload(workload, args, mibench=mibench), stdin) as found:
        printed, dump = destination(stdout, found), destination(dump_memory, found)
        host = choose_backend(backend, gem5)
        (found,) = recognised(host, [found], reading)
        if recorded := recorded_settings([found], given):
            point = resolve(recorded | given)
        (ready,) = checked(host, [found], [point])

        planner = Planner(host, limits)
        with ExitStack() as stack:
            partial = dump and stack.enter_context(replacing(dump))
            guarded_machine = Machine(point.platform, point.guard, printed, partial)
            runs = [
                planner.run(ready, each)
                for each in (Machine(point.platform, None), guarded_machine)
            ]
            results = measure_all(planner, runs, Threads())
            if partial and partial.is_file() and results[runs[1].key].status != "ok":
                partial.unlink()
    base, guarded = (results[each.key] for each in runs)
    row = make_record(make_row(host, ready, point, base, guarded, tolerance))
    for caution in row_cautions([row] if row["status"] == "ok" else [], 1):
        warn(caution)
    return row
