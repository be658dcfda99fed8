"""Tell a trace's format from its start, and only on evidence that sets it apart."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cryptoguard.programs.traces import CHAMPSIM, OWN, OWN_VERSION, TICKS, TraceKind, start_of
from cryptoguard.settings.keys import OUTER_CACHES, parse_value
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import match

#: The first record must lie within so many bytes.
_FARTHEST = 1 << 20
_MOST_LINES, _MOST_TITLES = 1000, 8
_CHAMPSIM_BYTES, _CLOUDSUITE_BYTES = 64, 96
_LINE = 64
#: As Likeness in src/builtin/trace/formats.hh. Below it, the lines have another form.
_UNLIKELY = 0
_OWN_HEADER = re.compile(r"#\W*cryptoguard trace\W+format (\d{1,9})\W+line (\d{1,9})\b", re.I)
_CACHES = [f"{c}.{name}" for c in ("icache", "dcache", *OUTER_CACHES) for name in ("size", "assoc")]


def _is_of_records(start: bytes, size: int) -> bool:
    """Each starts with a pc and two flags, and has mostly empty places for addresses."""
    records = [start[at : at + size] for at in range(0, min(len(start), 1 << 14) - size + 1, size)]
    good = [r for r in records if any(r[:8]) and max(r[8:10]) < 2 and r.count(0) >= 16]
    return len(good) > 0.9 * len(records) > 0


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
            return TraceKind(OWN, int(header[2]) or 1, caches=_recorded_caches(following))
        if (titles := titles + (not line.startswith("#"))) > _MOST_TITLES:
            break
    return None


def _either(guesses: Iterable[Any]) -> str:
    return " or ".join(each.format for each in guesses if each.format != "ramulator1")


def _best(guesses: Iterable[Any], start: bytes) -> Any:
    formed = [each for each in guesses if each.likeness >= _UNLIKELY]
    if not formed and _is_of_records(start, _CLOUDSUITE_BYTES):
        raise InputError("it has ChampSim's 96-byte records for CloudSuite; only 64 are read")
    no_trace = "it is not an ELF file, nor a trace"
    if not formed:
        cause = "docs/traces.md lists the formats" if start else "it is empty"
        raise InputError(f"{no_trace}: {cause}")
    # A few lines may be damaged, but a format that fails on many has lost to one that does not.
    most = max(each.records for each in formed)
    formed = [each for each in formed if each.records >= 0.9 * most]
    likeness = max(each.likeness for each in formed)
    best = [each for each in formed if each.likeness == likeness]
    if likeness == _UNLIKELY:
        raise InputError(
            f"{no_trace}: its lines have the form of {_either(best)}, but not the values. "
            "If it is one, give --trace-format"
        )
    if len(best) > 1:
        raise InputError(f"it could be a trace of {_either(best)}; say which with --trace-format")
    return best[0]


def _of_text(path: Path, guess: Any, options: Mapping[str, Any]) -> TraceKind:
    of_misses = guess.holds_misses and not options.get("trace_caches")
    addresses = guess.addresses
    inside_lines = 2 * sum(address % _LINE != 0 for address in addresses) > len(addresses)
    if of_misses and inside_lines and "trace_unit" not in options:
        warn(
            f"most addresses in {path.name} are not those of {_LINE}-byte lines. If they count "
            f"lines, give --trace-unit {_LINE}; if they have passed no cache, give --trace-caches; "
            "and if they are right, give --trace-unit 1"
        )
    if guess.in_picoseconds and "trace_clock" not in options:
        options = {**options, "trace_clock": TICKS}
    return TraceKind(
        guess.format,
        _LINE * of_misses,
        options.get("trace_unit", 1),
        guess.has_times,
        options.get("trace_clock", "") * guess.has_times,
    )


def recognise(path: Path, options: Mapping[str, Any] | None = None) -> TraceKind:
    """The options are those of traces.OPTIONS. Raises InputError."""
    options = options or {}
    start = start_of(path, _FARTHEST)
    text = start.decode(json.detect_encoding(start), "replace")
    lines = [line for line in map(str.strip, re.split(r"[\r\n]+", text)) if line]
    lines = lines[: -1 if len(start) >= _FARTHEST and text[-1] not in "\r\n" else None]
    sample = "\n".join([line for line in lines if line[0] != "#"][:_MOST_LINES])
    found = import_module("cryptoguard._builtin").guess_formats(sample, os.fsencode(path.name))
    guesses = {each.format: each for each in found}
    named = options.get("trace_format")
    named = named and match("trace format", named, [*guesses, CHAMPSIM, OWN])

    kind = _own(lines) if named in (None, OWN) else None
    if named == OWN and not kind:
        raise InputError("it lacks the header of a trace of CryptoGuard's")
    if named == CHAMPSIM or (not named and _is_of_records(start, _CHAMPSIM_BYTES)):
        kind = TraceKind(CHAMPSIM)
    if not kind:
        kind = _of_text(path, guesses[named] if named else _best(found, start), options)
    elif options.get("trace_unit", 1) != 1:
        raise InputError(f"the addresses of a {kind.format} trace are in bytes; give no unit")
    elif kind.line and options.get("trace_caches"):
        raise InputError("it has passed the caches that it was recorded behind, and no others")
    if "trace_clock" in options and not kind.has_times:
        warn(f"{path.name} holds no times, so --trace-clock does not act on it")
    return kind
