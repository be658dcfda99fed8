"""Fit the engine's latency to one measurement, and predict the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cryptoguard.execution.planning import checked
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.manifest import Workload
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import Folder
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.platforms import over
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.silicon import report
from cryptoguard.studies.silicon.published import CACHE_BYTES, HITS, MEASUREMENTS, MISSES, Measured
from cryptoguard.studies.silicon.report import Simulated
from cryptoguard.support import values
from cryptoguard.support.errors import InputError

#: The cache and every footprint are so many times smaller than the machine's.
SCALE = 32
#: Four times round the cache. A second run is twice as long, and their difference is steady.
STEPS = 4 * CACHE_BYTES // SCALE // 64
_TRIAL_NS = 10


def _platform(backend: str) -> dict[str, Any]:
    common = {"clock": "3GHz", "guard.scheme": "sev", "guard.protect": "all"}
    if backend == "gem5":
        return {"platform": "modern", "l2.size": CACHE_BYTES // SCALE, "l2.assoc": 16, **common}
    # From the plain guest alone: what a miss adds to a hit, if the cache's share of reads hit.
    miss_ns = (MISSES.plain.median - HITS.plain.median) / (1 - CACHE_BYTES / MISSES.footprint)
    return {
        **{"dcache.size": CACHE_BYTES // SCALE, "dcache.assoc": 16, "guard.reorder": True},
        **{"memory.latency": f"{miss_ns:.0f}ns", "memory.bus_bytes": 64},
        **common,
    }


def _workloads(measured: Sequence[Measured]) -> list[Workload]:
    return [
        find_workload(f"membench:{each.footprint // SCALE}:{steps}:{each.work}")
        for each in measured
        for steps in (STEPS, 2 * STEPS)
    ]


def _steady(results: pd.DataFrame, point: Point) -> list[Simulated]:
    """The time of a step, from each pair of runs."""
    cycles = results[["baseline_cycles", "protected_cycles"]].to_numpy(float)
    nanoseconds = (cycles[1::2] - cycles[::2]) / STEPS * 1e9 / float(values.hertz(point["clock"]))
    return [Simulated(*each) for each in nanoseconds]


def silicon(bench: Bench) -> Work:
    bench.take({})
    bench.refuse("guard.scheme")
    if bench.workloads:
        raise InputError("the silicon study runs what was measured, and takes no workload")
    backend = bench.planner.backend
    platform = over(_platform(backend.name), dict(bench.settings))
    trial = resolve({"guard.latency": f"{_TRIAL_NS}ns", **platform})
    workloads = checked(backend, _workloads(MEASUREMENTS), [trial])

    def fitted() -> Point:
        """What a read gains is in proportion to the latency."""
        (found,) = _steady(bench.measure(_workloads([MISSES]), [trial]), trial)
        gained = found.protected_ns - found.plain_ns
        if gained < _TRIAL_NS / 100:
            raise InputError("on this platform hardly a read misses, so no latency can be fitted")
        wanted = MISSES.protected.median - MISSES.plain.median
        nanoseconds = _TRIAL_NS * wanted / gained
        cycles = round(nanoseconds * float(values.hertz(trial["guard.clock"])) / 1e9)
        return resolve({**platform, "guard.latency": cycles})

    def work() -> pd.DataFrame:
        is_given = "guard.latency" in bench.settings
        point = trial if is_given else fitted()
        results = bench.measure(workloads, [point])
        folder = Folder(bench.directory)
        folder.write_rows(RESULTS, results)
        folder.write_rows(ATTACKS, None)
        simulated = _steady(results, point)
        return report.write_report(bench.directory, results, point, simulated, not is_given)

    return work
