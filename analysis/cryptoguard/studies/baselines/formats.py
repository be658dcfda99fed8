"""What the published formats imply with no program running: sizes, and the soonest overflow."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.tables import Table
from cryptoguard.settings import resolve
from cryptoguard.settings.guard import core_config
from cryptoguard.studies.baselines.published import MEMORY_BYTES, MIB, TREES, WORST_PATTERNS
from cryptoguard.support.native import core

_LINE = 64


def tree_sizes() -> Table:
    rows = []
    for scheme, tree in TREES.items():
        ours = resolve({"guard.scheme": scheme, "memory.size": MEMORY_BYTES}).storage
        exact = sum(tree.levels) or tree.node_bytes
        rows.append(
            {
                "scheme": scheme,
                "counters (MiB)": ours["counter_bytes"] / MIB,
                "published counters (MiB)": tree.counter_bytes / MIB,
                "tree (MiB)": ours["node_bytes"] / MIB,
                "published tree (MiB)": tree.node_bytes / MIB,
                "its levels' sum (MiB)": sum(tree.levels) / MIB if tree.levels else None,
                "error (%)": round(100 * (ours["node_bytes"] / exact - 1), 2) + 0,
                "levels": ours["tree_levels"],
                "published levels": len(tree.levels) or None,
            }
        )
    caption = (
        "Counters and tree for 16 GiB, beside Table III of the Morphable paper. That table rounds, "
        "so the error is against the sum of the levels in its Fig. 17, where it gives them."
    )
    return Table("tree-sizes", caption, pd.DataFrame(rows).astype({"published levels": "Int64"}))


def writes_to_overflow(scheme: str, counters: int) -> int:
    """Write so many lines once, and then the first until its block is re-encrypted."""
    point = resolve({"guard.scheme": scheme})
    memory = core.GuardedMemory(core_config(point.platform, point.guard))
    writes = 0
    while not memory.counts()["pageReencryptions"]:
        memory.write(_LINE * writes if writes < counters else 0, bytes(_LINE))
        writes += 1
    return writes


def worst_patterns() -> Table:
    rows = [
        (scheme, counters, writes_to_overflow(scheme, counters), writes)
        for scheme, (counters, writes) in WORST_PATTERNS.items()
    ]
    columns = ["scheme", "counters in use", "writes to overflow", "published"]
    caption = "The pattern that the Morphable paper gives as the worst, written through the scheme."
    return Table("worst-patterns", caption, pd.DataFrame(rows, columns=columns))
