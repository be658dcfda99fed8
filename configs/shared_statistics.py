"""Leave in stats.txt a dump for each stretch in which any core counts."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import m5
from _m5.crypto_guard import SharedRegions

_DUMP = re.compile(rb"(?=\n-+ Begin Simulation Statistics)")


def _keep_only(path: Path, wanted: list[bool]) -> None:
    dumps = _DUMP.split(path.read_bytes())[1:] if path.is_file() else []
    if len(dumps) == len(wanted):
        path.write_bytes(b"".join(compress(dumps, wanted)))


class SharedStatistics:
    """Tell it of each region that begins or ends, and then call `follow`."""

    def __init__(self, dump: Callable[[], None], reset: Callable[[], None]) -> None:
        self._dump, self._reset = dump, reset
        self._regions = SharedRegions()
        #: The number of the stretch since the last reset, and its first tick.
        self.stretch, self._since = 0, m5.curTick()
        self._dumped: list[int] = []
        #: For each core with an open region, whether that is certain to be kept.
        self._certain: dict[int, bool] = {}
        #: The cores that have begun or ended one since `follow`.
        self._changed: set[int] = set()

    def begin(self, core: int, certain: bool = False) -> None:
        self._regions.begin(core)
        self._certain[core] = certain
        self._changed.add(core)

    def end(self, core: int, *, keep: bool) -> None:
        if self._certain.pop(core, None) is not None:
            (self._regions.keep if keep else self._regions.discard)(core)
            self._changed.add(core)

    def is_certain(self, core: int) -> bool:
        return self._certain.get(core, False)

    def follow(self) -> None:
        if not self._changed:
            return
        # A dump is dear, and none is needed while a region that will be kept goes on.
        if not any(map(self.is_certain, self._certain.keys() - self._changed)):
            if self._regions.may_count(self.stretch) and m5.curTick() > self._since:
                self._dump()
                self._dumped.append(self.stretch)
            self._reset()
            self.stretch, self._since = self.stretch + 1, m5.curTick()
        self._regions.add(self.stretch)
        self._changed.clear()

    def finish(self) -> list[int]:
        """The stretch of each dump. One whose regions were all discarded is taken out."""
        for core in list(self._certain):
            self.end(core, keep=False)
        self.follow()
        counted = list(map(self._regions.may_count, self._dumped))
        if not counted:
            self._dump()
        elif not all(counted):
            names = m5.options.stats_file
            for name in [names] if isinstance(names, str) else names:
                _keep_only(Path(m5.options.outdir) / name, counted)
        return list(compress(self._dumped, counted))
