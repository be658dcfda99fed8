"""Turn the cycles that were added at each address into rows by name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from cryptoguard.programs.symbols import Symbols
from cryptoguard.results.measurement import Profile

HEAP, STACK, INSTRUCTIONS = "heap", "stack", "instructions"
_PAGE = 4096
#: The stack's 64 MiB lie at the top of the address space.
_STACK_FROM = 2**63 - (64 << 20) - _PAGE

#: Physical addresses, with the end exclusive.
Extent = tuple[int, int]


def as_setting(extents: Iterable[Extent], group: int) -> str:
    """The value of guard.ranges that covers some extents, in whole groups."""
    merged: list[list[int]] = []
    for start, end in sorted((s - s % group, e + -e % group) for s, e in extents):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return "+".join(f"{start:#x}:{end:#x}" for start, end in merged)


class Places:
    """Where each named thing of a run lay in physical memory."""

    def __init__(self, profile: Profile, symbols: Symbols, image_end: int) -> None:
        self._symbols, self._image_end = symbols, image_end
        self.extents: dict[str, list[Extent]] = defaultdict(list)
        frames = {page: frame for page, frame in profile.frames if page < image_end}
        for page, frame in profile.frames:
            if page >= image_end:
                self.extents[self.name_at(page)].append((frame, frame + _PAGE))
        named = [span._replace(name=self._apart(span.name)) for span in symbols.spans()]
        code = [span._replace(name=INSTRUCTIONS) for span in symbols.code]
        for start, end, name in (*named, *code):
            self.extents[name] += [
                (frames[page] + max(start - page, 0), frames[page] + min(end - page, _PAGE))
                for page in range(start - start % _PAGE, end, _PAGE)
                if page in frames
            ]

    @staticmethod
    def _apart(name: str) -> str:
        """A program may have an array of its own that it calls heap."""
        return f"{name}@static" if name in (HEAP, STACK, INSTRUCTIONS) else name

    def name_at(self, address: int) -> str:
        if address >= self._image_end:
            return STACK if address >= _STACK_FROM else HEAP
        return self._apart(self._symbols.name_at(address)) if address else INSTRUCTIONS


def profile_frame(profile: Profile, symbols: Symbols, places: Places, group: int) -> pd.DataFrame:
    """Each view has the largest cost first."""
    rows = []
    views: Mapping[str, Mapping[int, int]] = {"code": profile.code, "data": profile.data}
    for view, cycles in views.items():
        totals: Counter[str] = Counter()
        for address, added in cycles.items():
            totals[(symbols if view == "code" else places).name_at(address)] += added
        rows += [
            (view, name, added, as_setting(places.extents[name], group) if view == "data" else "")
            for name, added in totals.most_common()
        ]
    return pd.DataFrame(rows, columns=["view", "name", "added_cycles", "ranges"])
