"""Read a static executable, and say plainly why a file is not one."""

from __future__ import annotations

import io
import struct
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from cryptoguard.programs.workload import ELF_MAGIC
from cryptoguard.support.errors import InputError, about

_ADDRESS_LIMIT = 2**62
RV64 = "RV64"
#: gem5's name for the ISA of each machine. RV64 is also "Riscv".
_ISAS = {"EM_RISCV": "Riscv", "EM_X86_64": "X86", "EM_386": "X86", "EM_AARCH64": "Arm"}
_ISAS |= {"EM_ARM": "Arm", "EM_PPC": "Power", "EM_PPC64": "Power", "EM_MIPS": "Mips"}
_ISAS |= {"EM_SPARC": "Sparc", "EM_SPARCV9": "Sparc"}
#: A damaged table can send pyelftools anywhere.
DAMAGE = (ELFError, AssertionError, OverflowError, TypeError, ValueError, struct.error)


@dataclass(frozen=True)
class Image:
    #: The address, the bytes, and the size in memory.
    segments: list[tuple[int, bytes, int]]
    entry: int
    header_table: int
    header_size: int
    header_count: int
    #: As the program's .comment section names it, if it has one.
    compiler: str


def _compiler(elf: Any) -> str:
    try:
        section = elf.get_section_by_name(".comment")
        if section is None or section.compressed or section["sh_type"] != "SHT_PROGBITS":
            return ""
        names = section.data().decode("ascii", "replace").split("\0")
    except DAMAGE:
        return ""
    return "; ".join(dict.fromkeys(name for name in names if name and name.isprintable()))[:200]


def _program_headers(elf: Any, data: bytes) -> list[Any]:
    layout = elf.structs.Elf_Phdr
    if elf["e_phnum"] and elf["e_phentsize"] != layout.sizeof():
        raise InputError("its program headers are damaged")
    starts = [elf["e_phoff"] + index * layout.sizeof() for index in range(elf["e_phnum"])]
    if starts and starts[-1] + layout.sizeof() > len(data):
        raise InputError("the file is truncated")
    return [layout.parse(data[start : start + layout.sizeof()]) for start in starts]


def _check_isa(elf: Any, isas: Collection[str]) -> None:
    isa = _ISAS.get(elf["e_machine"])
    if isa in isas or (RV64 in isas and isa == "Riscv" and elf.little_endian):
        return
    advice = "compile it for RISC-V, or use --backend gem5 with" if RV64 in isas else "use"
    raise InputError(
        f"it is for another ISA ({elf.elfclass}-bit {elf.get_machine_arch()}); "
        f"{advice} a gem5 that is built with its ISA"
    )


def _image(data: bytes, isas: Collection[str]) -> Image:
    elf = ELFFile(io.BytesIO(data))
    _check_isa(elf, isas)
    headers = _program_headers(elf, data)
    if elf["e_type"] == "ET_DYN" or any(each.p_type == "PT_INTERP" for each in headers):
        raise InputError("it is dynamic or position-independent; link it with -static")
    loads = [each for each in headers if each.p_type == "PT_LOAD" and each.p_memsz]
    if elf["e_type"] != "ET_EXEC" or not loads:
        raise InputError("it is not a linked executable")
    if elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > len(data):
        raise InputError("the file is truncated")

    segments, table = [], 0
    for each in loads:
        end = each.p_offset + each.p_filesz
        if end > len(data):
            raise InputError("the file is truncated")
        if each.p_filesz > each.p_memsz or each.p_vaddr + each.p_memsz > _ADDRESS_LIMIT:
            raise InputError("its program headers are damaged")
        segments.append((each.p_vaddr, data[each.p_offset : end], each.p_memsz))
        if each.p_offset <= elf["e_phoff"] < end:
            table = each.p_vaddr + elf["e_phoff"] - each.p_offset
    entry = elf["e_entry"]
    # Firmware may start at the place that it is loaded to, and move itself.
    if (entry % 2 and RV64 in isas) or not any(
        0 <= entry - start < each.p_memsz
        for each in loads
        for start in (each.p_vaddr, each.p_paddr)
    ):
        raise InputError("its entry point is outside its code")
    return Image(segments, entry, table % 2**64, elf["e_phentsize"], len(headers), _compiler(elf))


def architecture_of(path: Path) -> tuple[str, int]:
    """The machine and the bits of a program that read_image has taken."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        return elf["e_machine"], elf.elfclass


def drop_load_addresses(copy: Path) -> None:
    """Linux puts each segment at its virtual address, and gem5 at its physical one."""
    with copy.open("r+b") as file:
        data = file.read()
        elf = ELFFile(io.BytesIO(data))
        for index, header in enumerate(_program_headers(elf, data)):
            if header.p_type == "PT_LOAD" and header.p_paddr != header.p_vaddr:
                header.p_paddr = header.p_vaddr
                file.seek(elf["e_phoff"] + index * elf["e_phentsize"])
                file.write(elf.structs.Elf_Phdr.build(header))


def is_rv64(path: Path) -> bool:
    return architecture_of(path) == ("EM_RISCV", 64)


def read_image(path: Path, isas: Collection[str] = (RV64,)) -> Image:
    with about(path):
        data = path.read_bytes()
        if not data.startswith(ELF_MAGIC):
            raise InputError("it is not an ELF file")
        try:
            return _image(data, isas)
        except InputError:
            raise
        except DAMAGE:
            raise InputError("the file is truncated or damaged") from None
