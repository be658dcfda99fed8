"""A bare-metal ELF: what a programmer would flash of it, and the chip that it fits."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from cryptoguard.programs.elf import DAMAGE
from cryptoguard.programs.functions import Function, functions_in, with_roles
from cryptoguard.programs.markers import instructions_in
from cryptoguard.programs.staging import Stage
from cryptoguard.programs.symbols import symbols_in, with_symbols
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.chip import Part, described, span_of
from cryptoguard.support.errors import InputError, about, warn

#: Tried in turn for firmware that is given no platform.
_PRESETS = ("mcu", "virt")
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
#: The extensions that the core has, and then those that add no instruction to machine mode's.
_EXTENSIONS = re.compile(
    r"[iemafdcb]|zicsr|zifencei|zicntr|zihpm|zicond|zicbo[mp]|zihint\w+|zmmul|zaamo|zalrsc"
    r"|zc[abfd]|zcmp|zb[abcs]|zbk[bc]"
    r"|zic64b|zicc\w+|za\d+rs|zkt|s[smv]\w+"
)
#: A flash's window is moved by whole pages of the ESP32's MMU.
_FLASH_PAGE = 0x10000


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


def _used(firmware: Firmware, window: Part) -> list[tuple[int, int, str]]:
    """What lies in it, by offsets. ESP-IDF fills what its other window uses with dummies."""
    first, last = span_of(window)
    return [
        (max(start, first) - first, min(start + each.size, last) - first, each.name)
        for each in firmware.pieces
        for start in {each.address, each.load_address}
        if start < last and first < start + each.size and "dummy" not in each.name
    ]


def windows_of(firmware: Firmware, platform: Mapping[str, Any]) -> list[Part]:
    """Each memory and each alias, in order, with the `physical` address of its first byte."""
    windows = [each | {"physical": each["start"]} for each in platform["memories"]]
    for memory in [each for each in windows if each["name"] in platform["chip"]["aliases"]]:
        alias = memory | {"start": platform["chip"]["aliases"][memory["name"]]}
        own = _used(firmware, memory)
        shared = [
            (one, other)
            for start, end, one in own
            for first, last, other in _used(firmware, alias)
            if start < last and first < end and one != other
        ]
        if shared and not memory["read_only"]:
            raise InputError(
                f"its {' and its '.join(shared[0])} are the same bytes of {memory['name']}, seen "
                f"through two windows; if they are two memories, set memories.{memory['name']}"
                ".alias=none and declare the second"
            )
        if shared:
            # As a boot loader maps it: the second window shows what follows the first one's part.
            shift = -(-max(end for _, end, _ in own) // _FLASH_PAGE) * _FLASH_PAGE
            shift = min(shift, memory["size"])
            alias |= {"physical": memory["start"] + shift, "size": memory["size"] - shift}
        windows += [alias] * (alias["size"] > 0)
    return sorted(windows, key=span_of)


def _misfit(firmware: Firmware, platform: Mapping[str, Any]) -> str:
    """Why the chip cannot hold it, or nothing."""
    memories = windows_of(firmware, platform)
    for piece in firmware.pieces:
        for how, start in (("lies", piece.address), ("is flashed", piece.load_address)):
            at, end = start, start + piece.size
            # Memories are in order, and one may go on where another ends.
            for memory in memories:
                at = span_of(memory)[1] if at in range(*span_of(memory)) else at
            if at < end:
                listed = ", ".join(map(described, memories))
                return (
                    f"its {piece.name} {how} at {start:#x}:{end:#x}, and {at:#x} is in none of the "
                    f"chip's memories: {listed}"
                )
    return ""


def platform_for(workloads: Sequence[Workload], given: Collection[str]) -> dict[str, Any]:
    """The preset that holds them, if they are firmware and the user has described no chip."""
    places = (key for key in given if key.startswith("memories.") and key.endswith(".start"))
    chosen = "platform" in given or any(places)
    if chosen or not all(each.is_firmware for each in workloads):
        return {}
    images = list(filter(None, map(firmware_of, workloads)))
    for name in _PRESETS:
        platform = resolve({"platform": name}).platform
        if not any(_misfit(each, platform) for each in images):
            warn(f"no platform is given, so the firmware runs on platform={name}, which holds it")
            return {"platform": name}
    return {}


def check(point: Point, workload: Workload) -> None:
    """Raise InputError unless firmware has a chip that holds it, and a chip has firmware."""
    if "chip" not in point.platform:
        if bare := [part.name for part in workload.parts if part.is_firmware]:
            raise InputError(
                f"{bare[0]} is firmware, so it needs a chip's memories: give platform=mcu, "
                "platform=virt or a platform file, as in docs/firmware.md"
            )
        return
    firmware = firmware_of(workload)
    if not firmware:
        raise InputError(f"{workload.name}: a chip with its own memories runs one RISC-V program")
    with about(workload.name):
        if misfit := _misfit(firmware, point.platform):
            advice = "; if it is a program for Linux, use another platform, or firmware such as "
            raise InputError(misfit + f"{advice}rv32/aes" * (not workload.is_firmware))
        if lacking := [each for each in firmware.extensions if not _EXTENSIONS.fullmatch(each)]:
            raise InputError(
                f"it is built for {', '.join(lacking)}, which the core lacks; leave that out of "
                "its -march"
            )
        _functions(firmware, point.platform)


def _functions(firmware: Firmware, platform: Mapping[str, Any]) -> list[dict[str, Any]]:
    chip = platform["chip"]
    return with_roles(firmware.functions, firmware.entry, chip["idle"], chip["ends_in"])


def _heap(firmware: Firmware, windows: Sequence[Part]) -> dict[str, int]:
    """What is free above the firmware's data, for a C library that asks its debugger."""
    writable = [each for each in windows if not each["read_only"]] or windows
    memory = max(writable, key=lambda each: sum(not p.is_code for p in _pieces_in(firmware, each)))
    used = max((end for _, end, _ in _used(firmware, memory)), default=0)
    used += -used % 16
    return {"start": memory["start"] + used, "size": memory["size"] - used}


def _pieces_in(firmware: Firmware, window: Part) -> list[Piece]:
    return [each for each in firmware.pieces if each.address in range(*span_of(window))]


def description(stage: Stage, platform: Mapping[str, Any]) -> dict[str, Any]:
    """The plain values from which either host makes its Firmware."""
    firmware = firmware_of(stage.workload)
    assert firmware
    paths = ("directory", "stdin", "stdout", "stderr", "notices", "ending")
    windows, named = windows_of(firmware, platform), firmware.extensions
    return {
        **platform["chip"],
        "memories": windows,
        **{name: str(getattr(stage, name)) for name in paths},
        "bits": firmware.bits,
        # It has the encodings of the compressed loads and stores of doubles.
        "zcmp": "zcmp" in named or (bool(named) and "d" not in named),
        "entry": firmware.entry,
        "image": [(each.load_address, each.data) for each in firmware.pieces if each.data],
        "tohost": firmware.tohost,
        "fromhost": firmware.fromhost,
        "functions": _functions(firmware, platform),
        "heap": _heap(firmware, windows),
        "command_line": " ".join(stage.workload.arguments()),
    }
