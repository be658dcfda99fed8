"""Turn the cycles that were added at each address into rows by name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from cryptoguard.programs.symbols import UNKNOWN, Symbols
from cryptoguard.results.measurement import Profile
from cryptoguard.settings import chip

HEAP, STACK, INSTRUCTIONS = "heap", "stack", "instructions"
_OTHER_WORK = "(idle fills and other work)"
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
    """The same for firmware, which sees memories through windows. Only what is protected counts."""

    def __init__(self, symbols: Symbols, windows: Sequence[chip.Part]) -> None:
        self._symbols, self._windows = symbols, windows
        self.extents = defaultdict(list)
        named = [span._replace(name=self._apart(span.name)) for span in symbols.spans()]
        #: Of each function and each object.
        self.sizes = {span.name: span.end - span.start for span in named[: len(symbols.named)]}
        named += [span._replace(name=INSTRUCTIONS) for span in symbols.code]
        for name in (*(span.name for span in named), *(each["name"] for each in windows)):
            self.extents[name] = []
        for window in (each for each in windows if each["protected"]):
            first, last = chip.span_of(window)
            shift = window["physical"] - first
            for start, end, name in (*named, (first, last, window["name"])):
                if start < last and first < end:
                    self.extents[name].append((max(start, first) + shift, min(end, last) + shift))

    def _apart(self, name: str) -> str:
        taken = (INSTRUCTIONS, *(each["name"] for each in self._windows))
        return f"{name}@static" if name in taken else name

    def memory_at(self, address: int) -> str:
        holders = (each for each in self._windows if address in range(*chip.span_of(each)))
        return next((str(each["name"]) for each in holders), UNKNOWN)

    def name_at(self, address: int) -> str:
        name = self._apart(self._symbols.name_at(address)) if address else INSTRUCTIONS
        return f"(the rest of {self.memory_at(address)})" if name == UNKNOWN else name


def difference(base: Profile, before: int, run: Profile, after: int) -> Profile:
    """From all the cycles of two runs. Those of a sampled run are scaled to its whole."""

    def added(early: Mapping[int, int], late: Mapping[int, int]) -> dict[int, int]:
        first, second = before / sum(early.values()), after / sum(late.values())
        found, so_far = {}, 0.0
        for address in sorted({*early, *late}):
            # So that roundings do not add up.
            rounded = round(so_far)
            so_far += second * late.get(address, 0) - first * early.get(address, 0)
            found[address] = round(so_far) - rounded
        return found

    return Profile(added(base.code, run.code), added(base.data, run.data), run.frames)


def _totals(cycles: Mapping[int, int], name_at: Callable[[int], str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for address, count in cycles.items():
        totals[name_at(address)] += count
    return totals


def _frame(views: Mapping[str, Counter[str]], places: Places, group: int) -> pd.DataFrame:
    """Each view has the largest cost first."""
    rows = [
        (view, name, added, as_setting(places.extents[name], group) if view != "code" else "")
        for view, totals in views.items()
        for name, added in totals.most_common()
    ]
    return pd.DataFrame(rows, columns=["view", "name", "added_cycles", "ranges"])


def profile_frame(profile: Profile, symbols: Symbols, places: Places, group: int) -> pd.DataFrame:
    code, data = _totals(profile.code, symbols.name_at), _totals(profile.data, places.name_at)
    return _frame({"code": code, "data": data}, places, group)


def chip_frame(
    base: Profile,
    guarded: Profile,
    factor: float,
    whole: int,
    symbols: Symbols,
    places: ChipPlaces,
    group: int,
) -> pd.DataFrame:
    """From all that each run waited for. The protected run's figures are scaled by the factor.

    `whole` is the added cycles. Runs that see their own time may differ in more than their waits.
    """

    def waits(profile: Profile, scale: float) -> dict[str, Counter[str]]:
        # Fetches are booked at 0 among the data, and at their own addresses apart.
        anywhere = Counter({at: n for at, n in profile.data.items() if at}) + Counter(
            profile.fetches
        )
        views = {
            "code": _totals(profile.code, symbols.name_at),
            "data": _totals(profile.data, places.name_at),
            "memory": _totals(anywhere, places.memory_at),
            "fetches": _totals(profile.fetches, symbols.name_at),
        }
        return {
            view: Counter({name: round(scale * n) for name, n in totals.items()})
            for view, totals in views.items()
        }

    before, after = waits(base, 1), waits(guarded, factor)
    added = {view: after[view].copy() for view in ("code", "data", "memory")}
    for view, totals in added.items():
        totals.subtract(before[view])
        totals.update({_OTHER_WORK: rest} if (rest := whole - totals.total()) else {})
    frame = _frame(added, places, group)
    named = list(zip(frame["view"], frame["name"], strict=True))
    # A function that moves takes its instructions along, and not its data.
    saved = [after["fetches" if view == "code" else view][name] for view, name in named]
    sizes = pd.array([places.sizes.get(name) for _, name in named], "Int64")
    return frame.assign(sram_saves_cycles=saved, bytes=sizes)
