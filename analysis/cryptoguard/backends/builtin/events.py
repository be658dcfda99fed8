"""Hand machines, with a workload on each core, to the built-in event-driven host."""

from __future__ import annotations

import json
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from cryptoguard.backends import base, output
from cryptoguard.backends.base import CACHE_KEYS, EXECUTION_KEYS, Batch, Limits, Machine
from cryptoguard.backends.builtin import workloads
from cryptoguard.backends.builtin.binding import measurement_of, native, poll_of, spec_of
from cryptoguard.backends.builtin.copies import in_a_copy
from cryptoguard.backends.processes import Stop
from cryptoguard.programs.markers import has_markers
from cryptoguard.programs.staging import Stage, staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point
from cryptoguard.settings.definitions import AUTO, DRAMS, UNCOUNTED, WHOLE
from cryptoguard.settings.hosts import EVENTS
from cryptoguard.support.errors import InputError

_OF_THE_TAGS = [key for key in CACHE_KEYS if not key.endswith((".latency", ".prefetcher"))]
#: The status of copies that have turned out to start threads.
_THREADED = "threaded"
_OF_A_CORE = ("cpu.width", "cpu.window", "mshrs")
#: Fewer instructions are skipped or fast-forwarded sooner than a process starts.
_WORTH_SHARING = 20_000_000
#: The fewest machines that repay a batch, and the most designs whose guards one should hold.
_SAMPLED_TOGETHER, _WHOLE_TOGETHER = (8, 32), (1, 8)


def check(point: Point, workload: Workload) -> None:
    """Raise InputError for what only gem5 can run."""
    if point["cpu"] == "minor":
        raise InputError("the built-in back end has no model of cpu=minor; use --backend gem5")
    if not (point["icache.size"] and point["dcache.size"]) and not workload.is_of_misses:
        raise InputError(
            "the built-in back end has an L1 of size 0 only on one in-order core with blocking "
            "caches and a serial memory; use --backend gem5"
        )


def _is_sampled(machine: Machine) -> bool:
    return bool(machine.platform["sample"] != WHOLE)


def _counts(machine: Machine) -> tuple[int, ...]:
    return tuple(machine.platform[key] for key in UNCOUNTED)


def execution_of(workload: Workload, machine: Machine, limits: Limits) -> Hashable:
    platform, has_trace = machine.platform, any(part.trace for part in workload.parts)
    keys = [*EXECUTION_KEYS, *_OF_THE_TAGS, "cores", "cpu", "region_start", "sample"]
    if has_trace and platform["far.share"]:
        keys.append("far.share")
    if workload.threaded:
        keys.append("cycle_ticks")  # It decides when a thread that sleeps wakes up.
    if _is_sampled(machine):
        keys.append("l2.prefetcher")
        # A mix keeps its baseline's pace, and a trace is cut into instructions to suit its core.
        if workload.mix or has_trace:
            keys = list(platform) if workload.mix else [*keys, *_OF_A_CORE]
        return json.dumps([[key, platform[key]] for key in keys])
    skip, fast_forward, warmup = _counts(machine)
    # A trace's reader cannot be copied, and a timeout is for the runs one by one.
    if skip + fast_forward < _WORTH_SHARING or has_trace or limits.timeout:
        return machine.identity
    stages = bool(skip), bool(warmup), platform["memory"] in DRAMS
    # To stop where another machine's stage ends would change the order of threads.
    may_differ = () if workload.threaded else UNCOUNTED
    return stages, *(platform[key] for key in keys if key not in may_differ)


