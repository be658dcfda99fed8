"""What the papers report.

Morphable: Saileshwar et al., "Morphable Counters", MICRO 2018.
Synergy: Saileshwar et al., "Synergy", HPCA 2018.
"""

from __future__ import annotations

from typing import NamedTuple

KIB, MIB, GIB = 2**10, 2**20, 2**30
MEMORY_BYTES = 16 * GIB


class Tree(NamedTuple):
    #: Morphable's Table III, which rounds.
    counter_bytes: int
    node_bytes: float
    #: Its Fig. 17, from the level above the counters to the root. SGX is not in it.
    levels: tuple[int, ...] = ()


TREES = {
    "sgx-mee": Tree(2 * GIB, 292 * MIB),
    "vault": Tree(256 * MIB, 8.5 * MIB, (8 * MIB, 512 * KIB, 32 * KIB, 2 * KIB, 128, 64)),
    "sc-64": Tree(256 * MIB, 4 * MIB, (4 * MIB, 64 * KIB, KIB, 64)),
    "morphable": Tree(128 * MIB, MIB, (MIB, 8 * KIB, 64)),
}
#: Morphable's section V: one write to each of so many counters, and then all to one of them.
WORST_PATTERNS = {"sc-64": (1, 64), "morphable": (52, 67)}


class Comparison(NamedTuple):
    scheme: str
    against: str
    #: Where both keep their MACs.
    mac_place: str
    speedup_pct: float
    traffic_pct: float | None


#: Means over SPEC 2006 and GAP: Morphable's Figs. 15 and 16, and Synergy's abstract.
COMPARISONS = (
    Comparison("vault", "sc-64", "ecc", -6.4, 9.7),
    Comparison("morphable", "sc-64", "ecc", 6.3, -8.8),
    Comparison("synergy", "sgx-mee", "own", 20, None),
)
#: Accesses to counters and nodes, and for overflows, for each access to data: its section VII.
ACCESSES = {"vault": (0.74, 0.01), "sc-64": (0.5, 0.07), "morphable": (0.4, 0.07)}
