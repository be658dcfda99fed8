"""The platform and the kernels that stand for each machine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.workload import Workload
from cryptoguard.studies.silicon.published import EPYC, XEON, Machine, Measured

_LINE = 64


class Model(NamedTuple):
    machine: Machine
    #: The cache and every footprint are so many times smaller than the machine's.
    scale: int
    kernel: str
    #: Whether the kernel warms the caches itself. Otherwise a second run is twice as long, and
    #: the difference between the two leaves out a cold cache.
    warms: bool
    #: What differs from one core of platform=cloud, beside the size of the last cache.
    settings: Mapping[str, Any]

    @property
    def platform(self) -> dict[str, Any]:
        cache = {"l3.size": self.machine.cache_bytes // self.scale}
        return {"platform": "cloud", "cores": 1, "l2.size": "32KiB", **cache, **self.settings}

    @property
    def steps(self) -> int:
        """Four times round the cache."""
        return 4 * self.machine.cache_bytes // self.scale // _LINE

    def workloads(self, measured: Measured) -> list[Workload]:
        footprint = measured.footprint // self.scale
        return [
            find_workload(f"{self.kernel}:{footprint}:{laps * self.steps}:{measured.work}")
            for laps in ((1,) if self.warms else (1, 2))
        ]


MODELS = (
    Model(EPYC, 32, "membench", False, {"clock": "3GHz", "guard.scheme": "sev"}),
    # The scale makes its cache a power of two, and fits 16 GiB into our memory. Assumed: that its
    # cipher is AES-XTS with no MAC.
    Model(XEON, 96, "reads", True, {"clock": "2.9GHz", "guard.scheme": "xts"}),
)
