"""The built-in back end: one execution on Unicorn feeds a whole batch."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

# Importing it loads the shared library that _builtin is linked to.
import unicorn

from cryptoguard.backends import base, budget
from cryptoguard.backends.base import Backend, Batch, Machine
from cryptoguard.programs.elf import read_image
from cryptoguard.programs.manifest import Workload
from cryptoguard.programs.markers import awaits_marker
from cryptoguard.programs.staging import DIRECTORY_LENGTH, Stage, staged
from cryptoguard.results.measurement import Measurement, Profile
from cryptoguard.settings import KEYS, Point, show
from cryptoguard.settings.keys import DRAMS
from cryptoguard.settings.point import core_config
from cryptoguard.support import scheme_libraries
from cryptoguard.support.errors import InputError
from cryptoguard.support.paths import PACKAGE
from cryptoguard.support.version import __version__

native: Any = import_module("cryptoguard._builtin")
scheme_libraries.load_into(native)

_ONLY_AT_DEFAULT = ("cpu", "cores", "l2.size", "mshrs", "guard.queue")


@cache
def _identity() -> str:
    sources = [Path(__file__), *sorted((PACKAGE / "programs").glob("*.py"))]
    binaries = [Path(native.__file__), *scheme_libraries.libraries()]
    return base.digest_of([*binaries, *sources]) + f"-{unicorn.__version__}"


def _spec(machine: Machine, page_limit: int) -> Any:
    platform = machine.platform
    return native.MachineSpec(
        icache=native.CacheShape(platform["icache.size"], platform["icache.assoc"]),
        dcache=native.CacheShape(platform["dcache.size"], platform["dcache.assoc"]),
        line_bytes=platform["line"],
        cycle_ticks=platform["cycle_ticks"],
        setup_cycles=platform["setup_cycles"],
        bus_bytes=platform["bus_bytes"],
        guard=machine.guard and core_config(platform, machine.guard),
        dump_path=os.fsencode(machine.dump or ""),
        page_limit=page_limit,
    )


def _guest(stage: Stage, batch: Batch) -> Any:
    image = read_image(stage.program)
    platform = batch.machines[0].platform
    return native.Guest(
        segments=[native.Segment(*segment) for segment in image.segments],
        entry=image.entry,
        header_table=image.header_table,
        header_size=image.header_size,
        header_count=image.header_count,
        arguments=[os.fsencode(each) for each in stage.description()["arguments"]],
        directory=str(stage.directory),
        shown_directory="/" + "g" * (DIRECTORY_LENGTH - 1),
        stdin_path=str(stage.stdin),
        stdout_path=str(stage.stdout),
        stderr_path=str(stage.stderr),
        memory_bytes=platform["memory.size"],
        window=native.Window(
            **{key: platform[key] for key in ("skip", "warmup", "measure")},
            marked=platform["region"] == "marked",
            awaits_marker=awaits_marker(stage.program, platform),
        ),
        max_instructions=batch.limits.max_instructions,
        profiled=batch.machines[-1].profiled,
        layout=platform["layout"],
    )


class Builtin(Backend):
    name = "builtin"
    batch_size = 64

    def description(self) -> str:
        return f"CryptoGuard {__version__} built-in, Unicorn {unicorn.__version__}"

    def identity(self) -> str:
        return _identity()

    def check(self, point: Point, workload: Workload) -> None:
        budget.budget()
        beyond = [key for key in _ONLY_AT_DEFAULT if point[key] != KEYS[key].default]
        if point["memory"] in DRAMS:
            beyond.append("memory")
        if beyond:
            raise InputError(
                "the built-in back end covers one in-order core with blocking caches; use "
                f"--backend gem5 for {', '.join(f'{k}={show(k, point[k])}' for k in beyond)}"
            )

    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]:
        limits = budget.page_limits(batch.machines)
        # Those with no room even for their caches come last, and are not started.
        specs = [_spec(*each) for each in zip(batch.machines, limits, strict=True) if each[1]]
        with staged(batch.workload) as stage:
            raw = native.execute(_guest(stage, batch), specs, base.watching([stage], should_stop))
            base.check_printed([stage])
            results = [Measurement(r.status, r.message, r.exit_status, "", r.figures) for r in raw]
            good = [each for each in results if each.ended_as(batch.workload.expected_exit)]
            output = stage.output_digest(whole=not good[0].stopped_early) if good else ""
            for machine in batch.machines:
                base.save_stdout([stage], machine.stdout)
            logs = base.guest_logs(stage)
        if batch.machines[-1].profiled:
            found = raw[-1].profile
            results[-1].profile = Profile(found.code, found.data, found.frames)
        for each in results:
            each.output = output
            each.logs = {} if each.ended_as(batch.workload.expected_exit) else logs
        return results + [Measurement(base.DEFERRED) for _ in batch.machines[len(specs) :]]
