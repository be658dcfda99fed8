"""Play a trace of misses on each core of our platform: replay_job.py JOB.json RESULT.json"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import m5
from _m5.crypto_guard import waits_at_region
from m5.objects import Root, TracePlayer

import job_support
import system_builder
from shared_statistics import SharedStatistics

BEGIN, END, OVER = "trace begin", "trace end", "trace over"


def build(job: Mapping[str, Any], waits: bool) -> Any:
    """A `cached` player stands for a core with its L1s, and any other for all its caches."""
    system = system_builder.base_system(job["platform"], job["guard"])
    buses = [system.membus] * len(job["players"])
    if any(job["cached"]):
        above = system_builder.add_outer_caches(system, job["platform"], len(buses))
        buses = [above[core] if job["cached"][core] else bus for core, bus in enumerate(buses)]
    system.player = [
        TracePlayer(**parameters, above_cache=cached, waits=waits, port=bus.cpu_side_ports)
        for parameters, cached, bus in zip(job["players"], job["cached"], buses)  # noqa: B905
    ]
    return system


def play(job: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves in stats.txt a dump for each stretch in which the same cores count."""
    platform, cores = job["platform"], len(job["players"])
    waits = waits_at_region(platform["region_start"] == "settled", cores > 1, False)
    system = build(job, waits)
    Root(full_system=False, system=system)
    m5.instantiate()
    shared = SharedStatistics(m5.stats.dump, m5.stats.reset)
    playing, cycles = set(range(cores)), [0] * cores
    coming = set(playing if waits else ())
    #: The tick and the stretch in which each core's region began, and who counts in each stretch.
    began: dict[int, tuple[int, int]] = {}
    counted: dict[int, list[int]] = defaultdict(list)
    while playing:
        event = m5.simulate()
        cause, core = event.getCause(), event.getCode()
        if cause == BEGIN and core in coming:
            coming.remove(core)
            for player in () if coming else system.player:
                player.resume()
        elif cause == BEGIN:
            shared.begin(core)
            began[core] = m5.curTick(), shared.stretch + 1
        elif cause == END:
            shared.end(core, keep=True)
            tick, first = began.pop(core)
            cycles[core] += (m5.curTick() - tick) // platform["cycle_ticks"]
            for stretch in range(first, shared.stretch + 1):
                counted[stretch].append(core)
        elif cause == OVER:
            playing.discard(core)
            shared.end(core, keep=False)
        else:
            break
        shared.follow()
    dumps = [counted[stretch] for stretch in shared.finish()]
    m5.stats.dump = lambda: None
    if job["dump"] and cause == OVER:
        system.guard.dumpMemory(job["dump"])
    return {"cause": cause, "cycles": cycles, "dumps": dumps, "shares_caches": any(job["cached"])}


job_support.end(play(job_support.begin()))
