"""Run one job in gem5: a platform, a guard or none, and its guests."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import m5
from m5.objects import Process, Root

import core_builder
import system_builder
from counting import FULL, Counting, Event

EXITED = "exiting with last active thread context"
#: The causes with which a program ends of its own accord, or as was asked.
ENDINGS = (EXITED, "m5_exit instruction encountered", "m5_fail instruction encountered", FULL)


def _process(index: int, guest: Mapping[str, Any]) -> Any:
    return Process(
        pid=100 + index,
        executable=guest["program"],
        cmd=guest["arguments"],
        cwd=guest["directory"],
        input=guest["stdin"],
        output=guest["stdout"],
        errout=guest["stderr"],
    )


def _copy_guest_files(job: Mapping[str, Any], checkpoint: str, saving: bool) -> None:
    """A checkpoint has the guest's open files by name and offset, but not their bytes."""
    for index, guest in enumerate(job["guests"]):
        live, saved = Path(guest["directory"]).parent, Path(checkpoint) / f"guest{index}"
        if saving or saved.is_dir():
            shutil.copytree(*((live, saved) if saving else (saved, live)), dirs_exist_ok=True)


def _build(job: Mapping[str, Any]) -> tuple[Any, list[Any], list[Any]]:
    """The system, the cores that start, and those that are measured."""
    # A checkpoint has its layout already.
    platform = {**job["platform"], **({"layout": 0} if job.get("restore") else {})}
    system = system_builder.base_system(platform, job["guard"], job.get("metadata_apart", False))
    system.exit_on_work_items = True
    processes = [_process(index, guest) for index, guest in enumerate(job["guests"])]
    # With one guest on several cores, all but the first wait for its threads.
    processes *= platform["cores"] // len(processes)
    # A crossbar with no latency cannot take a fetch at tick 0, and a switch starts a core later.
    skips = bool(platform["skip"] or not (platform["icache.size"] or job.get("restore")))
    first, cores = core_builder.add_cores(
        system, platform, processes, job.get("fast_forward"), skips
    )
    if limit := job.get("max_instructions"):
        for core in first:
            core.max_insts_any_thread = limit + 1
        for core in cores:
            core.max_insts_any_thread = max(1, limit + 1 - platform["skip"])
    return system, first, cores


def _switch(system: Any, first: list[Any], cores: list[Any]) -> Any:
    """Returns no event, since the simulation goes on."""
    m5.switchCpus(system, list(zip(first, cores)), verbose=False)  # noqa: B905


def simulate(job: Mapping[str, Any]) -> dict[str, Any]:
    """Returns why the simulation ended, its exit code, and how much of it was counted."""
    platform = job["platform"]
    system, first, cores = _build(job)
    Root(full_system=False, system=system)
    if job.get("restore"):
        _copy_guest_files(job, job["restore"], saving=False)
    m5.instantiate(job.get("restore"))

    warm = first is cores and not platform["warmup"]
    counting = Counting(platform, cores[0], warm, job.get("awaits_marker", False))
    event = None
    if job.get("fast_forward"):
        event = counting.run_for(first[0], job["fast_forward"]) or _switch(system, first, cores)
    elif first is not cores:
        guards = [system.guard] if job["guard"] else []
        for guard in guards:
            guard.setTimed(False)
        event = counting.skip(first[0], platform["skip"]) or _switch(system, first, cores)
        for guard in guards:
            guard.setTimed(True)
        if not event:
            # The core that takes over starts a cycle later, and its first fetch must count.
            m5.simulate(platform["cycle_ticks"] - 1)
    if platform["warmup"] and not event:
        event = counting.run_for(cores[0], platform["warmup"])
    warmed_up = not event
    if warmed_up and not warm:
        counting.on(Event.Warm)
    if job.get("checkpoint") and not event:
        event = counting.run_for(cores[0], job["checkpoint_at"])
        if not event:
            m5.checkpoint(job["checkpoint"])
            _copy_guest_files(job, job["checkpoint"], saving=True)
    event = event or counting.run()
    counting.finish()

    ended = event.getCause().startswith(ENDINGS)
    if job.get("dump") and ended:
        system.guard.dumpMemory(job["dump"])
    return {
        "cause": FULL if event.getCause().startswith(FULL) else event.getCause(),
        "code": event.getCode(),
        "warmed_up": warmed_up,
        "regions": counting.regions,
    }
