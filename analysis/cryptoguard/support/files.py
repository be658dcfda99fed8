"""Read files as people save them, and write files so that none is left half done."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import os
import sys
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from cryptoguard.support.errors import InputError
from cryptoguard.support.scratch import own_prefix, remove_orphans

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 30
MAX_TOML_BYTES = 4 << 20
MAX_NESTING = 16
#: Python keeps a byte that is not UTF-8 as a surrogate. This gives what Windows means by it.
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(128, 256)}


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, plain or out of gzip, bzip2, xz or Zstandard."""
    # With no name to go by, xopen looks at the content.
    with open(os.open(path, os.O_RDONLY), "rb") as file:  # noqa: PTH123
        if "_m5" in sys.modules:
            # gem5's own Python lacks xopen, and its standard library has no such call.
            is_gzip = file.peek(2).startswith(b"\x1f\x8b")
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if is_gzip else file
            return
        from xopen import xopen

        # pzstd starts with a frame that is to be skipped, which xopen does not know.
        named = "zst" if file.peek(4).startswith(b"\x50\x2a\x4d\x18") else None
        with xopen(file, "rb", threads=0, format=named) as stream:
            yield stream


def as_text(stream: IO[bytes], start: bytes, if_not_utf8: str = "replace") -> IO[str]:
    """UTF-8, 16 or 32, as the first four bytes say, with any line ending."""
    encoding = json.detect_encoding(start)
    return io.TextIOWrapper(stream, encoding, if_not_utf8 if "utf-8" in encoding else "replace")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Plain or compressed, in a Unicode encoding, with any line ending.

    A byte that is not UTF-8 is Windows-1252's. That holds for the byte and never for the file, so
    a stray one cannot change the text around it, as it would if the encoding were guessed.
    """
    try:
        with unpacked(path) as stream:
            data = stream.read(limit + 1)
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        raise InputError(f"{path} is a damaged or truncated gzip, bzip2, xz or zst file") from None
    if len(data) > limit:
        raise InputError(f"{path} has more than {limit >> 20:,} MiB of text, which is the limit")
    text = as_text(io.BytesIO(data), data, "surrogateescape").read()
    # A tool may have added Ctrl-Z or a line end, which is half a character of UTF-16. Any other
    # half stays, so that a number which was cut short is not read as a smaller one.
    added = "\x1a\ufffd" if data[-1:] in b" \r\n\x1a" else "\x1a"
    return text.rstrip(added).translate(_STRAY_BYTES)


def _is_shallow(value: object, levels: int = MAX_NESTING) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(each, levels - 1) for each in inner)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    with suppress(RecursionError):
        try:
            table = tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        if _is_shallow(table):
            return table
    raise InputError(f"{path} is nested more than {MAX_NESTING} deep, which is the limit")


def is_toml(name: str) -> bool:
    return name.lower().endswith(".toml")


def check_format(table: Mapping[str, Any], newest: int) -> None:
    given = table.get("format", newest)
    if given not in range(1, newest + 1):
        raise InputError(f"its format is {given!r}, and this version reads up to {newest}")


def path_from(base: Path, text: str) -> Path:
    """A path as a file names it, perhaps with Windows' separators."""
    if "\0" in text:
        raise InputError(f"{text!r} is not a path")
    path = base / os.path.expanduser(text)  # noqa: PTH111 - Path's raises for an unknown user.
    return path if "\\" not in text or path.exists() else base / text.replace("\\", "/")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path, ending: str = ".partial") -> Iterator[Path]:
    """A file to write, which takes the path's place unless the block raises or leaves none."""
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device has nothing to lose.
        return
    path = path.resolve()
    remove_orphans(path.parent)
    unique = uuid.uuid4().hex + ending
    partial = path.with_name(f".{own_prefix()}{unique}")
    try:
        yield partial
        if partial.exists():
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(data.encode("utf-8", "replace") if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
