from __future__ import annotations

from typing import Any

from m5.objects.Workload import Workload
from m5.params import Param, RequestPort, ResponsePort
from m5.SimObject import cxxMethod


class RiscvFirmware(Workload):
    """Bare-metal firmware on one TimingSimpleCPU. It stands between that and its caches."""

    type = "RiscvFirmware"
    cxx_header = "gem5/firmware/riscv_firmware.hh"
    cxx_class = "gem5::RiscvFirmware"

    fetch_port = ResponsePort("For the CPU's icache_port")
    data_port = ResponsePort("For the CPU's dcache_port")
    icache_port = RequestPort("Carries the fetches from memories off chip")
    dcache_port = RequestPort("Carries the loads and stores to memories off chip")
    unified = Param.Bool(False, "Whether dcache_port carries the fetches too")

    @cxxMethod  # type: ignore[misc]
    def boot(self, firmware: Any) -> None:
        """Flash a ``_m5.crypto_guard.Firmware``, and start the CPU at its entry."""

    @cxxMethod  # type: ignore[misc]
    def startCounting(self) -> None:
        """As a Region's effect."""

    @cxxMethod  # type: ignore[misc]
    def keepCounts(self) -> None:
        """As a Region's effect."""

    @cxxMethod  # type: ignore[misc]
    def finish(self) -> Any:
        """Write out what the firmware has printed, and return its own figures."""
