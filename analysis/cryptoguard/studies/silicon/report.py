"""The page of the silicon study."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling
from cryptoguard.reports.drawing.plot import PAGE, Plot
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.results import timing
from cryptoguard.settings import Point
from cryptoguard.studies.silicon.models import Model
from cryptoguard.studies.silicon.published import EPYC, XEON, Measured
from cryptoguard.support import values

_SOURCES = {
    EPYC: "Roberto Castellotti ran tinymembench on an AMD EPYC 7713P, five times in a guest with "
    "SEV-SNP and five times in a plain one (github.com/rcastellotti/gr). Each random read waits "
    "for the last. Each of our figures is the difference between two runs of different length, so "
    "that it leaves out a cold cache.",
    XEON: "Lutsch, El-Hindi, Heinrich, Ritter, István and Binnig (EDBT 2025) timed independent "
    "random reads and scans on an Intel Xeon Gold 6326, with the data in an SGXv2 enclave and with "
    "no enclave (github.com/DataManagementLab/sgxv2-analytical-query-processing-benchmarks). We "
    "assume that its cipher is AES-XTS with no MAC, and that it has a stride prefetcher.",
}
_LIMITS = {
    EPYC: "The machine copies and fills with wide stores, and prefetches far ahead. Our core has "
    "no wide stores, and its prefetcher runs four lines ahead, so its copy is far slower and waits "
    "for the cipher: read the percentage with the times below. The buffer of memset is as large as "
    "the cache, so part of it reaches memory. SEV-SNP also checks who owns each page that is "
    "written, which sev does not model.",
    XEON: "The model has no TLB, no page walks and no checks of an enclave's pages. On the "
    "machine, half of the reads in 16 MiB miss the TLB and hardly any misses the cache, yet the "
    "enclave slows them, so the cipher is not the whole cost. The fit charges all of that cost to "
    "the engine. The latency is therefore not the cipher's, it overstates the cost of a scan, "
    "which seldom misses the TLB, and it cannot follow the growth of the cost with the footprint.",
}


class Simulated(NamedTuple):
    """The time of one read, or of copying, filling or scanning one line."""

    plain_ns: float
    protected_ns: float


class Prediction(NamedTuple):
    model: Model
    point: Point
    #: Whether its latency was fitted to the first measurement.
    is_fitted: bool
    results: pd.DataFrame
    #: One for each of the machine's measurements.
    steps: Sequence[Simulated]

    def pairs(self) -> list[tuple[Measured, Simulated]]:
        """Of each kind of work, from the smallest footprint."""
        measurements = self.model.machine.measurements
        kinds = [each.work for each in measurements]
        pairs = zip(measurements, self.steps, strict=True)
        return sorted(pairs, key=lambda pair: (kinds.index(pair[0].work), pair[0].footprint))


def _costs(prediction: Prediction) -> Iterator[dict[str, Any]]:
    machine = prediction.model.machine
    for measured, step in prediction.pairs():
        ends = [measured.cost_of(a, b) for a in measured.plain for b in measured.protected]
        ours = measured.cost(*step)
        is_fitted = prediction.is_fitted and measured is machine.measurements[0]
        yield {
            "machine": machine.name,
            "work": measured.name,
            "unit": measured.unit,
            "silicon": measured.median_cost,
            "least": min(ends),
            "most": max(ends),
            "ours": round(ours, 2) + 0,
            "error": round(ours - measured.median_cost, 2) + 0,
            "ours is": "fitted" if is_fitted else "predicted",
        }


def _times(prediction: Prediction) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (m.name, m.nanoseconds(m.plain.median), m.nanoseconds(m.protected.median), *ours)
            for m, ours in prediction.pairs()
        ],
        columns=["work", "silicon, plain", "silicon, protected", "ours, plain", "ours, protected"],
    )


def _plot(name: str, caption: str, costs: pd.DataFrame) -> Plot:
    def draw(figure: Figure) -> None:
        units = costs.groupby("unit", sort=False)
        panels = figure.subplots(1, len(units), width_ratios=list(units.size()))
        for axes, (unit, rows) in zip(panels, units, strict=True):
            handles = charts.plain_bars(axes, {each: rows[each] for each in ("silicon", "ours")})
            parts = rows["work"].str.rpartition(", ")
            labels = parts[2].mask(rows["ours is"] == "fitted", parts[2] + "\n(fitted)")
            axes.set_xticks(range(len(rows)), list(labels))
            axes.set(xlabel=parts[0].iloc[0], ylabel=str(unit))
        labelling.legend(axes, handles)

    return Plot(name, caption, draw, (PAGE, 1.8))


def _method(prediction: Prediction) -> str:
    point = prediction.point
    latency = "the engine's own"
    if point.guard["latency"]:
        nanoseconds = 1e9 * int(point.guard["latency"]) / float(values.hertz(point["guard.clock"]))
        latency = f"{nanoseconds:.1f} ns"
    first = prediction.model.machine.measurements[0].name
    origin = f"fitted to '{first}' alone" if prediction.is_fitted else "as it was given"
    return (
        f"The cache and the footprints are {prediction.model.scale} times smaller here. The scheme "
        f"is {point['guard.scheme']}, and its latency is {latency}, {origin}."
    )


def _section(prediction: Prediction, costs: pd.DataFrame) -> Section:
    machine, scheme = prediction.model.machine, prediction.point["guard.scheme"]
    stem = machine.name.split()[0].lower()
    caption = f"What {machine.protection} costs on the machine, and what {scheme} costs here."
    return Section(
        f"{machine.protection} on the {machine.name}",
        [
            _SOURCES[machine],
            _method(prediction),
            _plot(stem, caption, costs[costs["machine"] == machine.name]),
            _LIMITS[machine],
            Table(f"{stem}-times", "Nanoseconds for one read, or one line.", _times(prediction)),
        ],
    )


def write_report(
    directory: Path, results: pd.DataFrame, predictions: Sequence[Prediction]
) -> pd.DataFrame:
    """Returns the table that comes first."""
    costs = pd.DataFrame([row for each in predictions for row in _costs(each)])
    caption = (
        "What protection costs. Silicon is the difference of the medians; least and most are over "
        "all pairs of runs."
    )
    sections = [
        Section("Against silicon", [timing.statement(results), Table("silicon", caption, costs)]),
        *(_section(each, costs) for each in predictions),
        provenance(results),
    ]
    write_page(directory, "Two schemes against real machines", sections)
    return costs
