"""Temporary files and folders, named so that a later run can remove those of a killed one."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

# A directory may be shared with other hosts and containers, whose processes we cannot see.
_HOST = f"{os.uname().nodename} {Path('/proc/self/ns/pid').readlink()}"
_PREFIX = f"cryptoguard-{zlib.crc32(os.fsencode(_HOST)):08x}-"
_NAME = re.compile(rf"\.?{_PREFIX}(\d{{7}})-.+")


def own_prefix() -> str:
    """Starts the name of what this process may leave behind, perhaps after a dot."""
    return f"{_PREFIX}{os.getpid():07}-"


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def remove_orphans(directory: Path) -> None:
    """Remove what this user's processes on this host left in a directory when they died."""
    for path in directory.glob(f"*{_PREFIX}*"):
        name = _NAME.fullmatch(path.name)
        # Another run may be removing it too.
        with suppress(OSError):
            if not name or path.lstat().st_uid != os.geteuid() or _is_alive(int(name[1])):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


#: A sweep wants a folder for each run, and the temporary directory may hold very many files.
_tidy_once = cache(remove_orphans)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder for the block, by default in the system's temporary directory."""
    parent = parent or Path(tempfile.gettempdir())
    _tidy_once(parent)
    with tempfile.TemporaryDirectory(prefix=own_prefix(), dir=parent) as folder:
        yield Path(folder)
