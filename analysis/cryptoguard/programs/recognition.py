"""Tell a trace's format from its start, and only on evidence that sets it apart."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from cryptoguard.programs.traces import OWN, OWN_VERSION, RECORD_BYTES, TraceKind, start_of
from cryptoguard.settings.definitions import OUTER_CACHES
from cryptoguard.settings.keys import parse_value
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import as_text
from cryptoguard.support.names import match

#: The first record must lie within so many bytes.
_FARTHEST = 1 << 20
_MOST_LINES, _MOST_TITLES = 1000, 8
_LINE = 64
#: As Likeness in src/builtin/trace/formats.hh. Below them, the lines have another form.
_SENSELESS, _UNLIKELY, _POSSIBLE, _TELLING = range(4)
#: No memory that we simulate reaches so far, so an address beyond it is a process's.
_MOST_PHYSICAL = 1 << 40
#: Where each kind of archive says that it is one, and how.
_ARCHIVES = {"tar": (257, (b"ustar\0", b"ustar  \0")), "zip": (0, (b"PK\3\4",))}
_OWN_HEADER = re.compile(r"#\W*cryptoguard trace\W+format (\d{1,9})\W+line (\d{1,9})\b", re.I)
#: A number as a spreadsheet may save it.
_THOUSANDS = re.compile(r'"\d{1,3}(,\d{3})+"')
_CACHES = [f"{c}.{name}" for c in ("icache", "dcache", *OUTER_CACHES) for name in ("size", "assoc")]


def _is_of_records(start: bytes, size: int) -> bool:
    """Each starts with a pc and two flags, and has mostly empty places for addresses."""
    records = [start[at : at + size] for at in range(0, min(len(start), 1 << 14) - size + 1, size)]
    good = [r for r in records if any(r[:8]) and max(r[8:10]) < 2 and r.count(0) >= 16]
    return len(good) > 0.9 * len(records) > 0


def _of_records(start: bytes) -> TraceKind | None:
    found = [name for name, size in RECORD_BYTES.items() if _is_of_records(start, size)]
    # Only a very short file passes for both, and then its length tells.
    return TraceKind(min(found, key=lambda n: len(start) % RECORD_BYTES[n] > 0)) if found else None


def _recorded_caches(origin: str) -> dict[str, int]:
    """The line is a comment, so nothing is wrong if it says something else."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        said = json.loads(origin.lstrip("# ").lower())
        return {key: parse_value(key, said[key]) for key in _CACHES}
    return {}


def _own(lines: Sequence[str]) -> TraceKind | None:
    titles = 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if header := _OWN_HEADER.match(" ".join(line.split())):
            if not 1 <= int(header[1]) <= OWN_VERSION:
                raise InputError(
                    f"its format is {header[1]}, and this version reads up to {OWN_VERSION}"
                )
            caches = _recorded_caches(following)
            return TraceKind(OWN, int(header[2]) or 1, caches=caches, addresses="physical")
        if (titles := titles + (not line.startswith("#"))) > _MOST_TITLES:
            break
    return None


def _either(guesses: Iterable[Any]) -> str:
    return " or ".join(each.format for each in guesses if each.format != "ramulator1")


def _best(guesses: Iterable[Any], start: bytes) -> Any:
    formed = [each for each in guesses if each.likeness >= _SENSELESS]
    no_trace = "it is not an ELF file, nor a trace"
    if not formed:
        cause = "docs/traces.md lists the formats" if start else "it is empty"
        raise InputError(f"{no_trace}: {cause}")
    # A few lines may be damaged, but a format that fails on many has lost to one that does not.
    most = max(each.records for each in formed)
    formed = [each for each in formed if each.records >= 0.9 * most]
    likeness = max(each.likeness for each in formed)
    best = [each for each in formed if each.likeness == likeness]
    if likeness == _SENSELESS:
        raise InputError(
            f"{no_trace}: its numbers do not look like addresses. If they are, give "
            "--trace-format; docs/traces.md lists the formats"
        )
    if likeness == _UNLIKELY:
        raise InputError(
            f"{no_trace}: its lines have the form of {_either(best)}, but not the values. "
            "If it is one, give --trace-format"
        )
    if len(best) > 1:
        raise InputError(f"it could be a trace of {_either(best)}; say which with --trace-format")
    return best[0]


