"""Hand a program or a trace to the built-in back end's native code."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cryptoguard.backends import base
from cryptoguard.backends.base import Batch, Limits, Machine
from cryptoguard.backends.budget import NO_LIMIT
from cryptoguard.programs import firmware, traces
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.markers import awaits_marker
from cryptoguard.programs.staging import DIRECTORY_LENGTH, Stage, staged
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.results.measurement import Measurement, Profile
from cryptoguard.settings import Point
from cryptoguard.settings.definitions import OUTER_CACHES
from cryptoguard.settings.point import core_config, end_of_memory, off_chip
from cryptoguard.support import scheme_libraries
from cryptoguard.support.errors import InputError, RunError, about
from cryptoguard.support.files import sha256

native: Any = import_module("cryptoguard._builtin")
scheme_libraries.load_into(native)

Stop = Callable[[], bool]
#: It is given the misses as the records of a trace.
Sink = Callable[[str], object]


def lacks_an_l1(point: Point) -> bool:
    return not (point["icache.size"] and point["dcache.size"])


def check_trace(point: Point, workload: Workload) -> None:
    """Raise InputError if it holds a trace that no back end can play at that point."""
    for part in workload.parts:
        if part.trace:
            with about(part.name):
                part.trace.check(point)


def check_caches(point: Point, workload: Workload, *, recording: bool = False) -> None:
    if recording and point["dcache.write"] == "through":
        raise InputError("misses are of whole lines, so dcache.write cannot be through")
    if not lacks_an_l1(point) or workload.is_of_misses:
        return
    if recording:
        raise InputError("misses are of whole lines, so icache.size and dcache.size cannot be 0")
    if point["l2.size"]:
        raise InputError("the built-in back end's L2 needs both L1s; use --backend gem5")


def spec_of(machine: Machine, page_limit: int = NO_LIMIT) -> Any:
    platform = machine.platform

    def shape(cache: str) -> Any:
        return native.CacheShape(platform[f"{cache}.size"], platform[f"{cache}.assoc"])

    spec = native.MachineSpec(
        icache=shape("icache"),
        dcache=shape("dcache"),
        line_bytes=platform["line"],
        cycle_ticks=platform["cycle_ticks"],
        setup_cycles=platform["setup_cycles"],
        bus_bytes=platform["bus_bytes"] or platform["line"],
        guard=machine.guard and core_config(platform, machine.guard),
        dump_path=os.fsencode(machine.dump or ""),
        page_limit=page_limit,
        outer=[
            native.OuterShape(shape(cache), platform[f"{cache}.latency"])
            for cache in OUTER_CACHES
            if platform[f"{cache}.size"]
        ],
    )
    spec.memories = [
        native.OffChipMemory(each["name"], each["start"], each["size"], each["bus"])
        for each in off_chip(platform)
    ]
    spec.writes_through = platform["dcache.write"] == "through"
    return spec


def _window(platform: Mapping[str, Any], awaits: bool) -> Any:
    counts = {key: platform[key] for key in base.WINDOW_KEYS}
    return native.RegionSpec(**counts, marked=platform["region"] == "marked", awaits_marker=awaits)


def guest_of(stage: Stage, machine: Machine, limits: Limits, core: int = 0) -> Any:
    platform = machine.platform
    common = {
        "memory_bytes": end_of_memory(platform),
        "window": _window(platform, awaits_marker(stage.program, platform)),
        "max_instructions": limits.max_instructions,
        "profiled": machine.profiled,
        "expected_exit": stage.workload.expected_exit,
    }
    if "chip" in platform:
        described = native.Firmware(firmware.description(stage, platform))
        return native.FirmwareGuest(**common, firmware=described)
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
            window=_window(platform, marked),
            max_instructions=limits.max_instructions,
            layout=platform["layout"],
            rewind=source.rewind,
            core=core,
            cores=cores,
            pages=native.PageRule(getattr(native.Addresses, kind.addresses), staggered),
            false_starts=source.false_starts() if looks_ahead else 0,
        )


def measurement_of(raw: Any) -> Measurement:
    return Measurement(raw.status, raw.message, raw.exit_status, "", raw.figures)


def _execute(batch: Batch, specs: list[Any], stop: Stop, sink: Sink | None) -> list[Measurement]:
    with staged(batch.workload) as stage:
        request = native.Request(specs, base.watching([stage], stop), sink)
        raw = native.execute(guest_of(stage, batch.machines[-1], batch.limits), request)
        base.check_printed([stage])
        results = list(map(measurement_of, raw))
        good = [each for each in results if each.ended_as(batch.workload.expected_exit)]
        output = stage.output_digest(whole=not good[0].stopped_early) if good else ""
        for machine in batch.machines:
            base.save_stdout([stage], machine.stdout)
        logs, notices = base.guest_logs(stage), stage.noticed()
        ending = stage.ending.read_text()
    if batch.machines[-1].profiled:
        found = raw[-1].profile
        results[-1].profile = Profile(found.code, found.data, found.frames, found.fetches)
    for each in results:
        each.output, each.notices, each.ending = output, notices, ending
        each.logs = {} if each.ended_as(batch.workload.expected_exit) else logs
    return results


def _replay(
    batch: Batch, specs: list[Any], stop: Stop, sink: Sink | None, core: int = 0, cores: int = 1
) -> list[Measurement]:
    platform = batch.machines[0].platform
    try:
        with open_trace(batch.workload, platform, batch.limits, stop, core, cores) as trace:
            return list(
                map(measurement_of, native.replay(trace, native.Request(specs, stop, sink)))
            )
    except RunError as error:
        return [Measurement(error.status, error.message) for _ in specs]


def feed(batch: Batch, specs: list[Any], stop: Stop, sink: Sink | None = None) -> list[Measurement]:
    """Go through a batch's workload once, for the machines of these specs."""
    return (_replay if batch.workload.trace else _execute)(batch, specs, stop, sink)


def record(
    batch: Batch, stop: Stop, sink: Sink, origin: str = "", *, core: int = 0, cores: int = 1
) -> Measurement:
    """Give the misses of a batch's one machine to a sink. Returns a baseline's measurement.

    The pages of a trace lie in that core's slice of memory.
    """
    platform = batch.machines[0].platform
    sink(f"# CryptoGuard trace, format {traces.OWN_VERSION}, line {platform['line']}\n")
    sink(f"# {origin}\n# kind address cycles instructions loads stores needs\n")
    specs = [spec_of(Machine(platform, None))]
    if batch.workload.trace:
        return _replay(batch, specs, stop, sink, core, cores)[0]
    # No time is recorded, so the two are alike here.
    warm = {"fast_forward": 0, "warmup": platform["fast_forward"] + platform["warmup"]}
    return _execute(batch.alone(batch.workload, {**platform, **warm}), specs, stop, sink)[0]
