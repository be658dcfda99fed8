"""Schemes that are kept outside CryptoGuard: build their libraries, and load them."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import sha256, write_atomically
from cryptoguard.support.native import core
from cryptoguard.support.paths import built
from cryptoguard.support.scratch import scratch_folder

VARIABLE = "CRYPTOGUARD_SCHEMES"
_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden")
_ENTRY = "-Wl,--undefined=cryptoguardSchemes,--no-undefined"
#: In a library, it comes before the hash of the source.
_LABEL = "cryptoguard-source:"
#: Files beside the variable's, each with what an error calls it. Only a new process can add any.
FURTHER: dict[Path, str] = {}


def _compile(source: Path, *options: str | Path) -> bytes:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    words = [*compiler, *_FLAGS, "-I", built("sdk"), source.absolute(), *options]
    try:
        done = subprocess.run([str(word) for word in words], input=b"", capture_output=True)
    except OSError as error:
        raise InputError(f"cannot run {compiler[0]}: {error.strerror}; set CXX") from None
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace").splitlines()
        raise InputError("\n".join(["it does not compile:", *said[:40]]))
    return done.stdout


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("there is no such file")


def _source_sha256(source: Path) -> str:
    """Of the file, followed by the headers of its own in the order in which it includes them."""
    rule = os.fsdecode(_compile(source, "-MM", "-MT", "library")).replace("\\\n", " ")
    _, *names = re.findall(r"(?:\\ |\S)+", rule)
    paths = (Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", name)).resolve() for name in names)
    own = (each for each in dict.fromkeys(paths) if not each.is_relative_to(built("sdk").resolve()))
    return hashlib.sha256(b"".join(each.read_bytes() for each in own)).hexdigest()


def build(source: Path, library: Path, digest: str = "") -> None:
    """Compile one C++ file of schemes into a library that either host can load.

    The digest is the source's, if the caller has it already.
    """
    with about(source), scratch_folder() as scratch:
        _require_file(source)
        made, label = scratch / "schemes.so", scratch / "label.cc"
        digest = digest or _source_sha256(source)
        label.write_text(f'[[gnu::used]] static char label[] = "{_LABEL}{digest}";')
        _compile(source, label, "-shared", _ENTRY, built("sdk") / "libcryptoguard.a", "-o", made)
        write_atomically(library, made.read_bytes())


@cache
def _label_of(library: Path, _modified: int, _size: int) -> str:
    """One that was linked in some other way has only its own hash to go by."""
    found = re.search(f"{_LABEL}([0-9a-f]{{64}})".encode(), library.read_bytes())
    return found[1].decode() if found else sha256(library)


def _source_of(library: Path) -> str:
    status = library.stat()
    return _label_of(library, status.st_mtime_ns, status.st_size)


def _library_for(path: Path) -> Path:
    _require_file(path)
    if path.suffix == ".so":
        return path.absolute()
    if "_m5" in sys.modules:
        raise InputError("gem5 takes the library that `cryptoguard build-scheme` makes of it")
    digest = _source_sha256(path)
    # The preprocessed text too, since it also depends on $CXX and on the system's headers.
    facts = (core.FINGERPRINT + digest).encode() + _compile(path, "-E", "-P")
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    library = home.absolute() / "cryptoguard" / f"{hashlib.sha256(facts).hexdigest()[:32]}.so"
    if not library.exists():
        build(path, library, digest)
    return library


def _load(module: Any, library: Path) -> list[str]:
    try:
        return list(module.load_schemes(os.fsencode(library), core.FINGERPRINT))
    except ValueError as error:
        raise InputError(str(error)) from None


@cache
def own_schemes() -> dict[str, Path]:
    """The library of each of the user's schemes, built if need be, and loaded into the core."""
    names = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    files = {Path(name).expanduser(): f"{VARIABLE}: {name}" for name in names} | FURTHER
    found: dict[str, Path] = {}
    for path, called in files.items():
        with about(called):
            library = _library_for(path)
            # A source and a library that was built from it are the same schemes.
            if _source_of(library) not in map(_source_of, found.values()):
                found |= dict.fromkeys(_load(core, library), library)
    return found


def scheme_sha256(scheme: str) -> str:
    """The hash of the source of a user's scheme. It is empty for a bundled one."""
    library = own_schemes().get(scheme)
    return _source_of(library) if library else ""


def libraries() -> tuple[Path, ...]:
    return tuple(dict.fromkeys(own_schemes().values()))


def environment() -> dict[str, str]:
    """For another process, which is given the user's schemes already built."""
    return {**os.environ, VARIABLE: os.pathsep.join(map(str, libraries()))}


def load_into(module: Any) -> None:
    """For a native module that has a copy of the core to itself."""
    for library in libraries():
        _load(module, library)
