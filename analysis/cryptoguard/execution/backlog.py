"""Put runs in batches that end soon, fit in memory and keep every core busy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from cryptoguard.backends.base import ALONE, DEFERRED, Batch
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.results.measurement import Measurement

#: A batch saves nothing until it ends.
TARGET_SECONDS = 20
#: A load is in sets of bytes. Less would spend most of its time on running the guest again.
_LIGHTEST = 8
#: The load of a baseline, or of another timing of the same bytes.
_TIMING = 1 / 16

#: The runs of one set of bytes, or of one baseline's caches.
Sharers = Sequence[Run]


def _runs(sets: Iterable[Sharers]) -> list[Run]:
    return [run for runs in sets for run in runs]


def _load(sets: Iterable[Sharers]) -> float:
    return sum(bool(runs[0].machine.guard) + (len(runs) - 1) * _TIMING for runs in sets)


def _cut(sets: Iterable[Sharers], most: float) -> list[list[Sharers]]:
    """Parts of at most that load, or of one set. A set is split only if it is too much alone."""
    size = 1 + int(max(most, _LIGHTEST) / _TIMING)
    parts: list[list[Sharers]] = [[]]
    waiting: list[Sharers] = []
    for runs in sets:
        for start in range(0, len(runs), size):
            # Baselines go with the guards that follow them, which have the same caches.
            waiting.append(runs[start : start + size])
            if runs[0].machine.guard or _load(waiting) > most:
                if parts[-1] and _load([*parts[-1], *waiting]) > most:
                    parts.append([])
                parts[-1] += waiting
                waiting = []
    parts[-1] += waiting
    return [part for part in parts if part]


class Backlog:
    """A large group starts with light batches, whose cost sets the load of the others."""

    def __init__(self, planner: Planner, runs: Iterable[Run], workers: int = 1) -> None:
        self._planner = planner
        #: The runs of each batch that was handed out, by its index.
        self.parts: list[Sequence[Run]] = []
        self._behind: dict[int, list[Run]] = {}
        self.first: list[Batch] = []
        groups = planner.groups(runs)
        self.total = sum(map(len, groups))
        #: How many workers a group has to itself.
        self._share = -(-workers // max(len(groups), 1))
        for group in groups:
            if count := planner.backend.parts([run.machine for run in group], self._share):
                ordered = sorted(group, key=lambda run: run.machine.design)
                edges = [len(group) * part // count for part in range(count + 1)]
                self.first += self._hand_out([ordered[a:b]] for a, b in pairwise(edges))
                continue
            sets = planner.sharers(group)
            light = _load(sets) <= 2 * _LIGHTEST * self._share
            parts = self._spread(sets, 2 * _LIGHTEST) if light else _cut(sets, _LIGHTEST)
            now = len(parts) if light else self._share
            self._behind[len(self.parts)] = [run for part in parts[now:] for run in _runs(part)]
            self.first += self._hand_out(parts[:now])

    def _spread(self, sets: Sequence[Sharers], most: float) -> list[list[Sharers]]:
        """As _cut, but evenly, and with a part for each worker if there are enough sets."""
        count = max(self._share, -(-_load(sets) // most))
        largest = max((_load([each]) for each in sets), default=0)
        return _cut(sets, min(most, _load(sets) / count + largest * (1 - 1 / count)))

    def _hand_out(self, parts: Iterable[Iterable[Sharers]]) -> list[Batch]:
        flat = [_runs(part) for part in parts]
        self.parts += flat
        return [self._planner.batch(part) for part in flat]

    def after(self, index: int, measurements: Sequence[Measurement]) -> list[Batch]:
        """The batches that follow from one that has ended."""
        pairs = list(zip(self.parts[index], measurements, strict=True))
        deferred = [run for run, result in pairs if result.status == DEFERRED]
        behind = self._behind.pop(index, [])
        if alone := [run for run, result in pairs if result.status == ALONE]:
            return self._hand_out([[run]] for run in (*alone, *deferred, *behind))
        if not deferred and not behind:
            return []
        most = _load(self._planner.sharers(run for run, r in pairs if r.status != DEFERRED))
        if not deferred:
            in_time = most * TARGET_SECONDS / max(measurements[0].seconds, 1e-3)
            most = min(max(in_time, _LIGHTEST), self._planner.backend.batch_size)
        sets = self._planner.sharers([*deferred, *behind])
        return self._hand_out(self._spread(sets, max(most, 1)))
