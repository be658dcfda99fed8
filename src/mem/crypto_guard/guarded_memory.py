"""CryptoGuard as a component of gem5's standard library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gem5.components.memory.abstract_memory_system import AbstractMemorySystem
from m5.objects import CryptoGuard
from m5.params import AddrRange, Port

_STEP = 1 << 20


class GuardedMemory(AbstractMemorySystem):
    """Any standard memory, behind a guard.

    The tag zone is taken from the top of the memory, so the board sees less
    than its whole size. Other keywords are parameters of ``CryptoGuard``.
    ``protect`` defaults to ``all``, since most boards have a shared cache.
    """

    def __init__(self, memory: AbstractMemorySystem, line_bytes: int = 64, **guard: Any) -> None:
        super().__init__()
        self.inner = memory
        self.guard = CryptoGuard(**{"protect": "all", **guard})
        self._line_bytes = line_bytes
        self._size = self._largest_size(int(memory.get_size()))

    def _largest_size(self, total: int) -> int:
        chosen = sum(int(each.size()) for each in self.guard.protected_ranges)
        fits, too_many = 0, total // _STEP + 1
        while too_many - fits > 1:
            steps = (fits + too_many) // 2
            zone = self.guard.tag_zone_bytes(chosen or steps * _STEP, self._line_bytes)
            if steps * _STEP + zone <= total:
                fits = steps
            else:
                too_many = steps
        if not fits:
            raise ValueError(f"a memory of {total} bytes has no room for both data and tags")
        return fits * _STEP

    def incorporate_memory(self, board: Any) -> None:
        if int(board.get_cache_line_size()) != self._line_bytes:
            raise ValueError(
                f"the board's lines have {board.get_cache_line_size()} bytes, "
                f"but GuardedMemory was given line_bytes={self._line_bytes}"
            )
        self.inner.incorporate_memory(board)
        for _, port in self.inner.get_mem_ports():
            self.guard.mem_side_port = port

    def set_memory_range(self, ranges: list[AddrRange]) -> None:
        if len(ranges) != 1 or ranges[0].size() != self._size:
            raise ValueError(
                f"GuardedMemory needs one range of {self._size} bytes, "
                f"but was given {[int(each.size()) for each in ranges]}"
            )
        self.guard.ranges = ranges
        self.inner.set_memory_range([AddrRange(ranges[0].start, size=self.inner.get_size())])

    def get_size(self) -> int:
        return self._size

    def get_mem_ports(self) -> Sequence[tuple[AddrRange, Port]]:
        return [(self.guard.ranges[0], self.guard.cpu_side_port)]

    def get_uninterleaved_range(self) -> list[AddrRange]:
        return list(self.guard.ranges)

    def get_memory_controllers(self) -> Any:
        return self.inner.get_memory_controllers()

    def get_mem_interfaces(self) -> Any:
        return self.inner.get_mem_interfaces()

    def _pre_instantiate(self, root: Any) -> None:
        self.inner._pre_instantiate(root)

    def _post_instantiate(self) -> None:
        self.inner._post_instantiate()
