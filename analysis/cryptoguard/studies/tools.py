"""The optional programs and libraries that studies use."""

from __future__ import annotations

import importlib.metadata
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptoguard.support.errors import InputError, RunError, warn

EXTRA = "install the extra 'studies', as in pip install '.[studies]'"
_KEPT_LINES = 12


@dataclass(frozen=True)
class Tool:
    """A Python package."""

    name: str
    purpose: str
    how_to_get: str

    @property
    def advice(self) -> str:
        return f"optional, for {self.purpose}: {self.how_to_get}"

    def version(self) -> str | None:
        """With its name; or None, if it is not installed."""
        try:
            return f"{self.name} {importlib.metadata.version(self.name)}"
        except importlib.metadata.PackageNotFoundError:
            return None

    def require(self) -> str:
        if version := self.version():
            return version
        raise InputError(f"{self.name} is needed for {self.purpose}; {self.how_to_get}")

    def wish(self) -> str | None:
        """For a study that can go on without it."""
        if not (version := self.version()):
            warn(f"without {self.name}, this leaves out {self.purpose}; {self.how_to_get}")
        return version


class Program(Tool):
    def version(self) -> str | None:
        if not shutil.which(self.name):
            return None
        done = subprocess.run([self.name, "--version"], capture_output=True, text=True, check=False)
        return " ".join(done.stdout.split()[:2]) or None


def call(words: Sequence[str | Path], folder: Path, given: str = "") -> str:
    """What a program prints. If it fails, the error holds the end of what it said."""
    done = subprocess.run(
        words, cwd=folder, input=given, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        last = "\n".join((done.stderr or done.stdout).splitlines()[-_KEPT_LINES:])
        raise RunError("error", f"{Path(words[0]).name} ended with {done.returncode}:\n{last}")
    return done.stdout


VERILATOR = Program(
    "verilator", "the rtl study", "install Verilator 5, as in apt install verilator"
)
YOSYS = Program("yosys", "the rtl study's areas", "install Yosys, as in apt install yosys")
SCALIB = Tool("scalib", "the leakage study", f"{EXTRA}, or off x86-64 pip install scalib")
VECTORS = Tool("cryptography-vectors", "NIST's vectors in the rtl and offload studies", EXTRA)
CRYPTOGRAPHY = Tool("cryptography", "the rtl, boot and offload studies", EXTRA)
TOOLS = (VERILATOR, YOSYS, SCALIB, VECTORS, CRYPTOGRAPHY)