def _named(path: Path, name: str, guesses: Mapping[str, Any]) -> Any:
    likely = [each for each in guesses.values() if each.likeness == _TELLING]
    if likely and guesses[name].likeness == _SENSELESS:
        warn(f"the values in {path.name} are those of {_either(likely)}, and not of {name}")
    return guesses[name]


def _check_lines(path: Path, addresses: Sequence[int]) -> None:
    """Of a trace of misses, whose addresses are usually the first bytes of lines."""
    if 2 * sum(address % _LINE != 0 for address in addresses) <= len(addresses):
        return
    choices = (
        f"If they count lines, give --trace-unit {_LINE}; if they have passed no cache, give "
        "--trace-caches; and if they are misses, give --trace-unit 1"
    )
    # A cache does not miss again and again on the other bytes of a line that it has just fetched.
    distinct = set(addresses)
    if len({address // _LINE for address in distinct}) < 0.95 * len(distinct):
        raise InputError(
            f"its addresses come back to other bytes of the same {_LINE}-byte lines, as misses "
            f"do not. {choices}"
        )
    warn(f"most addresses in {path.name} are not those of {_LINE}-byte lines. {choices}")


def _of_text(path: Path, guess: Any, options: Mapping[str, Any]) -> TraceKind:
    of_misses = guess.holds_misses and not options.get("trace_caches", guess.is_above_caches)
    if of_misses and not guess.has_sizes and not options.keys() & {"trace_unit", "trace_caches"}:
        _check_lines(path, guess.addresses)
    unit = options.get("trace_unit", 1)
    is_physical = guess.is_physical and unit * max(guess.addresses, default=0) < _MOST_PHYSICAL
    return TraceKind(
        guess.format,
        _LINE * of_misses,
        unit,
        guess.clock and options.get("trace_clock", guess.clock),
        addresses="physical" if is_physical else "virtual",
    )


def recognise(path: Path, options: Mapping[str, Any] | None = None) -> TraceKind:
    """The options are those of traces.OPTIONS. Raises InputError."""
    options = options or {}
    start = start_of(path, _FARTHEST)
    for archive, (place, marks) in _ARCHIVES.items():
        if start.startswith(marks, place):
            raise InputError(f"it is a {archive} archive; unpack it, and give the file inside")
    text = as_text(io.BytesIO(start), start).read()
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    lines = lines[: -1 if len(start) >= _FARTHEST and text[-1] != "\n" else None]
    sample = "\n".join([line for line in lines if line[0] != "#"][:_MOST_LINES])
    if grouped := _THOUSANDS.search(sample):
        raise InputError(f"commas part its fields, so save {grouped[0]} and its like with none")
    found = import_module("cryptoguard._builtin").guess_formats(
        sample, os.fsencode(path.name.lower())
    )
    guesses = {each.format: each for each in found}
    named = options.get("trace_format")
    named = named and match("trace format", named, [*guesses, *RECORD_BYTES, OWN])

    kind = _own(lines) if named in (None, OWN) else None
    if named == OWN and not kind:
        raise InputError("it lacks the header of a trace of CryptoGuard's")
    if not kind and named in (None, *RECORD_BYTES):
        # Both are ChampSim's, so the content decides between them.
        kind = _of_records(start)
    if not kind and named in RECORD_BYTES:
        raise InputError("its records are not ChampSim's, of 64 bytes or of 96")
    if not kind:
        kind = _of_text(
            path, _named(path, named, guesses) if named else _best(found, start), options
        )
    elif options.get("trace_unit", 1) != 1:
        raise InputError(f"the addresses of a {kind.format} trace are in bytes; give no unit")
    elif kind.line and options.get("trace_caches"):
        raise InputError("it has passed the caches that it was recorded behind, and no others")
    if "trace_clock" in options and not kind.clock:
        warn(f"{path.name} holds no times, so --trace-clock does not act on it")
    return replace(kind, addresses=options.get("trace_addresses", kind.addresses))
