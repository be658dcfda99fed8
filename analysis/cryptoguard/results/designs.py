"""Each design of a sweep with its costs, and which designs no other beats."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cryptoguard.results import summary
from cryptoguard.results.intervals import LAYOUT, has_layouts, margins
from cryptoguard.results.row_cautions import engine_count, is_for_reading
from cryptoguard.settings import chip, declared
from cryptoguard.settings.engines import preset_engines
from cryptoguard.settings.guard import is_as_published

OVERHEAD, MARGIN, WORST = "mean overhead (%)", "±", "worst workload (%)"
#: What a design is traded against, by a short name.
COSTS = {
    "area": "engine area",
    "energy": "engine energy (nJ per 1,000 instructions)",
    "on chip": "on chip (KiB)",
    "off chip": "off chip (MiB)",
}
_ATTACKS = ("spoof", "relocate", "replay")
#: A design must not win by leaving out what another one protects, pays for or waits for.
_WHOLES = {
    "guard.protect": "all",
    "guard.accounting": "full",
    "guard.verify": "blocking",
}


def _spans(row: Mapping[str, Any]) -> list[tuple[int, int]]:
    return chip.protected_spans(row) or [(0, 2**64)]


def _protection(row: Mapping[str, Any], edges: Collection[int]) -> tuple[str, frozenset[str]]:
    """In words, and as a set that is larger if the protection is stronger.

    The edges are those of every design's ranges, so they part memory into the pieces that differ.
    """
    name = declared.scheme_behind(row["scheme"])
    scheme = declared.SCHEMES.get(name)
    if scheme is None:
        return "unknown here", frozenset([name])
    if scheme["engine"] == "none":
        return "nothing", frozenset()
    wraps = row["guard.on_overflow"] == "wrap" and _has_timestamps(scheme)
    if scheme["warning"] or wraps or (is_for_reading(name) and row["guard_writes"]):
        return "insecure", frozenset(["something"])
    caught = [kind for kind in _ATTACKS if scheme["catches"][kind]]
    covered = [key for key, whole in _WHOLES.items() if row[key] == whole]
    covered += [hex(at) for start, end in _spans(row) for at in edges if start <= at < end]
    return ", ".join(["secrecy", *caught]), frozenset(["something", "secrecy", *caught, *covered])


def _has_timestamps(scheme: Mapping[str, Any]) -> bool:
    return any(each.name == "on_overflow" for each in scheme["parameters"])


def _area(row: Mapping[str, Any]) -> tuple[float, str]:
    """Only an engine as it was published has one. Its unit names its technology."""
    engine = preset_engines().get(row["engine"])
    if not engine or not is_as_published(engine, row):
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


def _unbeaten(frame: pd.DataFrame, cost: str, guards: pd.Series[Any]) -> pd.Series[bool]:
    """A design is beaten only by one that protects at least as well, in the same unit."""
    unbeaten = pd.Series(False, frame.index)
    known = frame[frame[cost].notna() & frame[OVERHEAD].notna() & guards.map(bool)]
    units = known["area unit"] if cost == COSTS["area"] else pd.Series("", known.index)
    for _, alike in known.groupby(units):
        for protection in set(guards[alike.index]):
            rivals = alike[guards[alike.index].map(protection.issubset)]
            points = list(zip(rivals[cost], rivals[OVERHEAD], strict=True))
            own = guards[rivals.index] == protection
            unbeaten[rivals.index[own]] = np.array(pareto_front(points))[own]
    return unbeaten


def designs(results: pd.DataFrame, budget_pct: float) -> pd.DataFrame:
    """A row for each combination of the axes. One with a failed run has no overhead."""
    axes = summary.axes_of(results) or ["guard.scheme"]
    labels = summary.labels_of(results, axes)
    counted = summary.counted(results)
    overheads = counted.groupby(labels, sort=False)
    worst = counted.groupby([labels, results["workload"]]).mean().groupby(level=0).max()
    whole = summary.whole(results, labels)
    energy = (1000 * results["engine_energy_nj"] / results["instructions"]).astype(float)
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
            "meets the budget": "",
            COSTS["area"]: areas,
            "area unit": units,
            COSTS["energy"]: energy.groupby(labels, sort=False).mean().where(whole),
            COSTS["on chip"]: firsts["onchip_bytes"].astype(float) / 2**10,
            COSTS["off chip"]: firsts["offchip_bytes"].astype(float) / 2**20,
        },
        index=whole.index,
    )
    frame.loc[frame[OVERHEAD] <= budget_pct, "meets the budget"] = "on average"
    frame.loc[frame[WORST] <= budget_pct, "meets the budget"] = "always"
    if has_layouts(results):
        samples = counted.groupby([labels, results[LAYOUT]]).mean().groupby(level=0)
        frame.insert(2, MARGIN, samples.agg(lambda each: float(margins(each))).where(whole))
        doubtful = (frame[OVERHEAD] - budget_pct).abs() < frame[MARGIN]
        runs = counted.groupby([labels, results["workload"]])
        highest = (runs.mean() + runs.agg(lambda each: float(margins(each)))).groupby(level=0).max()
        doubtful |= (frame[WORST] <= budget_pct) & (highest.reindex(frame.index) > budget_pct)
        frame.loc[doubtful, "meets the budget"] = "perhaps"
    protections = pd.Series(guards, frame.index)
    fronts = pd.DataFrame({name: _unbeaten(frame, c, protections) for name, c in COSTS.items()})
    frame["on the front of"] = [", ".join(fronts.columns[row]) for row in fronts.to_numpy()]
    return frame.sort_values(OVERHEAD, kind="stable").rename_axis(", ".join(axes)).reset_index()


def within_budget(frame: pd.DataFrame) -> pd.DataFrame:
    """The control that protects nothing is no answer."""
    return frame[(frame["meets the budget"] != "") & (frame["gives"] != "nothing")]
