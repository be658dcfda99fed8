"""Fit firmware to a chip, and describe both to a host."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cryptoguard.programs.flash_image import Firmware, Piece, firmware_of
from cryptoguard.programs.functions import check_name, with_roles
from cryptoguard.programs.staging import Stage
from cryptoguard.programs.workload import Workload
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.chip import Part, described, span_of
from cryptoguard.support.errors import InputError, about, warn

#: Tried in turn for firmware that is given no platform.
_PRESETS = ("mcu", "virt")
#: The extensions that the core has, and then those that add no instruction to machine mode's.
_EXTENSIONS = re.compile(
    r"[iemafdcb]|zicsr|zifencei|zicntr|zihpm|zicond|zicbo[mp]|zihint\w+|zmmul|zaamo|zalrsc"
    r"|zc[abfd]|zcmp|zb[abcs]|zbk[bc]"
    r"|zic64b|zicc\w+|za\d+rs|zkt|s[smv]\w+"
)
#: A flash's window is moved by whole pages of the ESP32's MMU.
_FLASH_PAGE = 0x10000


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
        for key in ("idle", "ends_in"):
            for name in point.platform["chip"][key]:
                with about(key):
                    check_name(name, firmware.functions)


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
    chip = platform["chip"]
    return {
        **chip,
        "memories": windows,
        **{name: str(getattr(stage, name)) for name in paths},
        "bits": firmware.bits,
        # It has the encodings of the compressed loads and stores of doubles.
        "zcmp": "zcmp" in named or (bool(named) and "d" not in named),
        "entry": firmware.entry,
        "image": [(each.load_address, each.data) for each in firmware.pieces if each.data],
        "tohost": firmware.tohost,
        "fromhost": firmware.fromhost,
        "functions": with_roles(firmware.functions, firmware.entry, chip["idle"], chip["ends_in"]),
        "heap": _heap(firmware, windows),
        "command_line": " ".join(stage.workload.arguments()),
    }
