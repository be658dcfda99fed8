"""Give a guest the standard input that the shell gave the command."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

from cryptoguard.programs.workload import Workload
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike
from cryptoguard.support.scratch import scratch_folder

MAX_PIPED_BYTES = 1 << 30


class _Source(Enum):
    INHERITED = auto()


#: For the command line: whatever the shell has redirected, unless a manifest names an input.
INHERITED = _Source.INHERITED


def _copy(source: BinaryIO, path: Path) -> None:
    with path.open("wb") as out:
        while chunk := source.read(1 << 20):
            out.write(chunk)
            if out.tell() > MAX_PIPED_BYTES:
                raise InputError("standard input goes on past 1 GiB; give a file to --stdin")


def _mode() -> int:
    try:
        return os.fstat(0).st_mode
    except OSError:
        return 0


@contextmanager
def with_stdin(workload: Workload, given: PathLike | object | None) -> Iterator[Workload]:
    """`given` is a file, or "-" for our own standard input. Every run gets the same bytes."""
    if given is INHERITED:
        wanted = not workload.stdin and workload.reads_stdin
        if wanted and stat.S_ISFIFO(_mode()):
            warn("standard input is a pipe, and the program does not get it without --stdin -")
        given = "-" if wanted and stat.S_ISREG(_mode()) else None
    if given is None:
        yield workload
        return
    path = Path(str(given)).expanduser()
    if given != "-" and not (path.is_fifo() or path.is_char_device()):
        yield replace(workload, stdin=path.absolute()).hashed()
        return
    with scratch_folder() as scratch:
        copy = scratch / "stdin"
        if given != "-":
            with path.open("rb") as source:
                _copy(source, copy)
        else:
            # A shell's loop may be reading the same file, so its place is kept.
            place = os.lseek(0, 0, os.SEEK_CUR) if stat.S_ISREG(_mode()) else None
            _copy(sys.stdin.buffer, copy)
            if place is not None:
                os.lseek(0, place, os.SEEK_SET)
        yield replace(workload, stdin=copy).hashed()


@contextmanager
def sharing_stdin(
    workloads: Sequence[Workload], given: PathLike | object | None
) -> Iterator[list[Workload]]:
    """The same input for each workload of a sweep that takes it."""
    takers = [w for w in workloads if given is not INHERITED or (w.reads_stdin and not w.stdin)]
    if not takers or given is None:
        yield list(workloads)
        return
    with with_stdin(takers[0], given) as first:
        yield [replace(w, stdin=first.stdin).hashed() if w in takers else w for w in workloads]
