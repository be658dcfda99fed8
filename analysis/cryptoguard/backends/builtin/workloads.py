"""A program or a trace, as either host's native code takes it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cryptoguard.backends.base import REGION_KEYS, Limits, Machine
from cryptoguard.backends.builtin.binding import native
from cryptoguard.backends.processes import Stop
from cryptoguard.programs import firmware, traces
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.markers import awaits_marker
from cryptoguard.programs.staging import DIRECTORY_LENGTH, Stage
from cryptoguard.programs.threads import is_go
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.settings import Point
from cryptoguard.settings.machine import end_of_memory
from cryptoguard.support.errors import RunError, about
from cryptoguard.support.files import sha256


def check_trace(point: Point, workload: Workload) -> None:
    """Raise InputError if it holds a trace that no back end can play at that point."""
    for part in workload.parts:
        if part.trace:
            with about(part.name):
                part.trace.check(point)


def _region(platform: Mapping[str, Any], awaits: bool) -> Any:
    counts = {key: platform[key] for key in REGION_KEYS}
    return native.RegionSpec(**counts, marked=platform["region"] == "marked", awaits_marker=awaits)


def guest_of(stage: Stage, machine: Machine, limits: Limits, core: int = 0, cores: int = 1) -> Any:
    """`cores` are all those that its host has."""
    platform = machine.platform
    common = {
        "memory_bytes": end_of_memory(platform),
        "region": _region(platform, awaits_marker(stage.program, platform)),
        "max_instructions": limits.max_instructions,
        "profiled": machine.profiled,
        "expected_exit": stage.workload.expected_exit,
    }
    if "chip" in platform:
        described = native.Firmware(firmware.description(stage, platform))
        return native.FirmwareGuest(**common, firmware=described)
    workload = stage.workload
    paths = ("directory", "temporary", "stdin", "stdout", "stderr", "notices")
    return native.LinuxGuest(
        **common,
        **vars(read_image(stage.program)),
        **{name: str(getattr(stage, name)) for name in paths},
        arguments=[os.fsencode(each) for each in stage.description()["arguments"]],
        shown_directory="/" + "g" * (DIRECTORY_LENGTH - 1),
        layout=platform["layout"],
        random_frames=platform["frames"] == "random",
        core=core,
        cores=cores if workload.threaded else 1,
        is_copy_by_default=cores > 1 and workload.threaded is None,
        environment=[os.fsencode(each) for each in workload.env],
        maps_low=is_go(stage.program),
    )


@contextmanager
def open_trace(
    workload: Workload,
    platform: Mapping[str, Any],
    limits: Limits,
    stop: Stop,
    core: int,
    cores: int,
) -> Iterator[Any]:
    kind = workload.trace
    assert kind
    if sha256(workload.program) != workload.hashes[PROGRAM_NAME]:
        raise RunError("error", f"{workload.program} has changed since the sweep began")
    marked = kind.format == traces.OWN and platform["region"] == "marked"
    # A recording's copies lie as those of its program would.
    staggered = kind.format != traces.OWN or platform["frames"] == "random"
    # Otherwise it is enough that the true start discards what was counted.
    looks_ahead = marked and (cores > 1 or platform["measure"])
    with traces.pieces(workload.program, kind, stop) as source:
        yield native.Trace(
            reading=native.Reading(
                kind.format, bool(kind.line), kind.unit, kind.time_scale(platform)
            ),
            source=source,
            memory_bytes=platform["memory.size"],
            region=_region(platform, marked),
            max_instructions=limits.max_instructions,
            layout=platform["layout"],
            rewind=source.rewind,
            core=core,
            cores=cores,
            pages=native.PageRule(
                getattr(native.Addresses, kind.addresses), staggered, bool(platform["far.share"])
            ),
            false_starts=source.false_starts() if looks_ahead else 0,
        )
