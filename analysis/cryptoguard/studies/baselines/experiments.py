"""Run every scheme on workloads that miss, and attack each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.execution.campaigns import attacks_on_schemes
from cryptoguard.execution.checks import checked
from cryptoguard.execution.experiment import Experiment
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.workload import Workload
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import Folder
from cryptoguard.settings import Point, declared, resolve
from cryptoguard.settings.definitions import WHOLE
from cryptoguard.studies.baselines import published, report, workloads
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.support.errors import InputError, warn

_PLATFORM = "micro2018"
_VICTIM, _TRIALS = "patricia", 100
_ORDER = (
    *("none", "sev", "xts", "tdx", "gcm", "zhang", "ccm", "amp-mp"),
    *("tree", "sgx", "sgx-mee", "synergy", "vault", "sc-64", "morphable"),
)


class _Runs(NamedTuple):
    """Each of some workloads at each of some points."""

    workloads: Sequence[Workload]
    points: Sequence[Point]
    #: Whether they are set beside the papers.
    compared: bool


def _point(platform: Mapping[str, Any], scheme: str, mac_place: str) -> Point:
    settings = {**platform, "guard.scheme": scheme, "guard.mac_place": mac_place}
    # The published figures came from the authors' simulator, and not from the printed formats.
    if scheme in published.ACCESSES:
        settings.setdefault("guard.variant", "artifact")
    # Its addresses have 32 bits.
    if scheme == "zhang" and resolve(platform)["memory.size"] > 4 * published.GIB:
        settings["memory.size"] = "4GiB"
    return resolve(settings)


def _points(platform: Mapping[str, Any], every_scheme: bool) -> list[Point]:
    """Those that a paper compares, as it has them; and before them, each scheme as it is."""
    resolve(platform)
    for_ram = [name for name, about in declared.SCHEMES.items() if not about["read_only"]]
    schemes = (*_ORDER, *for_ram, *declared.PRESETS) if every_scheme else ()
    wanted = [(scheme, "own") for scheme in schemes]
    for each in published.COMPARISONS:
        wanted += [(each.scheme, each.mac_place), (each.against, each.mac_place)]
    points: list[Point] = []
    for scheme, mac_place in dict.fromkeys(wanted):
        try:
            point = _point(platform, scheme, mac_place)
        except InputError as error:
            if every_scheme:
                warn(f"left out: {error}")
            continue
        if point not in points:
            points.append(point)
    return points


def _plan(bench: Bench) -> list[_Runs]:
    backend = bench.planner.backend
    platform = {"platform": _PLATFORM, **bench.settings}

    def runs(names: Sequence[str], points: Sequence[Point], compared: bool = True) -> _Runs:
        found = Experiment(workloads=[(name, Path()) for name in names]).find_workloads()
        return _Runs(checked(backend, found, points), points, compared)

    if bench.workloads:
        return [runs(bench.workloads, _points(platform, every_scheme=True))]
    is_batched = resolve(platform).platform["host"] == "batched"
    is_short = "measure" in bench.settings or bench.settings.get("sample") == WHOLE
    ages = backend.name == "builtin" and not is_batched and not is_short
    plan = []
    for kernel in workloads.KERNELS:
        if kernel.runs_every_scheme or not ages:
            settings = {**kernel.window(backend.name, is_batched), **platform}
            points = _points(settings, kernel.runs_every_scheme)
            plan.append(runs([kernel.workload], points, compared=not ages))
        if ages:
            points = _points({**kernel.long_window(), **platform}, every_scheme=False)
            plan.append(runs([kernel.long_workload], points))
    return plan


def baselines(bench: Bench) -> Work:
    bench.take({})
    bench.refuse("guard.scheme", "guard.mac_place")
    plan = _plan(bench)

    def work() -> pd.DataFrame:
        parts = [bench.measure(each.workloads, each.points) for each in plan]
        results = pd.concat(parts, ignore_index=True)
        compared = pd.concat(compress(parts, [each.compared for each in plan]), ignore_index=True)
        folder = Folder(bench.directory)
        folder.write_rows(RESULTS, results)
        schemes = report.with_every_scheme(results)["scheme"]
        # What is caught does not depend on the platform, and on the default one lines come back.
        targets = [resolve({"guard.scheme": each}) for each in dict.fromkeys(schemes)]
        attacks = attacks_on_schemes(targets, find_workload(_VICTIM), _TRIALS)
        folder.write_rows(ATTACKS, attacks)
        return report.write_report(bench.directory, results, compared, attacks, not bench.workloads)

    return work
