"""Give requests to the guest, on the simulated core."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cryptoguard.backends.base import Machine
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.threads import Threads
from cryptoguard.programs.catalog import bundled
from cryptoguard.studies.offload.algorithms import Algorithm, Request
from cryptoguard.support.scratch import scratch_folder


class Task(NamedTuple):
    algorithm: Algorithm
    #: "software", or "driver", whose answers mean nothing.
    side: str
    requests: Sequence[Request]


class Done(NamedTuple):
    #: Of all its requests, with their keys set up and the caches warm.
    cycles: int
    answers: list[bytes]


def _fields(data: bytes) -> list[bytes]:
    stream, found = io.BytesIO(data), []
    while size := stream.read(4):
        found.append(stream.read(int.from_bytes(size)))
    return found


def perform(
    planner: Planner, platform: Mapping[str, Any], executor: Threads, tasks: Sequence[Task]
) -> list[Done]:
    with scratch_folder() as scratch:
        runs, outputs = [], []
        for index, (algorithm, side, requests) in enumerate(tasks):
            given, printed = scratch / f"{index}.in", scratch / f"{index}.out"
            given.write_bytes(b"".join(len(x).to_bytes(4) + x for each in requests for x in each))
            changes: dict[str, Any] = {"args": (algorithm.name, side), "stdin": given}
            workload = replace(bundled("offload"), name=f"offload {index}", **changes)
            runs.append(planner.run(workload.hashed(), Machine(platform, None, printed)))
            outputs.append(printed)
        results = measure_or_raise(planner, runs, executor, "offload")
        return [
            Done(round(result.figures["cycles"]), _fields(printed.read_bytes()))
            for result, printed in zip(results, outputs, strict=True)
        ]
