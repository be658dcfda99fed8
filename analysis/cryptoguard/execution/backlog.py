"""Put runs in batches that end soon, and that fit in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cryptoguard.backends.base import DEFERRED, Batch
from cryptoguard.execution.planning import Planner, Run
from cryptoguard.results.measurement import Measurement

#: A batch saves nothing until it ends.
TARGET_SECONDS = 20
#: Fewer machines would spend most of their time on running the guest again.
_FEWEST = 8


class Backlog:
    """A large group starts with one small batch, whose cost sets the size of the others."""

    def __init__(self, planner: Planner, runs: Iterable[Run]) -> None:
        self._planner = planner
        #: The runs of each batch that was handed out, by its index.
        self.parts: list[Sequence[Run]] = []
        self._behind: dict[int, Sequence[Run]] = {}
        self.first: list[Batch] = []
        self.total = 0
        largest = planner.backend.batch_size
        for group in planner.groups(runs):
            self.total += len(group)
            now = _FEWEST if largest > _FEWEST and len(group) > 2 * _FEWEST else len(group)
            self._behind[len(self.parts)] = group[now:]
            self.first += self._hand_out(group[:now], largest)

    def _hand_out(self, runs: Sequence[Run], size: int) -> list[Batch]:
        parts = [runs[start : start + size] for start in range(0, len(runs), size)]
        self.parts += parts
        return [self._planner.batch(part) for part in parts]

    def after(self, index: int, measurements: Sequence[Measurement]) -> list[Batch]:
        """The batches that follow from one that has ended."""
        pairs = zip(self.parts[index], measurements, strict=True)
        deferred = [run for run, result in pairs if result.status == DEFERRED]
        if deferred:
            size = len(measurements) - len(deferred)
        else:
            in_time = len(measurements) * TARGET_SECONDS / max(measurements[0].seconds, 1e-3)
            size = min(max(int(in_time), _FEWEST), self._planner.backend.batch_size)
        return self._hand_out([*deferred, *self._behind.pop(index, ())], size)
