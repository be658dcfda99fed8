"""What one run measured."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from cryptoguard.settings.definitions import MAX_CORES
from cryptoguard.support.native import core as model

Figures = Mapping[str, float]
#: The keys of a run's figures, as src/machine/statistics.hh and the guard declare them.
stat = model.stat
OF_AN_OUTER_CACHE = {"l2": (stat.l2Accesses, stat.l2Misses), "l3": (stat.l3Accesses, stat.l3Misses)}
#: What each of several guards also reports alone.
OF_EACH_GUARD = (stat.engineBusyCycles, stat.cipherSteps, stat.hashProducts)


def log_name(stream: str, core: int) -> str:
    return f"{stream}{core or ''}.txt"


def core_figures(cores: Sequence[Sequence[float]], shared_cycles: float) -> dict[str, float]:
    """The figures of several cores, from the cycles and the instructions of each."""
    figures = {
        stat.sharedCycles: shared_cycles,
        stat.cycles: max(cycles for cycles, _ in cores),
        stat.instructions: sum(instructions for _, instructions in cores),
    }
    for index, (cycles, instructions) in enumerate(cores):
        figures |= {stat.cyclesOf(index): cycles, stat.instructionsOf(index): instructions}
    return figures


def combined(
    parts: Sequence[Mapping[str, float]], weights: Sequence[float] = ()
) -> dict[str, float]:
    """The sum of each figure over some stretches of a run; or the largest, if it is a maximum."""
    whole: dict[str, float] = {}
    for figures, weight in zip(parts, weights or [1] * len(parts), strict=True):
        for name, value in figures.items():
            so_far = whole.get(name, 0)
            whole[name] = max(so_far, value) if model.is_maximum(name) else so_far + weight * value
    return whole


@dataclass(frozen=True)
class Profile:
    #: Cycles by the virtual address of the instruction, and of its data; 0 is for none.
    code: Mapping[int, int]
    data: Mapping[int, int]
    #: Each page, with each frame that it ever had.
    frames: Collection[tuple[int, int]]
    #: The part of `code` that waited for the instruction itself.
    fetches: Mapping[int, int] = field(default_factory=dict)


@dataclass
class Measurement:
    status: str
    message: str = ""
    exit_status: int = 0
    output: str = ""
    #: The core's counters by their statistic names, and the caches' and the CPU's.
    figures: dict[str, float] = field(default_factory=dict)
    #: Files to keep beside it.
    logs: dict[str, bytes] = field(default_factory=dict)
    #: The host time of its whole batch.
    seconds: float = 0
    profile: Profile | None = None
    #: How its system calls differed from Linux's.
    notices: list[str] = field(default_factory=list)
    #: How firmware came to its end.
    ending: str = ""
    #: If it was asked for: the figures that the cores share, in equal parts of their work.
    timeline: list[dict[str, float]] = field(default_factory=list)

    @property
    def stopped_early(self) -> bool:
        """Whether `measure` stopped the program before its end."""
        return stat.stoppedEarly in self.figures

    def wrong_exit(self, expected: Sequence[int]) -> tuple[int, int, int] | None:
        """The first core that ended otherwise than its part expects, with the two statuses."""
        statuses = {} if self.stopped_early else {0: self.exit_status}
        for core in range(MAX_CORES):
            if (name := stat.exitOf(core)) in self.figures:
                statuses[core] = round(self.figures[name])
        for core, status in sorted(statuses.items()):
            if status != (wanted := expected[core % len(expected)]):
                return core, status, wanted
        return None

    def ended_as(self, expected_exit: int | Sequence[int]) -> bool:
        expected = [expected_exit] if isinstance(expected_exit, int) else expected_exit
        return self.status == "ok" and not self.wrong_exit(expected)
