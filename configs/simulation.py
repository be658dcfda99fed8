"""Run one job in gem5: a platform, a guard or none, and its guests."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import _m5
import m5
from m5.objects import Process, RedirectPath, Root

import core_builder
import system_builder
from counting import FULL, Counting, Ending, report_work_markers

EXITED = "exiting with last active thread context"
#: The causes with which a program ends of its own accord, or as was asked.
ENDINGS: tuple[str, ...] = (
    EXITED,
    "m5_exit instruction encountered",
    "m5_fail instruction encountered",
    FULL,
)
ENDINGS += ("the firmware ended",)
#: The atomic CPUs that run before any time is counted, and the setting of how far each goes.
_UNTIMED = {"skipper": "skip", "warmer": "fast_forward"}


def _process(index: int, guest: Mapping[str, Any]) -> Any:
    return Process(
        pid=100 + index,
        executable=guest["program"],
        cmd=guest["arguments"],
        env=guest["env"],
        cwd=guest["directory"],
        input=guest["stdin"],
        output=guest["stdout"],
        errout=guest["stderr"],
    )


def _redirections(guests: Sequence[Mapping[str, Any]]) -> list[Any]:
    """The run gets a /tmp of its own. The first match wins, and its directories may be in /tmp."""
    homes = [str(Path(guest["directory"]).parent) for guest in guests]
    places = [*((home, home) for home in homes), ("/tmp", guests[0]["temporary"])]
    return [RedirectPath(app_path=seen, host_paths=[real]) for seen, real in places]


def _copy_guest_files(job: Mapping[str, Any], checkpoint: str, saving: bool) -> None:
    """A checkpoint has the guest's open files by name and offset, but not their bytes."""
    for index, guest in enumerate(job["guests"]):
        live, saved = Path(guest["directory"]).parent, Path(checkpoint) / f"guest{index}"
        if saving or saved.is_dir():
            shutil.copytree(*((live, saved) if saving else (saved, live)), dirs_exist_ok=True)


def _placement(checkpoint: str) -> dict[str, Any]:
    """A checkpoint has its pages already, and more must be placed by the same rule."""
    is_random = b"[system.frames]" in (Path(checkpoint) / "m5.cpt").read_bytes()
    return {"layout": 0, "frames": "random" if is_random else "ordered"}


def _build(job: Mapping[str, Any]) -> tuple[Any, dict[str, list[Any]]]:
    """The system, and each set of CPUs in the order in which they run."""
    platform = {**job["platform"], **(_placement(job["restore"]) if job.get("restore") else {})}
    system = system_builder.base_system(platform, job["guard"], job.get("metadata_apart", False))
    report_work_markers(system, job["guests"])
    system.redirect_paths = _redirections(job["guests"])
    processes = [_process(index, guest) for index, guest in enumerate(job["guests"])]
    # With one guest on several cores, all but the first wait for its threads.
    processes *= platform["cores"] // len(processes)
    if job.get("fast_forward"):
        names = ["cpu", "detailed"]
    else:
        names = [name for name, key in _UNTIMED.items() if platform[key]]
        # A crossbar with no latency cannot take a fetch at tick 0. A switch starts it later.
        if not (names or platform["icache.size"] or job.get("restore")):
            names = ["skipper"]
        names.append("cpu")
    turns = core_builder.add_cores(system, platform, processes, names)
    if limit := job.get("max_instructions"):
        for name, cpus in turns.items():
            for cpu in cpus:
                cpu.max_insts_any_thread = max(1, limit + 1)
            limit -= platform[_UNTIMED[name]] if name in _UNTIMED else 0
    return system, turns


def _switch(system: Any, old: list[Any], new: list[Any]) -> None:
    """As m5.switchCpus, which refuses a CPU that has stopped to wait for the others."""
    m5.drain()
    for cpu in old:
        if not cpu.switchedOut():
            cpu.switchOut()
    system.setMemoryMode(m5.params.allEnums["MemoryMode"](new[0].memory_mode()).getValue())
    for before, after in zip(old, new):  # noqa: B905
        after.takeOverFrom(before)


def _reach_last_turn(
    job: Mapping[str, Any], system: Any, turns: dict[str, list[Any]], counting: Counting
) -> Ending | None:
    sets = list(turns.values())
    for name, cpus, following in zip(turns, sets, sets[1:]):  # noqa: B905
        for guard in system_builder.guards_of(system):
            guard.setTimed(name != "skipper")
        if name in _UNTIMED:
            ending = counting.pass_over(cpus, job["platform"][_UNTIMED[name]])
        else:
            ending = counting.run_for(cpus[0], job["fast_forward"])
        for guard in system_builder.guards_of(system):
            guard.setTimed(True)
        if ending:
            return ending
        _switch(system, cpus, following)
    # The core that takes over starts a cycle later, and its first fetch must count.
    late = turns.keys() & _UNTIMED
    return counting.wait(job["platform"]["cycle_ticks"] - 1) if late else None


def simulate(job: Mapping[str, Any]) -> dict[str, Any]:
    """Returns why the simulation ended, its exit code, and how much of it was counted."""
    platform = job["platform"]
    knows_endings = _m5.core.TRACING_ON
    if len(job["guests"]) > 1 and not knows_endings and (job.get("mix") or platform["measure"]):
        m5.util.fatal("gem5.fast cannot tell when one core's program ends; use gem5.opt")
    system, turns = _build(job)
    Root(full_system=False, system=system)
    if job.get("restore"):
        _copy_guest_files(job, job["restore"], saving=False)
    m5.instantiate(job.get("restore"))

    sets = list(turns.values())
    counting = Counting(job, sets)
    ending = _reach_last_turn(job, system, turns, counting) or counting.warm_up(platform["warmup"])
    if job.get("checkpoint") and not ending:
        ending = counting.run_for(sets[-1][0], job["checkpoint_at"])
        if not ending:
            m5.checkpoint(job["checkpoint"])
            _copy_guest_files(job, job["checkpoint"], saving=True)
    return finish(job, system, counting, ending or counting.run())


def finish(
    job: Mapping[str, Any], system: Any, counting: Counting, ending: Ending | None
) -> dict[str, Any]:
    assert ending
    counting.finish()
    if job.get("dump") and ending.cause.startswith(ENDINGS):
        system.guard.dumpMemory(job["dump"])
    cores = counting.cores
    return {
        **ending._asdict(),
        "timeline": counting.slices,
        "warmed_up": all(core.region.warm for core in cores),
        "regions": min(core.regions for core in cores),
        "cores": [[core.cycles, core.instructions] for core in cores if _m5.core.TRACING_ON],
    }
