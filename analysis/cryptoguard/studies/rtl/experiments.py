"""Check each design, count its cycles, and synthesize some."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import checked
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.settings import resolve
from cryptoguard.studies import tools
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.parameters import Parameter, several
from cryptoguard.studies.rtl import checks, report
from cryptoguard.studies.rtl.checks import Case
from cryptoguard.studies.rtl.cycles import measure_cycles
from cryptoguard.studies.rtl.design import CORES, Design, multiplier_name
from cryptoguard.studies.rtl.simulation import Simulator
from cryptoguard.studies.rtl.synthesis import Area, synthesize
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, RunError
from cryptoguard.support.scratch import scratch_folder

MAX_KARATSUBA = 5
PARAMETERS = {
    "lanes": Parameter(
        "1,2,4,8",
        several(values.bounded(values.count, 1, 16, power_of_two=True)),
        "each q to simulate; the one nearest to 4 is synthesized",
    ),
    "cores": Parameter(
        ",".join(CORES), several(values.choice(*CORES)), "ten rounds of AES in logic, or one"
    ),
    "karatsuba": Parameter(
        "2", values.bounded(values.count, 0, MAX_KARATSUBA), "steps in the engine's multipliers"
    ),
    "synthesis": Parameter("true", values.boolean, "whether Yosys counts registers and LUTs"),
}
_RANDOM_JOBS = 300
#: Zhang's.
_LANES = 4

log = logging.getLogger("cryptoguard")
Rows = list[dict[str, Any]]


class Suite(NamedTuple):
    name: str
    cases: Sequence[Case]
    pace: str = "burst"


def _simulate(
    design: Design, suites: Sequence[Suite], scratch: Path
) -> tuple[dict[str, Any], Rows]:
    """The jobs of each suite that came out right, which must be all; and the cycles."""
    simulator = Simulator.build(design, Path(tempfile.mkdtemp(dir=scratch)))
    row: dict[str, Any] = {"design": design.name}
    for name, cases, pace in suites:
        row[name] = checks.passed(simulator, cases, pace)
        if wrong := len(cases) - row[name]:
            problem = f"{design.name}: {wrong} wrong in '{name}'"
            raise RunError("error", f"{problem}; no report was made")
    log.info("rtl: simulated %s", design.name)
    return row, measure_cycles(simulator)


def _synthesize(top: str, parameters: Mapping[str, int], name: str, scratch: Path) -> Area:
    area = synthesize(top, parameters, Path(tempfile.mkdtemp(dir=scratch)))
    log.info("rtl: synthesized %s", name)
    return area


def rtl(bench: Bench) -> Work:
    chosen = bench.take(PARAMETERS)
    bench.refuse_settings()
    point = resolve({"guard.protect": "all"})
    (workload,) = checked(bench.planner.backend, [bench.one_workload("quicksort")], [point])
    if workload.trace:
        raise InputError("the rtl study opens the memory of a program, and a trace has no data")
    verilator, vectors = tools.VERILATOR.require(), tools.VECTORS.wish()
    yosys = tools.YOSYS.wish() if chosen["synthesis"] else None

    lanes = sorted(chosen["lanes"])
    designs = [Design(q, each, chosen["karatsuba"]) for each in chosen["cores"] for q in lanes]
    with_plain = dict.fromkeys([*designs, designs[0]._replace(karatsuba=0)])
    nearest = min(lanes, key=lambda q: abs(q - _LANES))
    engines = [each for each in designs if each.lanes == nearest and yosys]
    multipliers = range(MAX_KARATSUBA + 1 if yosys else 0)

    def suites(scratch: Path) -> list[Suite]:
        dump = scratch / "dump"
        machine = Machine(point.platform, point.guard, dump=dump)
        measure_or_raise(bench.planner, [bench.planner.run(workload, machine)])
        whole, changed = checks.dump_cases(dump, bytes.fromhex(point["guard.key"]))
        return [
            *([Suite("NIST's vectors", checks.nist_cases())] if vectors else []),
            Suite("random jobs, back to back", checks.random_cases(_RANDOM_JOBS)),
            Suite("random jobs, with stalls", checks.random_cases(_RANDOM_JOBS, 1), "stalling"),
            Suite("groups of the dump opened", whole),
            Suite("changed groups refused", changed),
        ]

    def work() -> pd.DataFrame:
        with scratch_folder() as scratch:
            cases = suites(scratch)
            log.info("rtl: compiling %d designs, which takes minutes", len(with_plain))
            pool = ThreadPoolExecutor(bench.executor.workers)
            try:
                runs = {each: pool.submit(_simulate, each, cases, scratch) for each in with_plain}
                whole = {
                    each: pool.submit(
                        _synthesize, "gcm_engine", each.parameters(), each.name, scratch
                    )
                    for each in engines
                }
                parts = {
                    (name := multiplier_name(steps)): pool.submit(
                        _synthesize, "gf128_multiplier", {"KARATSUBA": steps}, name, scratch
                    )
                    for steps in multipliers
                }
                findings = report.Findings(
                    pd.DataFrame([each.result()[0] for each in runs.values()]),
                    pd.DataFrame([row for each in designs for row in runs[each].result()[1]]),
                    {design: each.result() for design, each in whole.items()},
                    {name: each.result() for name, each in parts.items()},
                )
            finally:
                pool.shutdown(cancel_futures=True)
        used = filter(None, [verilator, yosys, vectors, bench.planner.backend.description()])
        main, sections = report.sections(findings, workload.name)
        versions = f"The tools were {'; '.join(used)}."
        bench.publish("The AES-GCM engine in RTL", sections, versions, PARAMETERS)
        return main

    return work
