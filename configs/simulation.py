"""Run one job in gem5: a platform, a guard or none, and a guest on each core."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import m5
from m5.objects import Process, Root, SEWorkload

import system_builder

EXITED = "exiting with last active thread context"
_REACHED = "reached the instruction count"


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


def _run_for(core: Any, instructions: int) -> Any:
    """Returns the exit event if the simulation ends first."""
    core.scheduleInstStop(0, instructions, _REACHED)
    event = m5.simulate()
    return None if event.getCause() == _REACHED else event


def _copy_guest_files(job: Mapping[str, Any], checkpoint: str, saving: bool) -> None:
    """A checkpoint has the guest's open files by name and offset, but not their bytes."""
    for index, guest in enumerate(job["guests"]):
        live, saved = Path(guest["directory"]).parent, Path(checkpoint) / f"guest{index}"
        shutil.copytree(*((live, saved) if saving else (saved, live)), dirs_exist_ok=True)


def simulate(job: Mapping[str, Any]) -> dict[str, Any]:
    """Returns why the simulation ended, its exit code, and whether the warm-up was over."""
    platform = job["platform"]
    system = system_builder.base_system(platform, job["guard"])
    system.workload = SEWorkload.init_compatible(job["guests"][0]["program"])
    processes = [_process(index, guest) for index, guest in enumerate(job["guests"])]
    system_builder.add_cores(system, platform, processes, bool(job.get("fast_forward")))
    cores = system.detailed if job.get("fast_forward") else system.cpu
    if job.get("max_instructions"):
        for core in cores:
            core.max_insts_any_thread = job["max_instructions"] + 1

    Root(full_system=False, system=system)
    if job.get("restore"):
        _copy_guest_files(job, job["restore"], saving=False)
    m5.instantiate(job.get("restore"))

    event = None
    if job.get("fast_forward"):
        event = _run_for(system.cpu[0], job["fast_forward"])
        if not event:
            m5.switchCpus(system, list(zip(system.cpu, cores)), verbose=False)  # noqa: B905
    if platform["warmup"] and not event:
        event = _run_for(cores[0], platform["warmup"])
    warmed_up = not event
    if warmed_up and (platform["warmup"] or job.get("fast_forward")):
        m5.stats.reset()
    if job.get("checkpoint") and not event:
        event = _run_for(cores[0], job["checkpoint_at"])
        if not event:
            m5.checkpoint(job["checkpoint"])
            _copy_guest_files(job, job["checkpoint"], saving=True)
    event = event or m5.simulate()

    if job.get("dump") and event.getCause() == EXITED:
        system.guard.dumpMemory(job["dump"])
    return {"cause": event.getCause(), "code": event.getCode(), "warmed_up": warmed_up}
