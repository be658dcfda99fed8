"""Find out what each workload is, and refuse what cannot run, before anything does."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cryptoguard.backends.base import CACHE_KEYS, Backend, Limits
from cryptoguard.programs import firmware, traces
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.flash_image import firmware_of
from cryptoguard.programs.mixes import fitted
from cryptoguard.programs.recognition import recognise
from cryptoguard.programs.threads import settled
from cryptoguard.programs.workload import Workload
from cryptoguard.settings import KEYS, Point, parse_settings
from cryptoguard.settings.hosts import EVENTS
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about, warn

#: A layout scatters pages over so many bytes at most; see Placement.
_SCATTERED = 8 << 20
#: The batched host keeps no clock that a run could be sliced by.
FOR_A_TIMELINE = {"host": EVENTS}


def limits_from(max_instructions: object, timeout: object) -> Limits:
    with about("max_instructions"):
        limit = values.count(max_instructions or 0)
    with about("timeout"):
        return Limits(limit, values.number(timeout or 0))


def tolerance_from(unequal_work: object) -> float | None:
    """A share, from a percentage."""
    if unequal_work is None:
        return None
    with about("unequal_work"):
        return values.percent(unequal_work) / 100


def _recognised(backend: Backend, workload: Workload) -> Workload:
    if workload.mix:
        parts = tuple(_recognised(backend, part) for part in workload.mix)
        compilers = dict.fromkeys(part.compiler for part in parts if part.compiler)
        return replace(workload, mix=parts, compiler="; ".join(compilers))
    if workload.trace:
        return workload
    if workload.is_elf():
        image = read_image(workload.program, backend.isas)
        if workload.trace_options:
            raise InputError(
                f"{workload.name} is a program, so it takes no {min(workload.trace_options)}"
            )
        read = None if image.header_table else firmware_of(workload)
        is_firmware = bool(read and read.is_evidently_bare())
        return replace(
            workload, compiler=workload.compiler or image.compiler, is_firmware=is_firmware
        )
    with about(workload.program):
        kind = recognise(workload.program, workload.trace_options)
        if workload.args or workload.inputs or workload.stdin or workload.env:
            raise InputError("it is a trace, which takes no arguments and no input")
    return replace(workload, trace=kind)


def recognised(
    backend: Backend, workloads: Iterable[Workload], trace_options: Mapping[str, Any]
) -> list[Workload]:
    """Each workload with its compiler or its format. The options are for all the traces."""
    options = traces.options_among(trace_options)
    ready = [_recognised(backend, each.with_trace_options(options)) for each in workloads]
    ready = [each if each.mix or each.trace else settled(each) for each in ready]
    if options and not any(part.trace for each in ready for part in each.parts):
        raise InputError(f"no workload is a trace, so leave out {min(options)}")
    return ready


def recorded_settings(workloads: Sequence[Workload], given: Collection[str]) -> dict[str, Any]:
    """The chip that firmware fits, or the caches that the traces were all recorded behind.

    What the user has chosen stays.
    """
    if chip := firmware.platform_for(workloads, given):
        return chip
    first, *rest = (each.recorded_caches for each in workloads)
    chosen = any(key in (*CACHE_KEYS, "guard.protect") and key != "line" for key in given)
    return {} if chosen or any(each != first for each in rest) else dict(first)


def on_its_chip(
    backend: Backend, workload: Workload, settings: Mapping[str, Any] | None
) -> dict[str, Any]:
    """The settings, with a platform for firmware that is given none."""
    given = parse_settings(settings or {})
    if not workload.is_elf():
        return given
    return firmware.platform_for(recognised(backend, [workload], {}), given) | given


def check_timeline(
    backend: Backend, workloads: Sequence[Workload], points: Sequence[Point]
) -> None:
    if any("chip" in point.platform for point in points):
        raise InputError("firmware has no timeline; `profile` says where its cycles go")
    if any(point.platform["host"] != EVENTS for point in points):
        raise InputError("a timeline needs host=events")
    for each in workloads:
        if each.simpoints:
            raise InputError(f"{each.name} has SimPoints, which make no timeline; use sample=auto")
        if backend.name == "gem5" and each.parts[0].trace:
            raise InputError(f"{each.name} is a trace, whose timeline needs the built-in back end")


def _check_layouts(points: Sequence[Point]) -> None:
    """Ranges are physical, and a layout moves a program's frames from under them."""
    for point in (each for each in points if each["guard.ranges"] != "all"):
        (start, end), *_ = point.guard["protected_ranges"]
        is_random = point["frames"] == "random"
        reach = point["memory.size"] if is_random else min(_SCATTERED, point["memory.size"])
        if not (point["layout"] or is_random) or (start == 0 and end >= reach):
            continue
        cause = (
            f"{'frames=random' if is_random else 'a layout'} moves the pages, so "
            f"guard.ranges={point['guard.ranges']} holds other data"
        )
        if len({each["layout"] for each in points}) > 1:
            raise InputError(
                f"{cause} under each; profile each layout, and run it with its own ranges"
            )
        advice = "set frames=ordered, or " * is_random
        warn(f"{cause} than in order; {advice}take the ranges from a profile with this layout")
        return


def checked(
    backend: Backend,
    workloads: Iterable[Workload],
    points: Sequence[Point],
    *,
    weights: bool = False,
) -> list[Workload]:
    """Raise InputError for whatever cannot run. Only a caller that `weights` takes SimPoints."""
    ready = recognised(backend, workloads, {})
    _check_layouts(points)
    for workload in ready:
        if workload.simpoints and not weights:
            raise InputError(
                f"{workload.name} has SimPoints, which only a sweep on our platforms weights"
            )
        for point in points:
            firmware.check(point, workload)
            backend.check(fitted(point, workload), workload)
    for warning in dict.fromkeys(each for point in points for each in point.warnings):
        warn(warning)
    if points and not any(point["far.share"] for point in points):
        for key in (key for key in KEYS if key.startswith("far.") and key != "far.share"):
            if any(point[key] not in (KEYS[key].default, None) for point in points):
                raise InputError(f"{key} is of far memory, so give that some pages with far.share")
    for key in points[0].ignored if points else ():
        # Of an axis, the results say whether it changed anything.
        if all(key in each.ignored and each[key] == points[0][key] for each in points):
            schemes = " or ".join(dict.fromkeys(point["guard.scheme"] for point in points))
            warn(f"{key} is ignored, since it is no setting of {schemes}")
    return ready
