"""Each workload's traffic to memory, by its kind."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.stacks import stacks
from cryptoguard.reports.tables import Table
from cryptoguard.results.columns import PARITY, TRAFFIC, own_traffic_among
from cryptoguard.results.grid import Grid

_NAMES = dict(
    zip(TRAFFIC, ("data", "tags", "counters", "tree nodes", "re-encryption"), strict=True)
)


def bytes_by_kind(rows: pd.DataFrame) -> pd.DataFrame:
    """The usual kinds, and those of any others that these rows have."""
    kinds = {label: rows[column] for column, label in _NAMES.items()}
    for column, label in {PARITY: "parity", **own_traffic_among(rows.columns)}.items():
        if rows[column].fillna(0).any():
            kinds[label + " (own)" * (label in kinds)] = rows[column].fillna(0)
    return pd.DataFrame(kinds).astype(float)


def bytes_per_instruction(rows: pd.DataFrame) -> pd.DataFrame:
    """A core that has counted enough runs on, and its traffic is among the others'."""
    work = rows["shared_instructions"].fillna(rows["instructions"]).astype(float)
    return bytes_by_kind(rows).div(work, axis=0)


def traffic_by_workload(grid: Grid) -> list[Table | Plot]:
    rows = grid.results
    kinds = bytes_by_kind(rows)
    volume = "Memory traffic by kind, in bytes per instruction."
    ratio = "Memory traffic by kind for each access to data, whose own bytes count as 1."
    if (rows["guard.group"] != rows["line"]).any():
        ratio += " The transfer of a whole group of lines is one access."
    per_instruction = bytes_per_instruction(rows)
    per_access = kinds.div(kinds["data"], axis=0)
    return [
        *stacks(grid, per_instruction, "traffic-by-workload", volume, "Bytes per instruction"),
        *stacks(grid, per_access, "traffic-per-access", ratio, "Traffic per data access"),
    ]
