"""Play a trace of misses on one of our platforms: replay_job.py JOB.json RESULT.json"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import m5
from m5.objects import Root, TracePlayer

import job_support
import system_builder


def play(job: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves in stats.txt a dump for each region that is counted."""
    system = system_builder.base_system(job["platform"], job["guard"])
    system.player = TracePlayer(**job["player"], port=system.membus.cpu_side_ports)
    Root(full_system=False, system=system)
    m5.instantiate()
    marks = {"trace begin": m5.stats.reset, "trace end": m5.stats.dump}
    while (cause := m5.simulate().getCause()) in marks:
        marks[cause]()
    if job["dump"] and cause == "trace over":
        system.guard.dumpMemory(job["dump"])
    return {"cause": cause}


job_support.end(play(job_support.begin()))
