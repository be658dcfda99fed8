"""A pair of runs over time, in equal parts of their instructions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from cryptoguard.results import energy
from cryptoguard.results.chip_figures import RUNS
from cryptoguard.results.columns import TRAFFIC
from cryptoguard.results.explanations import explanations
from cryptoguard.results.measurement import Figures, Measurement, stat
from cryptoguard.settings import Point, declared, show
from cryptoguard.settings.guard import each_guard
from cryptoguard.support import values

PARTS = 100
#: Before the name of each of a scheme's modes but the first: its share of what all counted.
MODE = "mode_pct."
#: The column by which a file is known as a timeline.
MARK = "protected_time_us"


def in_equal_parts(slices: Sequence[Figures]) -> list[dict[str, float]]:
    """From slices of any length. A figure that is always zero is left out."""
    if not sum(each[stat.sharedInstructions] for each in slices):
        return []
    # Here, since importing it takes longer than a short run.
    import numpy as np

    ends = [0, *accumulate(each[stat.sharedInstructions] for each in slices)]
    cuts = np.linspace(0, ends[-1], PARTS + 1)
    parts: list[dict[str, float]] = [{} for _ in range(PARTS)]
    for name in dict.fromkeys(name for each in slices for name, value in each.items() if value):
        sums = np.interp(cuts, ends, [0, *accumulate(each.get(name, 0) for each in slices)])
        # Slices with no instruction may come first.
        sums[0] = 0
        for part, value in zip(parts, np.diff(sums), strict=True):
            part[name] = float(value)
    return parts


def _whole(run: Measurement) -> Iterator[dict[str, float]]:
    for part in run.timeline:
        figures = dict.fromkeys(run.figures, 0.0) | part
        yield figures | {stat.cycles: figures[stat.sharedCycles]}


def _of_the_schemes(point: Point, run: Figures) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    for guard in each_guard(point.guard):
        scheme = declared.SCHEMES[guard["scheme"]]
        columns |= {declared.column_of(each): run[each.name] for each in scheme["counters"]}
        total = sum(run[each.name] for each in scheme["modes"])
        for each in scheme["modes"][1:]:
            name = MODE + declared.column_of(each).removeprefix("scheme.")
            columns[name] = 100 * run[each.name] / total if total > 0 else None
    return columns


def timeline_rows(
    workload: str, point: Point, axes: Iterable[str], base: Measurement, guarded: Measurement
) -> list[dict[str, Any]]:
    """`axes` are the settings that tell this point from others."""
    settings = {key: show(key, point[key]) for key in ("guard.scheme", *axes)}
    microseconds = 1e6 / float(values.hertz(point["clock"]))
    rows: list[dict[str, Any]] = []
    so_far = dict.fromkeys(("instructions", *(f"{run}_time_us" for run in RUNS)), 0.0)
    for before, after in zip(_whole(base), _whole(guarded), strict=False):
        so_far["instructions"] += after[stat.sharedInstructions]
        speeds: dict[str, float] = {}
        for which, run in zip(RUNS, (before, after), strict=True):
            so_far[f"{which}_time_us"] += microseconds * run[stat.cycles]
            speeds[f"{which}_ipc"] = run[stat.sharedInstructions] / run[stat.cycles]
        explained = explanations(point, before, after)
        # Bytes are counted at the DRAM, and those that queue for a link cross it in a later part.
        explained |= {name: min(100, v) for name, v in explained.items() if name.endswith("_pct")}
        figures: Mapping[str, float | None] = {
            **so_far,
            **speeds,
            "overhead_pct": 100 * (speeds["baseline_ipc"] / speeds["protected_ipc"] - 1),
            **explained,
            "engine_energy_nj": energy.engine_nj(point, after),
            **{column: after[name] for column, name in TRAFFIC.items()},
            **_of_the_schemes(point, after),
        }
        rounded = {name: value and round(value, 4) for name, value in figures.items()}
        rows.append({"workload": workload, **settings, **rounded})
    return rows
