from __future__ import annotations

from typing import Any

from m5.objects.ArmSeWorkload import ArmEmuLinux


class ArmFullerLinux(ArmEmuLinux):
    """Syscall emulation for AArch64 in which, as on Linux, a program may maintain its caches."""

    type = "ArmFullerLinux"
    cxx_header = "gem5/linux/arm_linux.hh"
    cxx_class = "gem5::ArmLinuxCacheOps"

    @classmethod
    def _is_compatible_with(cls, obj: Any) -> bool:
        """Only a script that names it gets it, so other scripts run as on stock gem5."""
        return False
