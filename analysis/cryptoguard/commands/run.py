"""One workload at one point, with and without the guard."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.execution.local import Threads, measure_all
from cryptoguard.execution.planning import (
    Planner,
    checked,
    limits_from,
    recognised,
    recorded_settings,
    tolerance_from,
)
from cryptoguard.programs import traces
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.manifest import Workload
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.results.cautions import cautions
from cryptoguard.results.rows import make_frame, make_row
from cryptoguard.settings import parse_settings, resolve
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike, replacing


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
) -> pd.DataFrame:
    """One row of results. A failed run is a row too: look at its `status`.

    `stdin` is a file for the program to read, or "-" for this process's own standard input.
    """
    given = parse_settings(settings or {})
    point = resolve(given)
    limits = limits_from(max_instructions, timeout)
    tolerance = tolerance_from(unequal_work)
    reading = traces.as_options(trace_format, trace_unit, trace_caches, trace_clock)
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
    frame = make_frame([make_row(host, ready, point, base, guarded, tolerance)])
    for caution in cautions(frame):
        warn(caution)
    return frame
