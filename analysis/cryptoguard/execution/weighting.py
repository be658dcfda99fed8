"""Run a workload at each of its SimPoints, and weight what those runs measured."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement, combined, stat
from cryptoguard.results.rows import Simulator, make_frame, make_row
from cryptoguard.settings import KEYS, Point
from cryptoguard.support.errors import InputError


class Stretch(NamedTuple):
    """What is counted of a workload: one SimPoint, or all that the point says."""

    point: Point
    weight: float = 1
    #: The number of its interval. It is None for a workload with no SimPoints.
    interval: int | None = None


def check(workloads: Sequence[Workload], points: Sequence[Point]) -> None:
    if not any(each.simpoints for each in workloads):
        return
    decided = ("skip", "measure", "loop", "sample")
    if taken := [key for key in decided if any(p[key] != KEYS[key].default for p in points)]:
        raise InputError(f"SimPoints decide what is counted, so leave out {taken[0]}")
    if any(point["cores"] > 1 for point in points):
        raise InputError("SimPoints stand for one program alone, so they need cores=1")


def stretches(workload: Workload, point: Point) -> list[Stretch]:
    """The point's warmup and fast_forward come just before each, as far as there is room.

    With neither, all that comes before it is fast-forwarded, so that none starts cold.
    """
    if not workload.simpoints:
        return [Stretch(point)]
    found, length = [], workload.simpoints.interval
    for number, weight in workload.simpoints.chosen:
        warmup = min(point["warmup"], number * length)
        fast_forward = min(point["fast_forward"], number * length - warmup)
        if not (point["warmup"] or point["fast_forward"]):
            fast_forward = number * length
        counts = {
            "skip": number * length - warmup - fast_forward,
            "fast_forward": fast_forward,
            "warmup": warmup,
            "measure": length,
            # SimPoint counts from the program's start, and knows no markers.
            "region": "all",
        }
        settings, platform = {**point.settings, **counts}, {**point.platform, **counts}
        found.append(Stretch(replace(point, settings=settings, platform=platform), weight, number))
    return found


class Measured(NamedTuple):
    stretch: Stretch
    row: dict[str, Any]
    base: Measurement
    guarded: Measurement


def by_what_ran(parts: Sequence[Measured], length: int) -> list[Measured]:
    """SimPoint weights a short last interval as a whole one. This takes off what did not run."""
    if any(each.row["status"] != "ok" for each in parts):
        return list(parts)
    weights = []
    for stretch, _, base, _ in parts:
        assert stretch.interval is not None
        ran = min(1, base.figures[stat.instructions] / length)
        # A weight that is within the interval's share of the whole run counts instructions already.
        is_by_length = stretch.weight <= 1.01 * ran / (stretch.interval + ran)
        weights.append(stretch.weight * (1 if is_by_length else ran))
    total = sum(weights)
    return [
        each._replace(stretch=each.stretch._replace(weight=weight / total))
        for each, weight in zip(parts, weights, strict=True)
    ]


def _average(runs: Sequence[Measurement], weights: Sequence[float], length: int) -> Measurement:
    """A weight is a share of the instructions, and the last interval may be short."""
    scales = [
        w * length / run.figures[stat.instructions] for run, w in zip(runs, weights, strict=True)
    ]
    figures = combined([run.figures for run in runs], scales) | {
        stat.stoppedEarly: 1,
        stat.threaded: 0,
    }
    notices = [each for run in runs for each in run.notices]
    return Measurement("ok", figures=figures, notices=notices)


def weighted_row(
    backend: Simulator, workload: Workload, point: Point, parts: Sequence[Measured]
) -> dict[str, Any]:
    """The row of an average interval. It fails if any of them did."""
    assert workload.simpoints
    if failed := next((each for each in parts if each.row["status"] != "ok"), None):
        message = f"at interval {failed.stretch.interval}, {failed.row['message']}"
        base = guarded = Measurement(failed.row["status"], message)
    else:
        weights, length = [each.stretch.weight for each in parts], workload.simpoints.interval
        base = _average([each.base for each in parts], weights, length)
        guarded = _average([each.guarded for each in parts], weights, length)
    # The work of each interval has been compared already.
    row = make_row(backend, workload, point, base, guarded, math.inf)
    return row | {"simpoints": len(parts), "region": "all"}


def interval_frame(parts: Sequence[Measured]) -> pd.DataFrame:
    frame = make_frame(each.row for each in parts)
    frame.insert(1, "simpoint", [each.stretch.interval for each in parts])
    frame.insert(2, "simpoint_weight", [each.stretch.weight for each in parts])
    return frame
