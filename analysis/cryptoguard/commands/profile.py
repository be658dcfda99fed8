"""Where in a program the added cycles go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import checked, limits_from, on_its_chip
from cryptoguard.execution.local import measure_all
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.refining import measure_pairs
from cryptoguard.execution.threads import Threads
from cryptoguard.programs import firmware
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.flash_image import firmware_of
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.programs.symbols import Symbols
from cryptoguard.programs.threads import settled
from cryptoguard.programs.workload import Workload
from cryptoguard.results.chip_figures import is_timed
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import Measurement, stat
from cryptoguard.results.profile import (
    ChipPlaces,
    Places,
    as_setting,
    chip_frame,
    difference,
    profile_frame,
)
from cryptoguard.results.rows import at_work
from cryptoguard.settings import resolve
from cryptoguard.settings.hosts import EVENTS
from cryptoguard.support.errors import InputError, RunError, unknown, warn
from cryptoguard.support.files import PathLike


def _ranges(places: Places, names: Sequence[str], group: int) -> str:
    known = [name for name, extents in places.extents.items() if extents]
    if absent := [name for name in names if name not in known]:
        if absent[0] in places.extents:
            raise InputError(f"{absent[0]} lies in no memory that can be protected")
        raise unknown("object", absent[0], known, lists=False)
    return as_setting((extent for name in names for extent in places.extents[name]), group)


def _measured(
    planner: Planner, workload: Workload, machines: Sequence[Machine]
) -> list[Measurement]:
    """Firmware that misses its deadline under a guard is just what a profile is wanted for."""
    pair = planner.run(workload, machines[0]), planner.run(workload, machines[1])
    final, results = measure_pairs(
        planner, [pair], lambda runs: measure_all(planner, runs, Threads())
    )
    (runs,) = final.values()
    for run in runs:
        if failure := failure_of(workload, results[run.key]):
            if not (run.machine.guard and is_timed(results[run.key].figures)):
                raise RunError(*failure)
            warn(f"only the protected run failed: {failure[1]}")
    return [results[run.key] for run in runs]


def profile(
    workload: PathLike,
    settings: Mapping[str, Any] | None = None,
    *,
    protect: str | Sequence[str] = (),
    args: Sequence[str] = (),
    mibench: PathLike | None = None,
    stdin: PathLike | object | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
) -> pd.DataFrame:
    """A row for each function, and one for each data object, on the built-in back end.

    Firmware also has a row for each memory, and two more columns: `sram_saves_cycles`, which the
    protected run would not wait if that lay on chip, and its size in `bytes`.

    The frame's `attrs` hold `baseline_cycles` and `protected_cycles`. These and the rows are of the
    first core. With objects to `protect`, they also hold
    the `guard.ranges` that covers them, and the `overhead_pct` that it gives.

    Args:
        workload: A bundled name, a manifest, a static program or a trace.
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
        protect: The names of data objects, to learn what protecting only those would cost.
        args: The program's own arguments.
        mibench: A compiled MiBench tree, in which the name is looked up.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
    """
    planner = Planner(choose_backend("builtin"), limits_from(max_instructions, timeout))
    with with_stdin(find_workload(workload, args, mibench=mibench), stdin) as found:
        if found.mix:
            raise InputError(f"{found.name} is a mix, and a profile is of one program")
        given = on_its_chip(planner.backend, found, settings)
        point = resolve(given)
        if protect and point["cores"] > 1 and not settled(found).threaded:
            raise InputError("each copy's objects lie elsewhere, so --protect needs cores=1")
        try:
            planner.backend.check(point, found)
        except InputError as error:
            raise InputError(f"a profile needs the built-in back end: {error}") from None
        (ready,) = checked(planner.backend, [found], [point])
        if ready.trace:
            raise InputError(f"{ready.name} is a trace, which has no functions or objects to name")
        symbols = Symbols(ready.program)
        if not symbols.named:
            warn(f"{ready.program} has no symbols, so only its sections are named")
        is_estimate = point.platform["host"] == EVENTS
        machines = (
            Machine(point.platform, None, profiled=is_estimate or "chip" in point.platform),
            Machine(point.platform, point.guard, profiled=True),
        )
        base, guarded = _measured(planner, ready, machines)
        before, after, factor = at_work(base, guarded)
        cycles, protected = (
            round(each.get(stat.cyclesOf(0), each[stat.cycles])) for each in (before, after)
        )
        added = protected - cycles
        assert guarded.profile
        if is_estimate:
            assert base.profile
            guarded.profile = difference(base.profile, cycles, guarded.profile, protected)

        places: Places
        group = max(each["guard.group"] for each in (point, *point.others))
        if base.profile and not is_estimate and (image := firmware_of(ready)):
            places = ChipPlaces(symbols, firmware.windows_of(image, point.platform))
            frame = chip_frame(base.profile, guarded.profile, factor, added, symbols, places, group)
        else:
            segments = read_image(ready.program).segments
            places = Places(guarded.profile, symbols, max(at + size for at, _, size in segments))
            frame = profile_frame(guarded.profile, symbols, places, group)
        frame.attrs = {"baseline_cycles": cycles, "protected_cycles": cycles + added}
        if names := [name for name in ([protect] if isinstance(protect, str) else protect) if name]:
            ranges = _ranges(places, names, group)
            narrowed = resolve({**given, "guard.ranges": ranges})
            machines = Machine(narrowed.platform, None), Machine(narrowed.platform, narrowed.guard)
            before, after, _ = at_work(*_measured(planner, ready, machines))
            overhead = 100 * (after[stat.cycles] / before[stat.cycles] - 1)
            frame.attrs |= {"guard.ranges": ranges, "overhead_pct": overhead}
    return frame