def parts(machines: Sequence[Machine], workers: int) -> int:
    fewest, most = _SAMPLED_TOGETHER if _is_sampled(machines[0]) else _WHOLE_TOGETHER
    designs = len({each.design for each in machines})
    return max(-(-designs // most), min(workers, len(machines) // fewest))


def forks(machines: Sequence[Machine]) -> bool:
    """Whether their batch needs a process that has no other thread."""
    first = machines[0]
    return len(machines) > 1 and first.platform["host"] == EVENTS and not _is_sampled(first)


class _Execution:
    """The workload on each core, for all the machines of a batch."""

    def __init__(
        self, stack: ExitStack, batch: Batch, should_stop: Stop, unmarked: Collection[int]
    ) -> None:
        self._batch, machine = batch, min(batch.machines, key=_counts)
        self._feeds: list[Any] = []
        self._stages: dict[int, Stage] = {}
        cores = machine.platform["cores"]
        on_cores = batch.workload.on_cores(cores)
        obeyed = machine.platform["region"] == "marked"
        for core, part in enumerate(on_cores):
            if part.trace:
                opened = workloads.open_trace(
                    part, machine.platform, batch.limits, should_stop, core, len(on_cores)
                )
                self._feeds.append(stack.enter_context(opened))
                continue
            stage = self._stages[core] = stack.enter_context(staged(part))
            self._feeds.append(workloads.guest_of(stage, machine, batch.limits, core, cores))
            self._feeds[-1].has_markers = (
                obeyed and core not in unmarked and has_markers(stage.program)
            )
        at_once = len(batch.machines) if _is_sampled(machine) else 1
        self._poll = poll_of(output.watching(self._stages.values(), should_stop), at_once)

    def _finished(self, machines: Sequence[Machine], raw: Iterable[Any]) -> list[Measurement]:
        results = list(map(measurement_of, raw))
        output.add_output(results, replace(self._batch, machines=machines), self._stages)
        return results

    def sampled(self) -> list[Measurement]:
        machines = self._batch.machines
        platform, is_mix = machines[0].platform, bool(self._batch.workload.mix)
        pacer = [Machine(platform, None)] * (is_mix and bool(machines[0].guard))
        period = 0 if platform["sample"] == AUTO else platform["sample"]
        sampling = native.SamplingSpec(period, platform["layout"], is_mix)
        specs = [spec_of(each) for each in (*pacer, *machines)]
        raw = native.sample(self._feeds, specs, sampling, self._poll)
        return self._finished(machines, raw[len(pacer) :])

    def whole(self) -> dict[int, Measurement]:
        """By each machine's place in the batch. One is missing if it could share nothing."""
        machines = self._batch.machines
        designs = {each.design: each for each in machines}
        simulation = native.Simulation(self._feeds, list(map(spec_of, designs.values())))
        places = sorted(range(len(machines)), key=lambda each: _counts(machines[each]))
        return self._onward(simulation, list(designs), places, 0)

    def _onward(
        self, simulation: Any, designs: list[Any], places: Sequence[int], stage: int
    ) -> dict[int, Measurement]:
        """They agree in their counts up to that stage, and are in the order of the rest."""
        machines = self._batch.machines
        machine = machines[places[0]]
        counts = _counts(machine)
        if len(machines) > 1:
            simulation.approach(*counts, sum(counts[: min(stage, 2)]), self._poll)
        if stage == len(counts):
            raw = simulation.time(designs.index(machine.design), self._poll)
            return {places[0]: self._finished([machine], [raw])[0]}
        last = stage == len(counts) - 1
        alike = groupby(places, None if last else lambda each: _counts(machines[each])[stage])
        groups = [list(group) for _, group in alike]
        onward = partial(self._onward, simulation, designs)
        roots = [each.directory.parent for each in self._stages.values()]
        found: dict[int, Measurement] = {}
        for group in groups[:-1]:
            counts = _counts(machines[group[0]])
            simulation.approach(*counts, sum(counts[: min(stage + 1, 2)]), self._poll)
            outcome, is_as_before = in_a_copy(partial(onward, group, stage + 1), roots)
            found |= outcome or {}
            if not is_as_before:
                return found
        return found | onward(groups[-1], stage + 1)


def measure(batch: Batch, should_stop: Stop, unmarked: Collection[int] = ()) -> list[Measurement]:
    with ExitStack() as stack:
        execution = _Execution(stack, batch, should_stop, unmarked)
        is_sampled = _is_sampled(batch.machines[0])
        found = dict(enumerate(execution.sampled())) if is_sampled else execution.whole()
    del execution
    if any(result.status == _THREADED for result in found.values()):
        return measure(replace(batch, workload=replace(batch.workload, threaded=True)), should_stop)
    lost = [place for place, result in found.items() if result.status == base.UNMARKED]
    if lost:
        again = replace(batch, machines=[batch.machines[place] for place in lost])
        cores = [*unmarked, int(found[lost[0]].message)]
        found |= zip(lost, measure(again, should_stop, cores), strict=True)
    return [
        found.get(place) or measure(replace(batch, machines=[machine]), should_stop, unmarked)[0]
        for place, machine in enumerate(batch.machines)
    ]
