"""The page of the silicon study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports import drawing
from cryptoguard.reports.drawing import Plot
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.results.intervals import Estimate
from cryptoguard.settings import Point
from cryptoguard.studies.silicon.published import MEASUREMENTS, MISSES, Measured
from cryptoguard.support import values

_SOURCE = (
    "The machine is an AMD EPYC 7713P, on which Roberto Castellotti ran tinymembench five times in "
    "a guest with SEV-SNP and five times in a plain one (github.com/rcastellotti/gr). Its cache "
    "and the footprints are scaled down alike here. Each of our figures is the difference between "
    "two runs of different length, so that it leaves out a cold cache."
)
_LIMITS = (
    "The machine copies and fills with wide stores and prefetchers, which keep so many lines in "
    "flight that latency is hidden. The built-in core has one line in flight, and gem5's has no "
    "prefetcher here, so both should overstate the cost of a copy. The buffer of memset is as "
    "large as the cache: here it fits, while on the machine an unknown part of it reaches memory. "
    "SEV-SNP also checks who owns each page that is written, which sev does not model."
)


class Simulated(NamedTuple):
    """The time of one read, or of copying or filling one line."""

    plain_ns: float
    protected_ns: float


def _row(measured: Measured, ours: Simulated, fitted: bool) -> dict[str, Any]:
    plain, protected = measured.plain, measured.protected
    theirs = measured.cost(plain.median, protected.median)
    ends = [measured.cost(a, b) for a in plain for b in protected]
    figure = measured.cost(*(ours if measured.work == "read" else (1 / ns for ns in ours)))
    return {
        "work": measured.name,
        "unit": measured.unit,
        "silicon": theirs,
        "least": min(ends),
        "most": max(ends),
        "ours": round(figure, 2),
        "error": round(figure - theirs, 2),
        "ours is": "fitted" if fitted and measured is MISSES else "predicted",
    }


def _plot(frame: pd.DataFrame) -> Plot:
    def draw(figure: Figure) -> None:
        units = frame.groupby("unit", sort=False)
        for axes, (unit, rows) in zip(figure.subplots(1, len(units)), units, strict=True):
            series = {
                name: [Estimate(each, float("nan")) for each in rows[name]]
                for name in ("silicon", "ours")
            }
            handles = drawing.bars(axes, series)
            axes.set_xticks(
                range(len(rows)),
                [each.replace("random ", "").replace(", ", ",\n") for each in rows["work"]],
            )
            axes.set_ylabel(str(unit))
        drawing.legend(axes, handles)

    return Plot("silicon", "What SEV costs on the machine, and what sev costs here.", draw)


def write_report(
    directory: Path,
    results: pd.DataFrame,
    point: Point,
    simulated: Sequence[Simulated],
    fitted: bool,
) -> pd.DataFrame:
    """Returns the table that comes first."""
    pairs = list(zip(MEASUREMENTS, simulated, strict=True))
    frame = pd.DataFrame([_row(measured, ours, fitted) for measured, ours in pairs])
    latency = "the engine's own"
    if point.guard["latency"]:
        nanoseconds = 1e9 * int(point.guard["latency"]) / float(values.hertz(point["guard.clock"]))
        latency = f"{nanoseconds:.1f} ns"
    caption = (
        f"The latency is {latency}, "
        + ("fitted to the first row alone. " if fitted else "as it was given. ")
        + "Silicon is the difference of the medians; least and most are over all pairs of runs."
    )
    times = pd.DataFrame(
        [
            (m.name, m.plain.median if m.work == "read" else 64e3 / m.plain.median, *ours)
            for m, ours in pairs
        ],
        columns=["work", "silicon, plain", "ours, plain", "ours, protected"],
    )
    sections = [
        Section("Against silicon", [_SOURCE, Table("silicon", caption, frame), _plot(frame)]),
        Section(
            "Where the model is not the machine",
            [_LIMITS, Table("times", "Nanoseconds for one read, or for one line.", times)],
        ),
        provenance(results),
    ]
    write_page(directory, "The sev scheme against a machine with SEV", sections)
    return frame
