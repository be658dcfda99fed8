from __future__ import annotations

from typing import Any

from m5.objects.RiscvSeWorkload import RiscvEmuLinux
from m5.params import Param


class RiscvFullerLinux(RiscvEmuLinux):
    """Syscall emulation for RV64, with the calls that musl and Rust need and gem5 lacks."""

    type = "RiscvFullerLinux"
    cxx_header = "gem5/linux/riscv_linux.hh"
    cxx_class = "gem5::RiscvLinuxCalls"

    layout = Param.UInt64(0, "A seed that moves the stack, the heap and the page frames")

    @classmethod
    def _is_compatible_with(cls, obj: Any) -> bool:
        """Only a script that names it gets it, so other scripts run as on stock gem5."""
        return False
