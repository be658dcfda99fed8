"""Run everything that the reproduction's report shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits, Machine
from cryptoguard.execution.campaigns import attacks_on_schemes
from cryptoguard.execution.checks import checked
from cryptoguard.execution.local import Executor, measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.points import measure_points
from cryptoguard.execution.store import locked
from cryptoguard.programs.catalog import KERNELS, RV32_PREFIX, find_workload
from cryptoguard.programs.workload import Workload
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.settings import Point
from cryptoguard.studies.zhang2021 import bridge, report
from cryptoguard.studies.zhang2021.platform import as_in_the_paper, compared_engines
from cryptoguard.support.errors import RunError

#: Settings, and trials of each attack. A timestamp comes round only a few times in a run.
_ATTACKED: tuple[tuple[dict[str, Any], int], ...] = (
    ({"guard.scheme": "gcm"}, 1000),
    ({"guard.scheme": "zhang"}, 1000),
    ({"guard.scheme": "none"}, 1000),
    ({"guard.scheme": "gcm", "guard.timestamp_bits": 8, "guard.on_overflow": "wrap"}, 20),
)


def _studies() -> dict[str, list[Mapping[str, Any]]]:
    return {
        "sizes": [{"dcache.size": size} for size in ("2KiB", "4KiB", "8KiB", "16KiB")],
        "table1": list(report.TABLE_1_VARIANTS.values()),
        "bridge": [bridge.SHORT_RUN],
        "lanes": [
            {"guard.lanes": lanes, "guard.group": group}
            for group in (64, 256)
            for lanes in (1, 2, 4, 8, 16)
        ],
        "engines": [
            {"guard.engine": each.name, "guard.scheme": each.timing["mode"], **clock}
            for clock in ({}, {"guard.clock": "published"})
            for each in compared_engines()
        ],
    }


def _of_points(
    results: pd.DataFrame, points: Sequence[Point], wanted: Sequence[Point]
) -> pd.DataFrame:
    """The results have a row for each point in turn, for each workload."""
    places = {points.index(point) for point in wanted}
    return results[[index % len(points) in places for index in range(len(results))]]


def _record_bus(directory: Path) -> None:
    planner = Planner(choose_backend("builtin"), Limits())
    workload = find_workload(report.BUS_WORKLOAD)
    for scheme, path in report.bus_dumps(directory).items():
        point = as_in_the_paper({"guard.scheme": scheme})
        machine = Machine(point.platform, point.guard, dump=path.absolute())
        measure_or_raise(planner, [planner.run(workload, machine)])


def run_experiments(
    planner: Planner, executor: Executor, workloads: Sequence[Workload], directory: Path
) -> pd.DataFrame:
    """Write the results and the report, and return the sweep of four D-cache sizes."""
    studies = {
        name: [as_in_the_paper(each) for each in points] for name, points in _studies().items()
    }
    points: list[Point] = []
    for point in (point for study in studies.values() for point in study):
        if point not in points:
            points.append(point)

    with locked(directory):
        folder = Folder(directory)
        folder.require_free([RESULTS, PAGE, ATTACKS])
        results, *_ = measure_points(planner, executor, workloads, points, directory, "reproduce")
        frames = {name: _of_points(results, points, study) for name, study in studies.items()}
        # Only the kernels are at hand as firmware.
        firmware = [RV32_PREFIX + each.name for each in workloads if each.name in KERNELS]
        if len(firmware) == len(workloads):
            both = [as_in_the_paper(bridge.BARE_METAL | more) for more in ({}, bridge.SHORT_RUN)]
            found = checked(planner.backend, map(find_workload, firmware), both)
            bare, *_ = measure_points(planner, executor, found, both, directory, "reproduce")
            frames |= {
                name: _of_points(bare, both, [point])
                for name, point in zip(("firmware", "bridge"), both, strict=True)
            }
            results = pd.concat([results, bare])
        else:
            folder.write_rows(report.study_file(Path(), "firmware").as_posix(), None)
        sizes = frames.pop("sizes").reset_index(drop=True)
        folder.write_rows(RESULTS, sizes)
        for name, frame in frames.items():
            folder.write_rows(report.study_file(Path(), name).as_posix(), frame)
        for row in results[results["status"] != "ok"].itertuples():
            raise RunError(str(row.status), f"{row.workload}: {row.message}; no report was made")

        victim = find_workload("blowfish")
        attacks = [attacks_on_schemes([as_in_the_paper(each)], victim, n) for each, n in _ATTACKED]
        folder.write_rows(ATTACKS, pd.concat(attacks))
        _record_bus(directory)
        report.write_reproduction_report(directory)
    return sizes
