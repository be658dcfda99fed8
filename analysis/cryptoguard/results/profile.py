"""Turn the cycles that were added at each address into rows by name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from cryptoguard.programs.symbols import UNKNOWN, Symbols
from cryptoguard.results.measurement import Profile
from cryptoguard.settings import chip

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

    def _apart(self, name: str) -> str:
        """A program may have an array of its own that it calls heap."""
        return f"{name}@static" if name in (HEAP, STACK, INSTRUCTIONS) else name

    def name_at(self, address: int) -> str:
        if address >= self._image_end:
            return STACK if address >= _STACK_FROM else HEAP
        return self._apart(self._symbols.name_at(address)) if address else INSTRUCTIONS


class ChipPlaces(Places):
    """The same for firmware, whose addresses are physical. Only what can be protected counts."""

    def __init__(self, symbols: Symbols, memories: Sequence[chip.Part]) -> None:
        self._symbols, self._memories = symbols, memories
        self.extents = defaultdict(list)
        named = [span._replace(name=self._apart(span.name)) for span in symbols.spans()]
        named += [span._replace(name=INSTRUCTIONS) for span in symbols.code]
        for name in (*(span.name for span in named), *(each["name"] for each in memories)):
            self.extents[name] = []
        for memory in (each for each in memories if each["protected"]):
            first, last = chip.span_of(memory)
            self.extents[memory["name"]].append((first, last))
            for start, end, name in named:
                if start < last and first < end:
                    self.extents[name].append((max(start, first), min(end, last)))

    def _apart(self, name: str) -> str:
        taken = (INSTRUCTIONS, *(each["name"] for each in self._memories))
        return f"{name}@static" if name in taken else name

    def memory_at(self, address: int) -> str:
        holders = (each for each in self._memories if address in range(*chip.span_of(each)))
        return next((str(each["name"]) for each in holders), UNKNOWN)

    def name_at(self, address: int) -> str:
        name = self._apart(self._symbols.name_at(address)) if address else INSTRUCTIONS
        return f"(the rest of {self.memory_at(address)})" if name == UNKNOWN else name


def profile_frame(profile: Profile, symbols: Symbols, places: Places, group: int) -> pd.DataFrame:
    """Each view has the largest cost first."""
    rows = []
    views: dict[str, tuple[Mapping[int, int], Callable[[int], str]]] = {
        "code": (profile.code, symbols.name_at),
        "data": (profile.data, places.name_at),
    }
    if isinstance(places, ChipPlaces):
        # Fetches are booked at 0 among the data, and here at their own addresses.
        waits = Counter(profile.data)
        waits.subtract({0: sum(profile.fetches.values())})
        waits.update(profile.fetches)
        views["memory"] = {at: added for at, added in waits.items() if added}, places.memory_at
    for view, (cycles, name_at) in views.items():
        totals: Counter[str] = Counter()
        for address, added in cycles.items():
            totals[name_at(address)] += added
        rows += [
            (view, name, added, as_setting(places.extents[name], group) if view != "code" else "")
            for name, added in totals.most_common()
        ]
    return pd.DataFrame(rows, columns=["view", "name", "added_cycles", "ranges"])
