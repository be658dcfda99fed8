"""Read files as people save them, and write files so that none is left half done."""

from __future__ import annotations

import codecs
import gzip
import hashlib
import io
import json
import os
import tomllib
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cryptoguard.support.errors import InputError
from cryptoguard.support.scratch import own_prefix, remove_orphans

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 30
MAX_TOML_BYTES = 4 << 20
MAX_NESTING = 16


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("cryptoguard-1252", _windows_1252)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Plain or gzipped, in a Unicode encoding, with any line ending.

    A byte that is not Unicode is Windows-1252's. That holds for the byte and never for the file,
    so a stray one cannot change the text around it.
    """
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(limit + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a damaged or truncated gzip file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} has more than {limit >> 20:,} MiB of text, which is the limit")
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "cryptoguard-1252")
    return text.read().rstrip("\x1a")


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
