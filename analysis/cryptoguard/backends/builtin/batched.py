"""Hand a workload to the batched host, which goes through it once for all machines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cryptoguard.backends import output
from cryptoguard.backends.base import DEFERRED, Batch, Machine
from cryptoguard.backends.builtin import budget
from cryptoguard.backends.builtin.binding import measurement_of, native, poll_of, spec_of
from cryptoguard.backends.builtin.workloads import guest_of, open_trace
from cryptoguard.backends.processes import Stop
from cryptoguard.programs import traces
from cryptoguard.programs.staging import staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement, Profile
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError, RunError

#: It is given the misses as the records of a trace.
Sink = Callable[[str], object]


def check(point: Point, workload: Workload, *, recording: bool = False) -> None:
    if recording and point["dcache.write"] == "through":
        raise InputError("misses are of whole lines, so dcache.write cannot be through")
    if (point["icache.size"] and point["dcache.size"]) or workload.is_of_misses:
        return
    if recording:
        raise InputError("misses are of whole lines, so icache.size and dcache.size cannot be 0")
    if point["l2.size"]:
        raise InputError("the built-in back end's L2 needs both L1s; use --backend gem5")


def _execute(batch: Batch, specs: list[Any], stop: Stop, sink: Sink | None) -> list[Measurement]:
    with staged(batch.workload) as stage:
        request = native.Request(specs, poll_of(output.watching([stage], stop), len(specs)), sink)
        raw = native.execute(guest_of(stage, batch.machines[-1], batch.limits), request)
        results = list(map(measurement_of, raw))
        output.add_output(results, batch, {0: stage})
    if batch.machines[-1].profiled:
        results[-1].profile = results[-1].profile or Profile({}, {}, ())
    return results


def _replay(
    batch: Batch, specs: list[Any], stop: Stop, sink: Sink | None, core: int = 0, cores: int = 1
) -> list[Measurement]:
    platform = batch.machines[0].platform
    try:
        with open_trace(batch.workload, platform, batch.limits, stop, core, cores) as trace:
            request = native.Request(specs, poll_of(stop, len(specs)), sink)
            return list(map(measurement_of, native.replay(trace, request)))
    except RunError as error:
        return [Measurement(error.status, error.message) for _ in specs]


def measure(batch: Batch, stop: Stop) -> list[Measurement]:
    limits = budget.page_limits(batch.machines, bool(batch.workload.trace))
    # Those with no room even for their caches come last, and are not started.
    specs = [spec_of(*each) for each in zip(batch.machines, limits, strict=True) if each[1]]
    results = (_replay if batch.workload.trace else _execute)(batch, specs, stop, None)
    return results + [Measurement(DEFERRED) for _ in batch.machines[len(specs) :]]


def record(
    batch: Batch, stop: Stop, sink: Sink, origin: str = "", *, core: int = 0, cores: int = 1
) -> Measurement:
    """Give the misses of a batch's one machine to a sink. Returns a baseline's measurement.

    The pages of a trace lie in that core's slice of memory.
    """
    platform = batch.machines[0].platform
    sink(f"# CryptoGuard trace, format {traces.OWN_VERSION}, line {platform['line']}\n")
    sink(f"# {origin}\n# kind address cycles instructions loads stores needs\n")
    # No time is recorded, so any bus can stand for DRAM, and a fast-forward is a warm-up.
    serial = {"dram": "", "channels": 1, "bus": [0, 0, 8 * platform["line"], 1, 1]}
    memories = platform["memories"]
    if memories[0]["dram"]:
        memories = [memories[0] | serial | {"start": 0, "size": platform["memory.size"]}]
    specs = [spec_of(Machine({**platform, "memories": memories}, None))]
    if batch.workload.trace:
        return _replay(batch, specs, stop, sink, core, cores)[0]
    warm = {"fast_forward": 0, "warmup": platform["fast_forward"] + platform["warmup"]}
    return _execute(batch.alone(batch.workload, {**platform, **warm}), specs, stop, sink)[0]
