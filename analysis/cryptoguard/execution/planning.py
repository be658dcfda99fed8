"""Name each run by what it depends on, and group those that can share an execution."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from cryptoguard.backends.base import Backend, Batch, Limits, Machine
from cryptoguard.programs.workload import Workload
from cryptoguard.settings import Point
from cryptoguard.settings.guard import each_guard
from cryptoguard.settings.machine import with_cores
from cryptoguard.support.files import sha256
from cryptoguard.support.scheme_libraries import own_schemes


@dataclass(frozen=True)
class Run:
    workload: Workload
    machine: Machine
    #: A hash of everything that its measurement depends on.
    key: str


class Planner:
    def __init__(self, backend: Backend, limits: Limits, timeline: bool = False) -> None:
        self.backend, self.limits, self.timeline = backend, limits, timeline
        self.simulator = backend.identity()
        self._own = {name: sha256(library) for name, library in own_schemes().items()}

    def run(self, workload: Workload, machine: Machine) -> Run:
        if workload.mix:
            platform = with_cores(machine.platform, len(workload.mix))
            machine = replace(machine, platform=platform)
        if self.timeline:
            machine = replace(machine, platform={**machine.platform, "timeline": True})
        facts = [
            self.simulator,
            [self._own.get(guard["scheme"]) for guard in each_guard(machine.guard)],
            workload.name,
            workload.identity(),
            machine.platform,
            machine.guard,
            self.limits.max_instructions,
        ]
        key = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
        return Run(workload, machine, key)

    def pair(self, workload: Workload, point: Point) -> tuple[Run, Run]:
        """The baseline, and the protected run."""
        base, guarded = Machine(point.platform, None), Machine(point.platform, point.guard)
        return self.run(workload, base), self.run(workload, guarded)

    def groups(self, runs: Iterable[Run]) -> list[list[Run]]:
        """Those that can share an execution. Equal keys are run once."""
        sharing: dict[Hashable, dict[str, Run]] = defaultdict(dict)
        for run in runs:
            # A trace's times become cycles as it is read, so each clock needs its own reading.
            trace = run.workload.trace
            pace = trace and trace.time_scale(run.machine.platform)
            execution = self.backend.execution_of(run.workload, run.machine, self.limits)
            sharing[run.workload.name, execution, pace][run.key] = run
        return [list(group.values()) for group in sharing.values()]

    def sharers(self, runs: Iterable[Run]) -> list[list[Run]]:
        """Those of a group that store the same bytes, after the baselines of their caches."""
        found: dict[Hashable, dict[Hashable, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in sorted(runs, key=lambda run: run.machine.guard is not None):
            found[run.machine.caches][run.machine.stored_bytes].append(run)
        return [each for alike in found.values() for each in alike.values()]

    def batch(self, runs: Sequence[Run]) -> Batch:
        machines = [run.machine for run in runs]
        return Batch(self.backend, runs[0].workload, machines, self.limits, self.simulator)
