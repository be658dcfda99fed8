"""Each design of a sweep with its costs, and which designs no other beats."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cryptoguard.results import summary
from cryptoguard.results.chip_figures import RUNS
from cryptoguard.results.intervals import source_of_intervals
from cryptoguard.results.row_cautions import engine_count, repeats_key_stream
from cryptoguard.settings import declared, ranges
from cryptoguard.settings.engines import preset_engines
from cryptoguard.settings.guard import is_as_published
from cryptoguard.support import values
from cryptoguard.support.errors import InputError

OVERHEAD, MARGIN, WORST = "mean overhead (%)", "±", "worst workload (%)"
LOAD, VERDICT = "highest load (%)", "meets the budget"
REGION, REGION_TIME = "worst region (%)", "worst region (µs)"
#: What a design is traded against, by a short name.
COSTS = {
    "area": "engine area",
    "energy": "engine energy (nJ per 1,000 instructions)",
    "on chip": "on chip (KiB)",
    "off chip": "off chip (MiB)",
}
CHIP_ENERGY = "chip's energy (nJ per 1,000 instructions)"
_MEETS = ("always", "on average", "perhaps")
_ATTACKS = ("spoof", "relocate", "replay")
#: A design must not win by leaving out what another one protects, pays for or waits for.
_WHOLES = {
    "guard.protect": "all",
    "guard.accounting": "full",
    "guard.verify": "blocking",
}


class Budget(NamedTuple):
    limit: float
    #: The column that it limits: OVERHEAD, REGION or REGION_TIME.
    column: str = OVERHEAD

    def __str__(self) -> str:
        return (
            values.show_time(self.limit / 1e6) if self.column == REGION_TIME else f"{self.limit:g}%"
        )


def budget_from(given: object, worst_region: bool = False) -> Budget:
    """A percentage of overhead, or the time that a region may take."""
    if values.word(given).endswith("s"):
        return Budget(1e6 * values.seconds(given), REGION_TIME)
    return Budget(values.percent(given), REGION if worst_region else OVERHEAD)


def costs_in(frame: pd.DataFrame) -> dict[str, str]:
    """As COSTS, but a chip has the energy of all its parts."""
    return COSTS | ({"energy": CHIP_ENERGY} if CHIP_ENERGY in frame else {})


def _spans(row: Mapping[str, Any]) -> list[tuple[int, int]]:
    return ranges.protected_spans(row) or [(0, 2**64)]


def _protection(row: Mapping[str, Any], edges: Collection[int]) -> tuple[str, frozenset[str]]:
    """In words, and as a set that is larger if the protection is stronger.

    The edges are those of every design's ranges, so they part memory into the pieces that differ.
    """
    spans = _spans(row)
    guards = [(name, ranges.spans_in(spans, own)) for (name, _), own in ranges.guards(row).items()]
    gives: dict[int, list[str]] = {}
    for given, own in guards or [(row["scheme"], spans)]:
        name = declared.scheme_behind(given)
        scheme = declared.SCHEMES.get(name)
        if scheme is None:
            return "unknown here", frozenset([name])
        if scheme["engine"] == "none":
            continue
        wraps = row["guard.on_overflow"] == "wrap" and _has_timestamps(scheme)
        if scheme["warning"] or wraps or repeats_key_stream(row):
            return "insecure", frozenset(["something"])
        kinds = ["secrecy", *(kind for kind in _ATTACKS if scheme["catches"][kind])]
        gives |= {at: kinds for start, end in own for at in edges if start <= at < end}
    if not gives:
        return "nothing", frozenset()
    covered = [key for key, whole in _WHOLES.items() if row[key] == whole]
    covered += [f"{kind} at {at}" for at, kinds in gives.items() for kind in kinds]
    most = max(gives.values(), key=len)
    words = [kind + " in part" * any(kind not in each for each in gives.values()) for kind in most]
    return ", ".join(words), frozenset(["something", *covered])


def _has_timestamps(scheme: Mapping[str, Any]) -> bool:
    return any(each.name == "on_overflow" for each in scheme["parameters"])


def _area(row: Mapping[str, Any]) -> tuple[float, str]:
    """Only an engine as it was published has one. Its unit names its technology."""
    engine = preset_engines().get(row["engine"])
    if not engine or not is_as_published(engine, row) or len(ranges.guards(row)) > 1:
        return np.nan, ""
    for fact, unit in (("area_mm2", "mm²"), ("slices", "slices")):
        if fact in engine.facts:
            return engine_count(row) * engine.facts[fact], f"{unit} in {engine.facts['technology']}"
    return np.nan, ""


def pareto_front(points: list[tuple[float, float]]) -> list[bool]:
    """For each point, whether no other is as low in both and lower in one."""
    front, lowest = set(), np.inf
    for point in sorted(set(points)):
        if point[1] < lowest:
            front.add(point)
            lowest = point[1]
    return [point in front for point in points]


def _unbeaten(
    frame: pd.DataFrame, cost: str, height: str, guards: pd.Series[Any]
) -> pd.Series[bool]:
    """A design is beaten only by one that protects at least as well, in the same unit."""
    unbeaten = pd.Series(False, frame.index)
    known = frame[frame[cost].notna() & frame[height].notna() & guards.map(bool)]
    known = known[known[VERDICT].isin(("", *_MEETS))]
    units = known["area unit"] if cost == COSTS["area"] else pd.Series("", known.index)
    for _, alike in known.groupby(units):
        for protection in set(guards[alike.index]):
            rivals = alike[guards[alike.index].map(protection.issubset)]
            points = list(zip(rivals[cost], rivals[height], strict=True))
            own = guards[rivals.index] == protection
            unbeaten[rivals.index[own]] = np.array(pareto_front(points))[own]
    return unbeaten


def _of_firmware(results: pd.DataFrame, budget: Budget) -> pd.DataFrame:
    """For each row, those figures that firmware has. A run that failed keeps them."""
    before, after = (results[f"{run}_region_max_cycles"].astype(float) for run in RUNS)
    if budget.column != OVERHEAD and len(
        bare := results[after.isna() & (results["status"] == "ok")]
    ):
        raise InputError(
            f"{bare['workload'].iloc[0]} has no marked regions of firmware, so it has no worst "
            "region to hold to a budget; docs/regions.md has the markers"
        )
    figures = {
        LOAD: results["protected_load_pct"],
        REGION: 100 * (after / before - 1),
        REGION_TIME: summary.microseconds(results, "protected_region_max_cycles"),
    }
    return pd.DataFrame(
        {c: each for c, each in figures.items() if each.notna().any() or c == budget.column}
    )


def designs(results: pd.DataFrame, budget: Budget) -> pd.DataFrame:
    """A row for each combination of the axes. One with a failed run has no overhead."""
    axes = summary.axes_of(results) or ["guard.scheme"]
    labels = summary.labels_of(results, axes)
    counted = summary.counted(results)
    overheads = counted.groupby(labels, sort=False)
    worst = counted.groupby([labels, results["workload"]]).mean().groupby(level=0).max()
    whole = summary.whole(results, labels)
    are_chips = results["baseline_energy_nj"].notna().any()
    spent = results["protected_energy_nj" if are_chips else "engine_energy_nj"]
    energy = (1000 * spent / results["instructions"]).astype(float)
    firsts = results[~labels.duplicated()].set_index(whole.index)
    writes = results["guard_writes"].groupby(labels, sort=False).sum()
    records: Any = firsts.assign(guard_writes=writes).to_dict("records")
    edges = {edge for row in records for span in _spans(row) for edge in span}
    words, guards = zip(*(_protection(row, edges) for row in records), strict=True)
    areas, units = zip(*map(_area, records), strict=True)

    frame = pd.DataFrame(
        {
            "gives": words,
            OVERHEAD: overheads.mean().where(whole),
            WORST: worst.where(whole),
            **dict(_of_firmware(results, budget).groupby(labels, sort=False).max().items()),
            VERDICT: "",
            COSTS["area"]: areas,
            "area unit": units,
            CHIP_ENERGY if are_chips else COSTS["energy"]: energy.groupby(labels, sort=False)
            .mean()
            .where(whole),
            COSTS["on chip"]: firsts["onchip_bytes"].astype(float) / 2**10,
            COSTS["off chip"]: firsts["offchip_bytes"].astype(float) / 2**20,
        },
        index=whole.index,
    )
    limit, highest_column = budget.limit, WORST if budget.column == OVERHEAD else budget.column
    frame.loc[whole & (frame[budget.column] <= limit), VERDICT] = "on average"
    frame.loc[whole & (frame[highest_column] <= limit), VERDICT] = "always"
    if source_of_intervals(results):
        means = summary.estimates(results, labels)
        frame.insert(
            2, MARGIN, pd.Series({k: each.margin for k, each in means.items()}).where(whole)
        )
    if MARGIN in frame and budget.column == OVERHEAD:
        doubtful = (frame[OVERHEAD] - limit).abs() < frame[MARGIN]
        runs = summary.estimates(results, zip(labels, results["workload"], strict=True))
        highest = pd.Series({k: sum(each) for k, each in runs.items()}).groupby(level=0).max()
        doubtful |= (frame[WORST] <= limit) & (highest.reindex(frame.index) > limit)
        frame.loc[doubtful, VERDICT] = "perhaps"
    for verdict, is_so in (
        (
            "no: the firmware fails",
            (results["status"] != "ok") & results["protected_cycles"].notna(),
        ),
        ("no: DMA underruns", results["dma_underruns"].fillna(0) > 0),
        ("no: overloaded", results["overloaded"].fillna(0) > 0),
    ):
        frame.loc[is_so.groupby(labels, sort=False).any(), VERDICT] = verdict
    protections = pd.Series(guards, frame.index)
    fronts = pd.DataFrame(
        {
            name: _unbeaten(frame, c, budget.column, protections)
            for name, c in costs_in(frame).items()
        }
    )
    frame["on the front of"] = [", ".join(fronts.columns[row]) for row in fronts.to_numpy()]
    return (
        frame.sort_values(budget.column, kind="stable").rename_axis(", ".join(axes)).reset_index()
    )


def within_budget(frame: pd.DataFrame) -> pd.DataFrame:
    """The control that protects nothing is no answer."""
    return frame[frame[VERDICT].isin(_MEETS) & (frame["gives"] != "nothing")]
