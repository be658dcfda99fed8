"""One workload at one point, with and without the guard."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import (
    FOR_A_TIMELINE,
    check_timeline,
    checked,
    limits_from,
    recognised,
    recorded_settings,
    tolerance_from,
)
from cryptoguard.execution.local import measure_all
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.refining import measure_pairs
from cryptoguard.execution.threads import Threads
from cryptoguard.programs import traces
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.programs.workload import Workload
from cryptoguard.results.row_cautions import row_cautions
from cryptoguard.results.rows import make_frame, make_record, make_row
from cryptoguard.results.timeline import timeline_rows
from cryptoguard.settings import parse_settings, resolve
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike, replacing, write_atomically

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


def _write_timeline(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    # Here, since importing them takes longer than a short run.
    import pandas as pd

    from cryptoguard.results.files import csv_text

    write_atomically(path, csv_text(pd.DataFrame(rows)))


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
    timeline: PathLike | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
    unequal_work: float | str | None = None,
    **trace_options: Any,
) -> pd.DataFrame:
    """Run one workload with the guard and without, and return one row of results.

    A failed run is a row too, so look at its `status`.

    Args:
        workload: A bundled name, a manifest, a program, firmware or a trace; or `A+B`, a mix.
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
        args: The program's own arguments.
        mibench: A compiled MiBench tree, in which the name is looked up.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        stdout: A file that receives the protected guest's output.
        dump_memory: A file that receives off-chip memory, as JSON Lines.
        timeline: A file that receives the run's figures over time, as CSV. `report` plots it.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
        unequal_work: The percentage by which the two runs' instructions may differ.
        **trace_options: How to read a trace: `trace_format`, `trace_unit`, `trace_caches`,
            `trace_clock` and `trace_addresses`, as for the command's `--trace-format` and its like.
    """
    return make_frame([run_one(locals() | traces.keywords(trace_options))])


def run_one(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """From all the arguments of `run`, its row as a plain record, with None for a gap."""
    given = parse_settings(arguments["settings"] or {})
    limits = limits_from(arguments["max_instructions"], arguments["timeout"])
    tolerance = tolerance_from(arguments["unequal_work"])
    named = find_workload(arguments["workload"], arguments["args"], mibench=arguments["mibench"])
    with with_stdin(named, arguments["stdin"]) as found:
        files = [destination(arguments[n], found) for n in ("stdout", "dump_memory", "timeline")]
        if len(set(filter(None, files))) < sum(map(bool, files)):
            raise InputError("two outputs have one file, so one of them would be lost")
        printed, dump, timeline = files
        host = choose_backend(arguments["backend"], arguments["gem5"])
        (found,) = recognised(host, [found], arguments)
        usual = recorded_settings([found], given) | (FOR_A_TIMELINE if timeline else {})
        point = resolve(usual | given)
        if timeline:
            check_timeline(host, [found], [point])
        (ready,) = checked(host, [found], [point])
        if dump:
            point.check_one_guard("a dump")

        planner = Planner(host, limits, bool(timeline))
        with ExitStack() as stack:
            partial = dump and stack.enter_context(replacing(dump))
            guarded_machine = Machine(point.platform, point.guard, printed, partial)
            pair = planner.pair(ready, point)[0], planner.run(ready, guarded_machine)
            final, results = measure_pairs(
                planner, [pair], lambda runs: measure_all(planner, runs, Threads())
            )
            (runs,) = final.values()
            if partial and partial.is_file() and results[runs[1].key].status != "ok":
                partial.unlink()
    base, guarded = (results[each.key] for each in runs)
    row = make_record(make_row(host, ready, point, base, guarded, tolerance))
    if timeline and row["status"] == "ok":
        _write_timeline(timeline, timeline_rows(ready.name, point, (), base, guarded))
    for caution in row_cautions([row] if row["status"] == "ok" else [], 1):
        warn(caution)
    return row
