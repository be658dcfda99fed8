"""A bare-metal ELF: what a programmer would flash of it, and the chip that it fits."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from cryptoguard.programs.elf import DAMAGE
from cryptoguard.programs.markers import instructions_in
from cryptoguard.programs.staging import Stage
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.chip import Part, described, span_of
from cryptoguard.support.errors import InputError, warn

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
    tohost: int | None

    def is_evidently_bare(self) -> bool:
        """Of a program that does not load its own headers, as one for Linux does."""
        moved = any(each.data and each.address != each.load_address for each in self.pieces)
        code = (word for each in self.pieces if each.is_code for word in instructions_in(each.data))
        privileged = (word & mask == bits for word in code for mask, bits in _MACHINE_MODE)
        return self.bits == 32 or moved or any(privileged)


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


@lru_cache(maxsize=64)
def _read(path: Path, _sha256: str) -> Firmware | None:
    with path.open("rb") as file:
        elf = ELFFile(file)
        if elf["e_machine"] != "EM_RISCV" or not elf.little_endian:
            return None
        loads = list(elf.iter_segments("PT_LOAD"))
        table: Any = elf.get_section_by_name(".symtab")
        # Symbols are slow to read, and few programs have this one.
        has_tohost = table and b"tohost\0" in table.stringtable.data()
        found = table.get_symbol_by_name("tohost") if has_tohost else None
        tohost = found[0]["st_value"] if found else None
        return Firmware(elf.elfclass, elf["e_entry"], tuple(_pieces(elf, loads)), tohost)


def firmware_of(workload: Workload) -> Firmware | None:
    """Any one RISC-V program, read as firmware."""
    if workload.mix or workload.trace:
        return None
    try:
        return _read(workload.program, workload.hashes[PROGRAM_NAME])
    except DAMAGE:
        raise InputError(f"{workload.program}: its sections are damaged") from None


def _misfit(firmware: Firmware, memories: Sequence[Part]) -> str:
    """Why the chip cannot hold it, or nothing."""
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
    chosen = any(key == "platform" or key.startswith("memories.") for key in given)
    if chosen or not all(each.is_firmware for each in workloads):
        return {}
    images = list(filter(None, map(firmware_of, workloads)))
    for name in _PRESETS:
        memories = resolve({"platform": name}).platform["memories"]
        if not any(_misfit(each, memories) for each in images):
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
    if misfit := _misfit(firmware, point.platform["memories"]):
        advice = (
            "; if it is a program for Linux, use another platform, or firmware such as rv32/aes"
        )
        raise InputError(f"{workload.name}: {misfit}{advice * (not workload.is_firmware)}")


def description(stage: Stage, platform: Mapping[str, Any]) -> dict[str, Any]:
    """The plain values from which either host makes its Firmware."""
    firmware = firmware_of(stage.workload)
    assert firmware
    paths = ("directory", "stdin", "stdout", "stderr", "notices", "ending")
    return {
        **platform["chip"],
        "memories": platform["memories"],
        **{name: str(getattr(stage, name)) for name in paths},
        "bits": firmware.bits,
        "entry": firmware.entry,
        "image": [(each.load_address, each.data) for each in firmware.pieces if each.data],
        "tohost": firmware.tohost,
        "command_line": " ".join(stage.workload.arguments()),
    }
