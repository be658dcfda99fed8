"""Where in a program the added cycles go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import checked, limits_from, on_its_chip
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.programs.symbols import Symbols
from cryptoguard.results.profile import ChipPlaces, Places, as_setting, profile_frame
from cryptoguard.settings import chip, resolve
from cryptoguard.settings.hosts import check_batched
from cryptoguard.support.errors import InputError, unknown, warn
from cryptoguard.support.files import PathLike


def _ranges(places: Places, names: Sequence[str], group: int) -> str:
    known = [name for name, extents in places.extents.items() if extents]
    if absent := [name for name in names if name not in known]:
        if absent[0] in places.extents:
            raise InputError(f"{absent[0]} lies in no memory that can be protected")
        error = unknown("object", absent[0], known)
        # A program has too many to list.
        raise InputError(str(error).partition("; choose from")[0])
    return as_setting((extent for name in names for extent in places.extents[name]), group)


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

    Firmware also has a row for each memory.

    The frame's `attrs` hold `baseline_cycles` and `protected_cycles`. With objects to `protect`,
    they also hold the `guard.ranges` that covers them, and the `overhead_pct` that it gives.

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
        check_batched(point.settings, "a profile")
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
        machines = (
            Machine(point.platform, None),
            Machine(point.platform, point.guard, profiled=True),
        )
        base, guarded = measure_or_raise(planner, [planner.run(ready, each) for each in machines])
        assert guarded.profile

        places: Places
        if memories := chip.parts(point.settings, "memories"):
            places = ChipPlaces(symbols, memories)
        else:
            segments = read_image(ready.program).segments
            places = Places(guarded.profile, symbols, max(at + size for at, _, size in segments))
        group = point["guard.group"]
        frame = profile_frame(guarded.profile, symbols, places, group)
        before, after = (round(each.figures["cycles"]) for each in (base, guarded))
        frame.attrs = {"baseline_cycles": before, "protected_cycles": after}
        if names := [name for name in ([protect] if isinstance(protect, str) else protect) if name]:
            ranges = _ranges(places, names, group)
            narrowed = resolve({**given, "guard.ranges": ranges})
            (result,) = measure_or_raise(planner, [planner.pair(ready, narrowed)[1]])
            overhead = 100 * (result.figures["cycles"] / before - 1)
            frame.attrs |= {"guard.ranges": ranges, "overhead_pct": overhead}
    return frame
