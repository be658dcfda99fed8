"""Run firmware on a chip: firmware_job.py JOB.json RESULT.json"""

from __future__ import annotations

import atexit
from collections.abc import Mapping
from typing import Any

import _m5
import m5
from m5.objects import Root

import core_builder
import job_support
import simulation
import system_builder
from counting import Counting, report_work_markers


def simulate(job: Mapping[str, Any]) -> dict[str, Any]:
    platform, firmware = job["platform"], job["firmware"]
    system = system_builder.base_system(platform, job["guard"])
    core_builder.add_firmware_core(system, platform, firmware)
    report_work_markers(system, job["guests"])
    if limit := job["max_instructions"]:
        system.cpu.max_insts_any_thread = limit + 1
    Root(full_system=True, system=system)
    m5.instantiate()
    # A crossbar with no latency cannot take a fetch at tick 0.
    m5.simulate(platform["cycle_ticks"])
    m5.stats.reset()
    # That has asked for a last dump, which would count what follows the last region.
    atexit.unregister(m5.stats.dump)

    image = [(address, bytes.fromhex(digits)) for address, digits in firmware["image"]]
    system.workload.boot(_m5.crypto_guard.Firmware({**firmware, "image": image}))
    counting = Counting(job, [[system.cpu]], system.workload)
    ending = counting.warm_up(platform["warmup"]) or counting.run()
    result = simulation.finish(job, system, counting, ending)
    return result | {"firmware": system.workload.finish(), "marked": counting.cores[0].marked}


job_support.end(simulate(job_support.begin()))
