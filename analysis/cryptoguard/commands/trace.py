"""Write a workload's misses as a trace."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from xopen import xopen

from cryptoguard.backends import base, choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.backends.builtin import batched, workloads
from cryptoguard.commands.run import destination
from cryptoguard.execution.checks import checked, limits_from, recognised
from cryptoguard.execution.planning import Planner
from cryptoguard.programs import traces
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import stat
from cryptoguard.settings import Point, parse_settings, resolve
from cryptoguard.support.errors import InputError, RunError, warn
from cryptoguard.support.files import PathLike, replacing


def _check(point: Point, workload: Workload) -> None:
    if workload.mix:
        raise InputError(f"{workload.name} is a mix, and a trace is of one core; record each part")
    if workload.is_firmware or "chip" in point.platform:
        raise InputError("a trace has one memory, so firmware on a chip cannot be recorded")
    if point["l2.prefetcher"] != "none" and not workload.is_of_misses:
        raise InputError("what l2.prefetcher fetches depends on time, so it cannot be recorded")
    if point["loop"] and not workload.trace:
        raise InputError("a program is recorded once; set loop when its trace is played")
    workloads.check_trace(point, workload)
    batched.check(point, workload, recording=True)


def trace(
    workload: PathLike,
    settings: Mapping[str, Any] | None = None,
    *,
    out: PathLike,
    args: Sequence[str] = (),
    mibench: PathLike | None = None,
    stdin: PathLike | object | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
    **trace_options: Any,
) -> pd.DataFrame:
    """Write what passes a workload's last cache, for a replay on either back end.

    The one row has the instructions, reads and writes of the part that is counted.

    Args:
        workload: A bundled name, a manifest, a static program or a trace.
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
        out: The file to write. It is compressed if its name ends in .gz, .xz or .zst.
        args: The program's own arguments.
        mibench: A compiled MiBench tree, in which the name is looked up.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
        **trace_options: How to read a trace, as for `run`.
    """
    reading = traces.keywords(trace_options)
    given = parse_settings(settings or {})
    # A recording is of the misses that the program asks for, whatever its platform would add.
    point = resolve({"l2.prefetcher": "none"} | given)
    planner = Planner(choose_backend("builtin"), limits_from(max_instructions, timeout))
    with with_stdin(find_workload(workload, args, mibench=mibench), stdin) as found:
        path = destination(out, found)
        assert path
        (ready,) = checked(planner.backend, recognised(planner.backend, [found], reading), [])
        _check(point, ready)
        batch = planner.batch([planner.run(ready, Machine(point.platform, None))])
        origin: dict[str, Any] = {"workload": ready.name, "sha256": ready.hashes[PROGRAM_NAME]}
        caches = ready.recorded_caches if ready.is_of_misses else point.settings
        origin |= {key: caches[key] for key in base.CACHE_KEYS if key in caches}
        origin |= {key: point[key] for key in base.EXECUTION_KEYS}

        with (
            replacing(path, path.suffix.lower()) as partial,
            xopen(partial, "wt", threads=0) as file,
        ):
            result = batched.record(batch, batch.limits.deadline(), file.write, json.dumps(origin))
            batch.limits.blame_timeout(result)
            if failure := failure_of(ready, result):
                raise RunError(*failure)
    for notice in result.notices:
        warn(f"in {ready.name}, a system call was not as on Linux: {notice}")
    memory = point.platform["memories"][0]["name"]
    counts = {"instructions": stat.instructions}
    counts |= {"reads": stat.readsOf(memory), "writes": stat.writesOf(memory)}
    row = {column: round(result.figures[name]) for column, name in counts.items()}
    return pd.DataFrame([{"workload": ready.name, **row, "file": str(Path(out))}])
