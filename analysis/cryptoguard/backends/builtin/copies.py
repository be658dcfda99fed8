"""Let a copy of this process go on with a simulation, and then undo what it did to files."""

from __future__ import annotations

import os
import pickle
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cryptoguard.support.scratch import scratch_folder

T = TypeVar("T")


def _files(roots: Iterable[Path]) -> dict[Path, os.stat_result]:
    return {path: path.stat() for root in roots for path in sorted(root.rglob("*"))}


def _offsets() -> dict[int, int]:
    """Of each open file, since a copy of the process moves them too."""
    found = {}
    for descriptor in [int(each.name) for each in Path("/dev/fd").iterdir()]:
        with suppress(OSError):
            found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def _restore(
    before: dict[Path, os.stat_result], saved: dict[Path, Path], roots: Sequence[Path]
) -> bool:
    """In place, since the guest may hold a file open. One that has gone cannot be put back."""
    after = _files(roots)
    if any(path not in after or after[path].st_ino != was.st_ino for path, was in before.items()):
        return False
    for path, status in reversed(after.items()):
        if path not in before:
            (Path.rmdir if path.is_dir() else Path.unlink)(path)
            continue
        path.chmod(before[path].st_mode)
        if path in saved and status.st_mtime_ns:
            shutil.copyfile(saved[path], path)
    return True


def in_a_copy(work: Callable[[], T], roots: Sequence[Path]) -> tuple[T | None, bool]:
    """What the work returns, unless it raises or crashes; and whether the folders are as before.

    This process must have no other thread.
    """
    with scratch_folder() as scratch:
        before, offsets, answer = _files(roots), _offsets(), scratch / "answer"
        saved = {path: scratch / str(n) for n, path in enumerate(before) if path.is_file()}
        for path, copy in saved.items():
            shutil.copyfile(path, copy)
            # Any write will then show, however coarse the clock.
            os.utime(path, ns=(0, 0))
        if not (child := os.fork()):
            try:
                answer.write_bytes(pickle.dumps(work()))
                os._exit(0)
            finally:
                os._exit(1)
        outcome = None if os.waitpid(child, 0)[1] else pickle.loads(answer.read_bytes())
        for descriptor, offset in offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)
        return outcome, _restore(before, saved, roots)
