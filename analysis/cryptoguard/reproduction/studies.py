"""Run everything that the reproduction's report shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.attacks import attacks_on_schemes
from cryptoguard.backends import choose_backend
from cryptoguard.errors import RunError
from cryptoguard.execution.local import Threads
from cryptoguard.execution.planning import Planner, checked, limits_from
from cryptoguard.files import PathLike
from cryptoguard.programs.catalog import find_workload
from cryptoguard.reproduction import report
from cryptoguard.results.files import ATTACKS, RESULTS, write_csv
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.engines import preset_engines
from cryptoguard.single_run import run
from cryptoguard.sweeps.experiment import Experiment
from cryptoguard.sweeps.runner import measure_points
from cryptoguard.sweeps.store import locked

#: Settings, and trials of each attack. A timestamp comes round only a few times in a run.
_ATTACKED: tuple[tuple[dict[str, Any], int], ...] = (
    ({"guard.scheme": "gcm"}, 1000),
    ({"guard.scheme": "zhang"}, 1000),
    ({"guard.scheme": "none"}, 1000),
    ({"guard.scheme": "gcm", "guard.timestamp_bits": 8, "guard.on_overflow": "wrap"}, 20),
)


def _studies() -> dict[str, list[Mapping[str, Any]]]:
    engines = [each for each in preset_engines().values() if each.timing["mode"] != "none"]
    return {
        "sizes": [{"dcache.size": size} for size in ("2KiB", "4KiB", "8KiB", "16KiB")],
        "table1": list(report.TABLE_1_VARIANTS.values()),
        "lanes": [
            {"guard.lanes": lanes, "guard.group": group}
            for group in (64, 256)
            for lanes in (1, 2, 4, 8, 16)
        ],
        "engines": [
            {"guard.engine": each.name, "guard.scheme": each.timing["mode"], **clock}
            for clock in ({}, {"guard.clock": "published"})
            for each in engines
        ],
    }


def _of_points(
    results: pd.DataFrame, points: Sequence[Point], wanted: Sequence[Point]
) -> pd.DataFrame:
    """The results have a row for each point in turn, for each workload."""
    places = {points.index(point) for point in wanted}
    return results[[index % len(points) in places for index in range(len(results))]]


def _record_bus(directory: Path) -> None:
    for scheme, path in report.bus_dumps(directory).items():
        (row,) = run(report.BUS_WORKLOAD, {"guard.scheme": scheme}, dump_memory=path).itertuples()
        if row.status != "ok":
            raise RunError(str(row.status), str(row.message))


def reproduce(
    out: PathLike,
    *,
    mibench: PathLike | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Write the reproduction into `out`, and return its sweep of four D-cache sizes.

    It runs the ten kernels, or the programs of a compiled MiBench tree.
    """
    host = choose_backend(backend, gem5)
    executor = Threads(jobs)
    found = Experiment(mibench=Path(mibench) if mibench else None).find_workloads()
    workloads = checked(host, found, [])
    studies = {name: [resolve(each) for each in points] for name, points in _studies().items()}
    points: list[Point] = []
    for point in (point for study in studies.values() for point in study):
        if point not in points:
            points.append(point)

    directory = Path(out).expanduser()
    with locked(directory):
        planner = Planner(host, limits_from(None, None))
        results = measure_points(planner, executor, workloads, points, directory, "reproduce")
        frames = {name: _of_points(results, points, study) for name, study in studies.items()}
        sizes = frames.pop("sizes").reset_index(drop=True)
        write_csv(sizes, directory / RESULTS)
        for name, frame in frames.items():
            write_csv(frame, report.study_file(directory, name))
        for row in results[results["status"] != "ok"].itertuples():
            raise RunError(str(row.status), f"{row.workload}: {row.message}; no report was made")

        victim = find_workload("blowfish")
        attacks = [attacks_on_schemes([resolve(each)], victim, n) for each, n in _ATTACKED]
        write_csv(pd.concat(attacks), directory / ATTACKS)
        _record_bus(directory)
        report.write_reproduction_report(directory)
    return sizes
