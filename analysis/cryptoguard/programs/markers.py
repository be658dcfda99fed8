"""Find gem5's markers in a program, without running it."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

#: m5_reset_stats, m5_dump_reset_stats and m5_work_begin.
_OPENING = (0x40, 0x42, 0x5A)
_RISCV, _EXECUTABLE = 243, 4
#: The fields that lead to the code, in an ELF file of 32 bits and in one of 64.
_LAYOUTS = (("<32xI10xHH", "<8xI4xII"), ("<40xQ10xHH", "<8xQ8xQQ"))
#: A function's instruction, by the ELF header's machine: RISC-V, x86-64 and AArch64.
_ENCODINGS: dict[int, Callable[[int], int]] = {
    _RISCV: lambda function: function << 25 | 0x7B,
    62: lambda function: function << 16 | 0x040F,
    183: lambda function: function << 16 | 0xFF000110,
}


def code_in(data: bytes) -> Iterator[bytes]:
    """The executable sections, or all if none is listed. gem5's Python has no ELF library."""
    header, section = _LAYOUTS[data[4:5] == b"\2"]
    table, size, count = struct.unpack_from(header, data.ljust(64))
    if not count or size < 40 or table + size * count > len(data):
        yield data
        return
    for index in range(count):
        flags, offset, length = struct.unpack_from(section, data, table + size * index)
        if flags & _EXECUTABLE:
            yield data[offset : offset + length]


def instructions_in(code: bytes) -> Iterator[int]:
    """Of RISC-V, where the same bytes may also end one instruction and begin the next."""
    at = 0
    while at < len(code):
        length = 4 if code[at] & 3 == 3 else 2
        yield int.from_bytes(code[at : at + length], "little")
        at += length


def has_markers(program: Path) -> bool:
    """Whether its code holds one that opens a region. Data and debugging tables do not count."""
    data = program.read_bytes()
    machine = int.from_bytes(data[18:20], "little")
    if machine not in _ENCODINGS:
        return False
    words = {_ENCODINGS[machine](function) for function in _OPENING}
    return any(
        machine != _RISCV or code is data or not words.isdisjoint(instructions_in(code))
        for code in code_in(data)
        if any(word.to_bytes(4, "little") in code for word in words)
    )


def is_limited(platform: Mapping[str, Any]) -> bool:
    """Whether `measure` is set, to instructions or to a time."""
    return bool(platform["measure"] or platform.get("chip", {}).get("measure_cycles"))


def awaits_marker(program: Path, platform: Mapping[str, Any]) -> bool:
    """Whether `measure` must wait for a marker, or it would stop the run before its region."""
    return is_limited(platform) and platform["region"] == "marked" and has_markers(program)


def marker_facts(program: Path, platform: Mapping[str, Any]) -> dict[str, bool]:
    """What our gem5 script must know of a guest."""
    return {"has_markers": has_markers(program), "awaits_marker": awaits_marker(program, platform)}
