"""A bare-metal ELF: what a programmer would flash of it, and what it says of itself."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from cryptoguard.programs.elf import DAMAGE
from cryptoguard.programs.functions import Function, functions_in
from cryptoguard.programs.markers import instructions_in
from cryptoguard.programs.symbols import symbols_in, with_symbols
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.support.errors import InputError

#: The mask and the bits of wfi, mret, a write to a machine's CSR, and a semihosting call.
_MACHINE_MODE = (
    (0xFFFFFFFF, 0x10500073),
    (0xFFFFFFFF, 0x30200073),
    (0xF000307F, 0x30001073),
    (0xF000307F, 0x30002073),
    (0xFFFFFFFF, 0x01F01013),
)
#: A process cannot end but by ecall, m5_exit or m5_fail.
_PROCESS_ENDS = (0x73, 0x21 << 25 | 0x7B, 0x22 << 25 | 0x7B)


@dataclass(frozen=True)
class Piece:
    """A section; or a segment, if the file lists no sections."""

    name: str
    #: Where the program finds it, and where it is flashed.
    address: int
    size: int
    load_address: int
    data: bytes
    is_code: bool


@dataclass(frozen=True)
class Firmware:
    bits: int
    entry: int
    pieces: tuple[Piece, ...]
    #: Those that its attributes name.
    extensions: tuple[str, ...]
    tohost: int | None
    fromhost: int | None
    functions: tuple[Function, ...]

    def is_evidently_bare(self) -> bool:
        """Of a program that does not load its own headers, as one for Linux does."""
        moved = any(each.data and each.address != each.load_address for each in self.pieces)
        if self.bits == 32 or moved or self.tohost:
            return True
        code = {word for each in self.pieces if each.is_code for word in instructions_in(each.data)}
        privileged = (word & mask == bits for word in code for mask, bits in _MACHINE_MODE)
        return any(privileged) or code.isdisjoint(_PROCESS_ENDS)


def _pieces(elf: Any, loads: Sequence[Any]) -> Iterator[Piece]:
    if not elf.num_sections():
        for number, each in enumerate(loads):
            place = each["p_vaddr"], each["p_memsz"], each["p_paddr"]
            yield Piece(f"segment {number}", *place, each.data(), bool(each["p_flags"] & 1))
    for section in elf.iter_sections():
        flags, address, size = section["sh_flags"], section["sh_addr"], section["sh_size"]
        if not flags & SH_FLAGS.SHF_ALLOC or not size:
            continue
        flashed, data = address, b""
        for each in loads if section["sh_type"] != "SHT_NOBITS" else ():
            if 0 <= (offset := section["sh_offset"] - each["p_offset"]) <= each["p_filesz"] - size:
                flashed, data = each["p_paddr"] + offset, section.data()
        name = f"section {section.name!r}"
        yield Piece(name, address, size, flashed, data, bool(flags & SH_FLAGS.SHF_EXECINSTR))


def _extensions(elf: Any) -> Iterator[str]:
    for section in elf.iter_sections("SHT_RISCV_ATTRIBUTES"):
        if found := re.search(rb"\x05rv(?:32|64)(\w+)\0", section.data()):
            for word in found[1].decode().split("_"):
                name = re.sub(r"\d+p\d+$", "", word)
                yield from [name] if name[:1] in "zsx" else re.sub(r"\d+p\d+", "", name)


@lru_cache(maxsize=64)
def _read(path: Path, _sha256: str) -> Firmware | None:
    with path.open("rb") as file, with_symbols(path).open("rb") as twin:
        elf, named = ELFFile(file), ELFFile(twin)
        if elf["e_machine"] != "EM_RISCV" or not elf.little_endian:
            return None
        symbols = symbols_in(named)
        places = {each.name: each.start for each in symbols if each.section}
        return Firmware(
            elf.elfclass,
            elf["e_entry"],
            tuple(_pieces(elf, list(elf.iter_segments("PT_LOAD")))),
            tuple(_extensions(elf)),
            places.get("tohost"),
            places.get("fromhost"),
            tuple(functions_in(named, symbols)),
        )


def firmware_of(workload: Workload) -> Firmware | None:
    """Any one RISC-V program, read as firmware."""
    if workload.mix or workload.trace:
        return None
    try:
        return _read(workload.program, workload.hashes[PROGRAM_NAME])
    except DAMAGE:
        raise InputError(f"{workload.program}: its sections are damaged") from None
