"""tinymembench 0.4 on an AMD EPYC 7713P, in a guest with SEV-SNP and in a plain one.

Measured by Roberto Castellotti: github.com/rcastellotti/gr at 76bc468, benchmarks/tb-*. Each figure
is the least, the median and the greatest of his five runs.
"""

from __future__ import annotations

from typing import NamedTuple

MIB = 2**20
#: The last cache of one core's complex, as AMD specifies it.
CACHE_BYTES = 32 * MIB


class Runs(NamedTuple):
    least: float
    median: float
    greatest: float


class Measured(NamedTuple):
    name: str
    #: What our membench kernel calls it.
    work: str
    footprint: int
    #: Reads are in ns, on huge pages, beyond the L1's latency. The rest are in MB/s.
    plain: Runs
    protected: Runs

    @property
    def unit(self) -> str:
        return "ns added" if self.work == "read" else "% less bandwidth"

    def cost(self, plain: float, protected: float) -> float:
        return protected - plain if self.work == "read" else 100 * (1 - protected / plain)


MISSES = Measured(
    "random read, 64 MiB", "read", 64 * MIB, Runs(55.2, 56.2, 57.7), Runs(61.3, 64.2, 67.3)
)
HITS = Measured(
    "random read, 32 MiB", "read", 32 * MIB, Runs(12.3, 12.7, 13.1), Runs(12.7, 13.2, 14.7)
)
#: Each of the benchmark's buffers has 32 MiB.
MEASUREMENTS = (
    MISSES,
    HITS,
    Measured(
        "memcpy", "copy", 64 * MIB, Runs(23609.7, 23713.8, 23918.3), Runs(23058.2, 23202.8, 23241.9)
    ),
    Measured(
        "memset", "fill", 32 * MIB, Runs(35012.1, 36929.3, 37304.2), Runs(32753.6, 34006.7, 34275.6)
    ),
)
