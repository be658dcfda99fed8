"""Why each design costs what it does: the time of a miss, the load on memory, and the energy."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.stacks import by_workload, stacks
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.cause_names import cause_names
from cryptoguard.results.columns import CAUSES, MISS_CAUSES
from cryptoguard.results.grid import Grid
from cryptoguard.settings.tiers import FAR, NEAR

_LOADS = {
    "baseline_bandwidth_pct": "bandwidth in use, unprotected (%)",
    "protected_bandwidth_pct": "protected (%)",
    "baseline_row_hit_pct": "row hits, unprotected (%)",
    "row_hit_pct": "row hits, protected (%)",
}


def _misses(grid: Grid) -> list[Table | Plot]:
    rows = grid.results
    labels = dict(zip(MISS_CAUSES, cause_names(set(rows["scheme"])).values(), strict=True))
    names = {"baseline_miss_cycles": "unprotected", **labels}
    parts = {label: 1000 * summary.microseconds(rows, column) for column, label in names.items()}
    frame = pd.DataFrame(parts)
    caption = "The mean time of a miss in the last cache, in ns: unprotected, and what is added."
    whole = stacks(grid, frame, "miss-latency", caption, "Miss (ns)", on_a_base=True)
    # It keeps its place, so that each cause looks the same in both figures.
    frame["unprotected"] *= 0
    caption = "What is added to the mean miss, in ns."
    added = stacks(grid, frame, "miss-added", caption, "Added to a miss (ns)")
    return [*(each for each in added if isinstance(each, Plot)), *whole]


def _energy(grid: Grid) -> list[Table | Plot]:
    rows = grid.results
    before, after, engine = (
        rows[column].astype(float)
        for column in ("baseline_dram_energy_nj", "protected_dram_energy_nj", "engine_energy_nj")
    )
    parts = {"DRAM, unprotected": before, "added in DRAM": after - before}
    caption = "Energy, in percent of the unprotected DRAM's."
    if engine[after.notna()].isna().any():
        caption += " That of the engines is left out, since it is not known of them all."
    else:
        parts["engine"] = engine
    shares = 100 * pd.DataFrame(parts).div(before, axis=0)
    return stacks(grid, shares, "energy", caption, "Energy (% of unprotected)", on_a_base=True)


def _tiers(grid: Grid) -> list[Table]:
    rows = grid.results
    work = rows["shared_instructions"].fillna(rows["instructions"]).astype(float)
    rates = {
        f"{tier}, {label}": rows[f"{run}_{tier}_bytes"].astype(float) / work
        for tier in (NEAR, FAR)
        for run, label in (("baseline", "unprotected"), ("protected", "protected"))
    }
    caption = "What each tier's DRAM moved, in bytes per instruction."
    return by_workload(grid, pd.DataFrame(rates), "tiers", caption)


def explanation_sections(grid: Grid) -> list[Section]:
    """A core that stops for each miss has its added cycles split by cause, which says more."""
    rows = grid.results
    if summary.usable(rows)[list(CAUSES)].notna().all(axis=None):
        return []
    loads = rows[list(_LOADS)].rename(columns=_LOADS).dropna(axis=1, how="all")
    caption = "The share of the busiest memory's peak, and the bursts that found their row open."
    parts = [
        *_misses(grid),
        *(by_workload(grid, loads, "memory-load", caption) if len(loads.columns) else ()),
        *_tiers(grid),
    ]
    sections = [Section("The time of a miss", parts), Section("Energy", _energy(grid))]
    return [each for each in sections if each.parts]
