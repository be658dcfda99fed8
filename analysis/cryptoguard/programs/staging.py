"""A directory of its own for each run of a guest."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.support.errors import RunError
from cryptoguard.support.files import sha256
from cryptoguard.support.scratch import scratch_folder

#: glibc keeps the program's path on the heap, so its length moves the cycle count.
DIRECTORY_LENGTH = 200
#: On standard output and standard error together.
MAX_PRINTED_BYTES = 1 << 30
#: A longer line is matched against ignore_lines piece by piece.
_LINE_BYTES = 1 << 20


class Stage:
    def __init__(self, workload: Workload, directory: Path) -> None:
        self.workload = workload
        #: The guest's working directory. Its standard streams lie beside it.
        self.directory = directory
        self.program = directory / PROGRAM_NAME
        root = directory.parent
        self.stdin, self.stdout, self.stderr = root / "stdin", root / "stdout", root / "stderr"
        #: What the guest knows as /tmp.
        self.temporary = root / "tmp"
        self.notices = root / "notices"
        #: Where firmware's host says how it ended.
        self.ending = root / "ending"

    def noticed(self) -> list[str]:
        """What was said of system calls that were not as on Linux, or of firmware."""
        return self.notices.read_text("utf-8", "replace").splitlines()

    def description(self) -> dict[str, Any]:
        paths = ("program", "directory", "stdin", "stdout", "stderr", "temporary")
        return {
            "arguments": self.workload.arguments(),
            "env": list(self.workload.env),
            **{name: str(getattr(self, name)) for name in paths},
        }

    def printed_too_much(self) -> bool:
        return self.stdout.stat().st_size + self.stderr.stat().st_size > MAX_PRINTED_BYTES

    def output_digest(self, *, whole: bool = True) -> str:
        """Of standard output and the declared outputs; if none is declared, of every file.

        A program that was stopped on its way is not `whole`, and may lack its files.
        """
        digest = hashlib.sha256()
        ignored = [re.compile(pattern) for pattern in self.workload.ignore_lines]
        with self.stdout.open("rb") as file:
            for line in iter(partial(file.readline if ignored else file.read, _LINE_BYTES), b""):
                if not any(each.search(line.decode("utf-8", "replace")) for each in ignored):
                    digest.update(line)
        if not whole:
            return digest.hexdigest()
        present = sorted(path for path in self.directory.rglob("*") if path.is_file())
        for path in [self.directory / name for name in self.workload.outputs] or present:
            name = path.relative_to(self.directory)
            if not path.is_file():
                raise RunError("missing-output", f"the program did not write its output {name}")
            digest.update(os.fsencode(f"{name}\0{sha256(path)}"))
        return digest.hexdigest()


@contextmanager
def staged(workload: Workload) -> Iterator[Stage]:
    parent = Path(tempfile.gettempdir()).resolve()
    # gem5 takes only ASCII in a parameter, and a long path leaves no room to pad.
    usable = str(parent).isascii() and len(str(parent)) < DIRECTORY_LENGTH - 40
    with scratch_folder(parent if usable else Path("/tmp")) as top:
        root = top.resolve()
        stage = Stage(workload, root / ("g" * (DIRECTORY_LENGTH - len(str(root)) - 1)))
        for stream in (stage.stdin, stage.stdout, stage.stderr, stage.notices, stage.ending):
            stream.touch()
        stage.temporary.mkdir()
        for folder in workload.folders:
            (stage.directory / folder).mkdir(parents=True, exist_ok=True)
        for name, source in workload.files().items():
            copy = stage.stdin if name == "-" else stage.directory / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            if sha256(copy) != workload.hashes[name]:
                raise RunError("error", f"{source} has changed since the sweep began")
        # The guest can see modes, and the user's umask must not change what it does.
        for path in root.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield stage
