"""Check the software, and time it and the driver on messages of each size."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.execution.checks import checked
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import bundled
from cryptoguard.programs.workload import PROGRAM_NAME
from cryptoguard.results.timing import statement_of, timing_of
from cryptoguard.settings import resolve, show
from cryptoguard.studies import tools
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.offload import accelerator, report
from cryptoguard.studies.offload.algorithms import ALGORITHMS, Algorithm, expected, random_request
from cryptoguard.studies.offload.program import Done, Task, perform
from cryptoguard.studies.offload.standard_cases import standard_cases
from cryptoguard.studies.parameters import Parameter, several
from cryptoguard.support import values
from cryptoguard.support.errors import RunError

#: Their blocks are so slow that longer messages would add only host time.
_LONGEST = {"rsa-encrypt": 4096, "rsa-decrypt": 512}
#: Whatever a platform says, one core runs the program, and its markers say what is counted.
_FIXED = {"cores": 1, "region": "marked", "loop": False}
_FIXED |= dict.fromkeys(("skip", "fast_forward", "warmup", "measure"), 0)
PARAMETERS = {
    "algorithms": Parameter(
        ",".join(ALGORITHMS), several(values.choice(*ALGORITHMS)), "those to measure"
    ),
    "longest": Parameter(
        "64KiB",
        values.bounded(values.size, 128, 1 << 22, power_of_two=True),
        "bytes in the longest message; RSA's end sooner",
    ),
    **accelerator.PARAMETERS,
}

Perform = Callable[[Sequence[Task]], list[Done]]


def _wrong(algorithm: Algorithm, reference: str) -> RunError:
    return RunError("error", f"{algorithm.name} differs from {reference}; no report was made")


def _vectors_passed(algorithms: Sequence[Algorithm], run: Perform) -> dict[str, int]:
    cases = {each: standard_cases(each) for each in algorithms}
    tasks = [Task(each, "software", [request for request, _ in cases[each]]) for each in cases]
    for algorithm, done in zip(cases, run(tasks), strict=True):
        pairs = zip(done.answers, cases[algorithm], strict=True)
        if not all(answer.startswith(right) for answer, (_, right) in pairs):
            raise _wrong(algorithm, "NIST's vectors")
    return {algorithm.name: len(each) for algorithm, each in cases.items()}


def _sizes(algorithm: Algorithm, longest: int) -> list[int]:
    longest = min(longest, _LONGEST.get(algorithm.name, longest))
    return [algorithm.block << n for n in range((longest // algorithm.block).bit_length())]


def _cycles(
    algorithms: Sequence[Algorithm], chosen: Mapping[str, Any], run: Perform
) -> pd.DataFrame:
    messages = [
        (each, random_request(each, size))
        for each in algorithms
        for size in _sizes(each, chosen["longest"])
    ]
    done = run([Task(a, side, [r]) for a, r in messages for side in ("software", "driver")])
    rows = []
    for (algorithm, request), software, driver in zip(messages, done[::2], done[1::2], strict=True):
        if software.answers != [expected(algorithm, request)]:
            raise _wrong(algorithm, "another library")
        cost = accelerator.cost(algorithm, request, chosen)
        offloaded = driver.cycles + sum(cost)
        rows.append(
            {
                "algorithm": algorithm.name,
                "bytes": len(request.text),
                "software": software.cycles,
                "driver and mode": driver.cycles,
                **cost._asdict(),
                "offloaded": offloaded,
                "speed-up": software.cycles / offloaded,
            }
        )
    return pd.DataFrame(rows)


def offload(bench: Bench) -> Work:
    chosen = bench.take(PARAMETERS)
    bench.refuse_workloads()
    guard_keys = (key for key in bench.settings if key.startswith("guard."))
    bench.refuse(*_FIXED, *guard_keys)
    point = resolve({**bench.settings, **_FIXED})
    (guest,) = checked(bench.planner.backend, [bundled("offload").hashed()], [point])
    vectors = tools.VECTORS.wish()
    algorithms = [ALGORITHMS[each] for each in chosen["algorithms"]]

    def work() -> pd.DataFrame:
        # What the program computes depends on no platform, and gem5 would take long over it.
        builtin = Planner(choose_backend("builtin", None), Limits())
        check = partial(perform, builtin, resolve().platform, bench.executor)
        passed = _vectors_passed(algorithms, check) if vectors else {}
        measure = partial(perform, bench.planner, point.platform, bench.executor)
        cycles = _cycles(algorithms, chosen, measure)
        changes = ", ".join(f"{key}={show(key, point[key])}" for key in bench.settings)
        timing = timing_of(bench.planner.backend.name, point.settings, is_trace=False)
        method = (
            f"Simulated by {bench.planner.backend.description()}, on the default platform"
            f"{changes and ' with '}{changes}. The program was made by {guest.compiler}, and its "
            f"SHA-256 is {guest.hashes[PROGRAM_NAME]}. {statement_of(timing)}"
        )
        main, sections = report.sections(cycles, passed)
        bench.publish("Software against offload", sections, method, PARAMETERS)
        return main

    return work
