"""The study's own workloads, and the part of each that is counted."""

from __future__ import annotations

from typing import NamedTuple

from cryptoguard.settings.definitions import AUTO

#: Of each copy. Four make 128 MiB, and the paper's workloads have from 85 MB to 12.5 GB.
FOOTPRINT = "32MiB"
#: Instructions of each core. gem5 times them about a hundred times more slowly.
_MEASURE = {"builtin": 1_000_000, "gem5": 100_000}
#: Fills the queues, and in gem5 trains the branch predictor.
_WARMUP = 20_000
#: Instructions of each core in a sampled run, over which the counters age.
AGED = 1_000_000_000


class Kernel(NamedTuple):
    name: str
    #: The instructions of its start-up at FOOTPRINT, rounded up.
    start_up: int
    #: Those in which four copies move three times the lines of an 8 MiB cache.
    warming: int
    #: Otherwise only the schemes that a paper compares run on it.
    runs_every_scheme: bool = False

    @property
    def workload(self) -> str:
        return f"{self.name}:{FOOTPRINT}"

    @property
    def long_workload(self) -> str:
        """It has more steps than are ever counted."""
        return f"{self.workload}:1G"

    def long_window(self) -> dict[str, int | str]:
        return {"skip": self.start_up, "measure": AGED, "sample": AUTO}

    def window(self, backend: str, is_batched: bool) -> dict[str, int]:
        """`fast_forward` would take a simple platform off the batched host, which is exact."""
        untimed = 0 if is_batched else self.warming
        return {
            "skip": self.start_up,
            "fast_forward": untimed,
            "warmup": self.warming - untimed + _WARMUP,
            "measure": _MEASURE[backend],
        }


#: Chosen by locality alone, before any speed-up was seen. The memory-bound kernels were ranked
#: by their accesses to metadata under SC-64 on micro2018, and taken from the fewest until their
#: mean came nearest to the paper's. The two that lie nearest to it run every scheme.
KERNELS = (
    Kernel("triad", 1_400_000, 1_100_000),
    Kernel("stencil", 900_000, 3_200_000),
    Kernel("spmv", 10_600_000, 4_000_000, runs_every_scheme=True),
    Kernel("zipf", 100_000, 1_600_000, runs_every_scheme=True),
    Kernel("btree", 1_700_000, 5_300_000),
)
