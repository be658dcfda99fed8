"""Run every scheme on workloads that miss, and attack each."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.execution.campaigns import attacks_on_schemes
from cryptoguard.execution.experiment import Experiment
from cryptoguard.execution.planning import checked
from cryptoguard.programs.catalog import find_workload
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import Folder
from cryptoguard.settings import Point, declared, resolve
from cryptoguard.settings.platforms import over, platform_settings
from cryptoguard.studies.baselines import published, report
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.support.errors import InputError, warn

#: gem5 runs a copy on each of four cores, and is far slower.
_WORKLOADS = {"builtin": ("graph", "kv"), "gem5": ("graph:64MiB:100k", "kv:64MiB:100k")}
_VICTIM, _TRIALS = "patricia", 100
_ORDER = (
    *("none", "sev", "xts", "tdx", "gcm", "zhang", "ccm", "amp-mp"),
    *("tree", "sgx", "sgx-mee", "synergy", "vault", "sc-64", "morphable"),
)


def _platform(backend: str) -> dict[str, Any]:
    # The papers' simulator has no engine, and so none that could be the limit.
    unlimited = {"guard.issue_cycles": 1}
    if backend == "gem5":
        return {"platform": "server", **unlimited}
    server = platform_settings("server")
    alike = ("clock", "icache.size", "icache.assoc", "memory.size")
    return {
        **{key: value for key, value in server.items() if key in alike or key.startswith("guard.")},
        **{"dcache.size": server["l2.size"], "dcache.assoc": server["l2.assoc"]},
        # Assumed: DDR3's latency with a controller's, and the width of two channels.
        **{"memory.latency": "45ns", "memory.bus_bytes": 8},
        **unlimited,
    }


def _point(platform: Mapping[str, Any], scheme: str, mac_place: str) -> Point:
    settings = {**platform, "guard.scheme": scheme, "guard.mac_place": mac_place}
    # Its addresses have 32 bits, and a program's pages are the lowest.
    if scheme == "zhang" and resolve(platform)["memory.size"] > 4 * published.GIB:
        settings.setdefault("guard.ranges", "0:4GiB")
    return resolve(settings)


def _points(platform: Mapping[str, Any]) -> list[Point]:
    """Each scheme as it is; and those that a paper compares, as it has them."""
    resolve(platform)
    wanted = [(scheme, "own") for scheme in (*_ORDER, *declared.SCHEMES, *declared.PRESETS)]
    for each in published.COMPARISONS:
        wanted += [(each.scheme, each.mac_place), (each.against, each.mac_place)]
    points: list[Point] = []
    for scheme, mac_place in dict.fromkeys(wanted):
        try:
            point = _point(platform, scheme, mac_place)
        except InputError as error:
            warn(f"left out: {error}")
            continue
        if point not in points:
            points.append(point)
    return points


def baselines(bench: Bench) -> Work:
    bench.take({})
    bench.refuse("guard.scheme", "guard.mac_place")
    backend = bench.planner.backend
    own = {} if "platform" in bench.settings else _platform(backend.name)
    points = _points(over(own, dict(bench.settings)))
    named = [(name, Path()) for name in bench.workloads or _WORKLOADS[backend.name]]
    workloads = checked(backend, Experiment(workloads=named).find_workloads(), points)

    def work() -> pd.DataFrame:
        results = bench.measure(workloads, points)
        folder = Folder(bench.directory)
        folder.write_rows(RESULTS, results)
        # What is caught does not depend on the platform, and on the default one lines come back.
        targets = [resolve({"guard.scheme": each}) for each in dict.fromkeys(results["scheme"])]
        attacks = attacks_on_schemes(targets, find_workload(_VICTIM), _TRIALS)
        folder.write_rows(ATTACKS, attacks)
        return report.write_report(bench.directory, results, attacks)

    return work
