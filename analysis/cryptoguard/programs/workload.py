"""A workload: a program or a trace, with all that it needs to run."""

from __future__ import annotations

import hashlib
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptoguard.programs.simpoints import SimPoints
from cryptoguard.programs.traces import TraceKind
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import sha256

#: The program's file in its run directory. A name of another length would move the heap.
PROGRAM_NAME = "guest"
#: A directory among the arguments is copied for each run.
MAX_FILES = 10_000
ELF_MAGIC = b"\x7fELF"


@dataclass(frozen=True)
class Workload:
    name: str
    program: Path
    args: tuple[str, ...] = ()
    #: Each file to copy, by its name in the run directory.
    inputs: dict[str, Path] = field(default_factory=dict)
    outputs: tuple[str, ...] = ()
    stdin: Path | None = None
    expected_exit: int = 0
    ignore_lines: tuple[str, ...] = ()
    compiler: str = ""
    #: The SHA-256 of each file, once `hashed` has read them. Standard input is "-".
    hashes: dict[str, str] = field(default_factory=dict)
    #: What it finds in argv[0], if that is not its file's name.
    command: str = ""
    #: Directories to make in the run directory.
    folders: tuple[str, ...] = ()
    #: False if it is known never to.
    reads_stdin: bool = True
    #: Whether it is one program on all the cores, or a copy on each. With None, it is copies until
    #: it turns out that it can start threads.
    threaded: bool | None = None
    #: Set once `program` is known to be a trace.
    trace: TraceKind | None = None
    #: The workload of each core, if it is a mix. Those have the programs, and what goes with them.
    mix: tuple[Workload, ...] = ()
    #: What the user has said of its trace, by the names of traces.OPTIONS.
    trace_options: dict[str, Any] = field(default_factory=dict)
    simpoints: SimPoints | None = None
    #: Set once `program` is known to need a bare core.
    is_firmware: bool = False
    #: All its environment, each as NAME=VALUE.
    env: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple[Workload, ...]:
        return self.mix or (self,)

    def on_cores(self, cores: int) -> tuple[Workload, ...]:
        """The program of each core, or the one that has them all."""
        if self.mix:
            return tuple(replace(part, threaded=False) for part in self.mix)
        return (self,) if self.threaded else (self,) * cores

    @property
    def expected_exits(self) -> list[int]:
        return [part.expected_exit for part in self.parts]

    @property
    def is_of_misses(self) -> bool:
        """Whether all that it does has passed the caches already."""
        return all(part.trace and part.trace.line for part in self.parts)

    @property
    def recorded_caches(self) -> Mapping[str, int]:
        """The settings of the caches that all its traces say they were recorded behind."""
        first, *rest = (part.trace.caches if part.trace else {} for part in self.parts)
        return first if all(each == first for each in rest) else {}

    def with_trace_options(self, options: Mapping[str, Any]) -> Workload:
        """Those of a manifest stay."""
        if self.mix:
            return replace(self, mix=tuple(part.with_trace_options(options) for part in self.mix))
        return (
            self
            if self.is_elf()
            else replace(self, trace_options={**options, **self.trace_options})
        )

    def arguments(self) -> list[str]:
        return [self.command or f"./{self.program.name}", *self.args]

    def files(self) -> dict[str, Path]:
        return {
            PROGRAM_NAME: self.program,
            **self.inputs,
            **({"-": self.stdin} if self.stdin else {}),
        }

    def is_elf(self) -> bool:
        with self.program.open("rb") as file:
            return file.read(len(ELF_MAGIC)) == ELF_MAGIC

    def _hashed_mix(self) -> Workload:
        """Its standard input goes to each program that reads one and has none of its own."""
        parts = [part if part.hashes else part.hashed() for part in self.mix]
        takers = [part.reads_stdin and not part.stdin for part in parts]
        if self.stdin:
            parts = [
                replace(part, stdin=self.stdin).hashed() if takes else part
                for part, takes in zip(parts, takers, strict=True)
            ]
        whole = hashlib.sha256("".join(part.hashes[PROGRAM_NAME] for part in parts).encode())
        hashes = {PROGRAM_NAME: whole.hexdigest()}
        return replace(self, mix=tuple(parts), hashes=hashes, reads_stdin=any(takers))

    def hashed(self) -> Workload:
        if self.mix:
            return self._hashed_mix()
        hashes = {}
        for name, path in self.files().items():
            if not path.is_file():
                problem = "is not a regular file" if path.exists() else "does not exist"
                raise InputError(f"{self.name}: {path} {problem}")
            try:
                hashes[name] = sha256(path)
            except OSError as error:
                raise InputError(f"{self.name}: cannot read {path}: {error.strerror}") from None
        return replace(self, hashes=hashes, reads_stdin=self.reads_stdin and self.is_elf())

    def identity(self) -> list[Any]:
        """All that a measurement depends on."""
        if self.mix:
            return [part.identity() for part in self.mix]
        return [
            self.hashes,
            self.arguments(),
            self.folders,
            self.outputs,
            self.ignore_lines,
            self.threaded,
            self.env,
            *([astuple(self.trace)] if self.trace else []),
        ]

    def with_input(self, path: Path, name: str) -> Workload:
        path = path.absolute()
        if name in (PROGRAM_NAME, "-") or self.inputs.get(name, path) != path:
            raise InputError(f"the run directory already has a file named '{name}'")
        return replace(self, inputs={**self.inputs, name: path})

    def with_folder(self, name: Path) -> Workload:
        if name.parts[:1] == (PROGRAM_NAME,):
            raise InputError(f"the run directory already has a file named '{PROGRAM_NAME}'")
        return replace(self, folders=tuple(sorted({*self.folders, str(name)} - {"."})))

    def with_tree(self, source: Path, name: Path) -> Workload:
        """A directory with all that it holds."""
        entries = list(itertools.islice(source.rglob("*"), MAX_FILES + 1))
        if len(entries) > MAX_FILES:
            raise InputError(f"{source} holds more than {MAX_FILES:,} files, which is the limit")
        workload = self.with_folder(name)
        for entry in sorted(entries):
            inside = name / entry.relative_to(source)
            if entry.is_dir():
                workload = workload.with_folder(inside)
            elif entry.is_file():
                workload = workload.with_input(entry, str(inside))
        return workload

    def _bringing(self, word: str) -> tuple[Workload, str]:
        """With whatever a word names, and the word as the program must then be given it."""
        path = Path(word)
        if not word or len(os.fsencode(word)) > 255 or word in self.inputs:
            return self, word
        if path.is_file():
            return self.with_input(path, path.name), path.name
        if stays_inside(word) and path.parts:
            if path.is_dir():
                return self.with_tree(path, path), word
            if path.parent.is_dir():
                return self.with_folder(path.parent), word
        return self, word

    def with_arguments(self, arguments: Sequence[str]) -> Workload:
        """A file that one names, alone or after `=`, comes along under its base name."""
        if self.mix:
            raise InputError(f"{self.name} is a mix; give each part's arguments in its manifest")
        workload, words = self, []
        for argument in arguments:
            option, equals, value = argument.partition("=")
            whole = not equals or os.path.exists(argument)  # noqa: PTH110 - Path's may raise.
            workload, word = workload._bringing(argument if whole else value)
            words.append(word if whole else f"{option}={word}")
        return replace(workload, args=tuple(words))


def stays_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts
