"""Compile the engine with Verilator, and put jobs through it."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cryptoguard.studies.rtl.design import HERE, Design, copy_sources
from cryptoguard.studies.tools import call

SLOT = 16
#: The multipliers are huge expressions, which take far longer to optimise than to run.
_BUILD = (
    *("--cc", "--exe", "--build", "-Wno-fatal", "--unroll-count", "20", "--output-split", "0"),
    *("-MAKEFLAGS", "OPT_FAST=-Og OPT_GLOBAL=-O0", "--top-module", "gcm_engine"),
)


class Job(NamedTuple):
    key: bytes
    iv: bytes
    text: bytes
    aad: bytes = b""
    #: To decrypt, the tag that is to be checked.
    tag: bytes | None = None


class Outcome(NamedTuple):
    text: bytes
    #: All zeros after a decryption, which gives only its verdict.
    tag: bytes
    authentic: bool
    #: The cycles in which the job was offered, its first row was taken, and it was done.
    offered: int
    first_data: int
    done: int


def _padded(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)


def _slots_reversed(row: bytes) -> bytes:
    """The first slot of a row is the lowest on the port."""
    return b"".join(row[at : at + SLOT] for at in reversed(range(0, len(row), SLOT)))


@dataclass(frozen=True)
class Simulator:
    design: Design
    program: Path

    @classmethod
    def build(cls, design: Design, folder: Path) -> Simulator:
        testbench = shutil.copy(HERE / "testbench.cc", folder)
        parameters = [f"-G{name}={value}" for name, value in design.parameters().items()]
        call(["verilator", *_BUILD, *parameters, *copy_sources(folder), testbench], folder)
        return cls(design, folder / "obj_dir" / "Vgcm_engine")

    @property
    def _row_bytes(self) -> int:
        return SLOT * self.design.lanes

    def _before_text(self, job: Job) -> bytes:
        aad = _padded(job.aad, SLOT)
        return bytes(-len(aad) % self._row_bytes) + aad

    def _line(self, job: Job) -> str:
        size, tag = self._row_bytes, job.tag or bytes(SLOT)
        message = _padded(self._before_text(job) + _padded(job.text, SLOT) + tag, size)
        rows = [_slots_reversed(message[at : at + size]) for at in range(0, len(message), size)]
        head = job.key.hex(), int(job.tag is not None), job.iv.hex()
        words = *head, len(job.aad), len(job.text), len(tag), *(row.hex() for row in rows)
        return " ".join(map(str, words)) + "\n"

    def _outcome(self, job: Job, line: str) -> Outcome:
        offered, first_data, done, authentic, tag, *rows = line.split()
        message = b"".join(_slots_reversed(bytes.fromhex(row)) for row in rows)
        text = message[len(self._before_text(job)) :][: len(job.text)]
        times = int(offered), int(first_data), int(done)
        return Outcome(text, bytes.fromhex(tag), authentic == "1", *times)

    def run(self, jobs: Sequence[Job], pace: str = "burst") -> list[Outcome]:
        """The pace is "alone", "burst" or "stalling", as testbench.cc explains."""
        printed = call([self.program, pace], self.program.parent, "".join(map(self._line, jobs)))
        return [self._outcome(*each) for each in zip(jobs, printed.splitlines(), strict=True)]
