"""The clock that drives a datapath and counts its cycles."""

from dataclasses import dataclass
from typing import Protocol

from .field import to_block


class Datapath(Protocol):
    """A synchronous circuit, just out of reset, with its key loaded and its message waiting."""

    @property
    def result(self) -> int | None:
        """The result register, or None while its valid bit is clear."""

    def step(self) -> None:
        """One cycle: set the multiplexers, compute from the registers, then latch them all."""


@dataclass(frozen=True)
class Outcome:
    digest: bytes
    cycles: int


def run(datapath: Datapath) -> Outcome:
    """Step `datapath` until its result is valid."""
    cycles = 0
    while (result := datapath.result) is None:
        datapath.step()
        cycles += 1
    return Outcome(to_block(result), cycles)
