"""A chip's memories, devices and DMA streams, from their settings. See docs/firmware.md."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

from cryptoguard.settings.definitions import DRAMS, KEYS
from cryptoguard.settings.keys import part_of, show
from cryptoguard.settings.part_definitions import NO_ALIAS, PARTS
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about, unknown

#: A memory's, a device's or a stream's own settings, with its name.
Part = dict[str, Any]
Span = tuple[int, int]

_PAGE, _MOST_MEMORIES, _MOST_ON_CHIP_CYCLES = 4096, 16, 500
_TIMER_CLOCK = "10MHz"
#: docs/firmware.md has the source of the first two. The others are assumed.
_POWERS = {"power.active": "88mW", "power.sleep": "66mW"}
_MEMORY_POWER, _DMA_BUFFER = "50mW", 256
#: These settings mean something only on a chip.
_OF_A_CHIP = ("idle", "ends_in", "dcache.holds", *_POWERS)
#: Each stands in for these settings of a chip's memory.
_OF_THE_ONE_MEMORY = {
    "memory": ("latency", "bus_bits"),
    "memory.latency": ("latency",),
    "memory.bus_bytes": ("bus_bits",),
    "memory.size": ("size",),
}
#: Those of QEMU's virt machine. A chip has each unless it puts something else there.
_USUAL_DEVICES = (
    {"name": "finisher", "kind": "finisher", "start": 0x100000, "size": _PAGE},
    {"name": "clint", "kind": "clint", "start": 0x2000000, "size": 0x10000},
    {"name": "plic", "kind": "plic", "start": 0xC000000, "size": 0x600000},
    {"name": "uart", "kind": "uart", "start": 0x10000000, "size": _PAGE},
)


def parts(settings: Mapping[str, Any], family: str) -> list[Part]:
    """The "memories", the "devices" or the "dma" of some settings, or of a row of results."""
    found: dict[str, Part] = {}
    for key, value in settings.items():
        if (part := part_of(key)) and part[0] == family and value not in (None, ""):
            found.setdefault(part[1], {"name": part[1]})[part[2]] = value
    return list(found.values())


def span_of(part: Part) -> Span:
    return int(part["start"]), int(part["start"] + part["size"])


def described(part: Part) -> str:
    start, end = span_of(part)
    return f"{part['name']} ({start:#x}:{end:#x})"


def _overlap(one: Part, other: Part) -> bool:
    return span_of(one)[0] < span_of(other)[1] and span_of(other)[0] < span_of(one)[1]


def _whole_memory(given: Part, s: Mapping[str, Any]) -> Part:
    if given["start"] % _PAGE or given["size"] % _PAGE:
        raise InputError(f"the memory {described(given)} must start and end at a multiple of 4KiB")
    if given.get("alias", NO_ALIAS) != NO_ALIAS and given["alias"] % _PAGE:
        raise InputError(f"the alias of {given['name']} must be a multiple of 4KiB")
    on_chip, has_guard = given.get("on_chip", False), "scheme" in given or "engine" in given
    if on_chip and (given.get("protected") or has_guard):
        raise InputError(f"{given['name']} is on chip, where no guard can protect it")
    if has_guard and not given.get("protected", True):
        raise InputError(f"{given['name']} has protected=false, so it has no scheme and no engine")
    latency = given.get("latency", 1 if on_chip else s["memory.latency"])
    usual = {"on_chip": False, "protected": not on_chip, "read_only": False}
    usual |= {"latency": latency, "write_latency": latency}
    if on_chip:
        return usual | given | dict.fromkeys(("bus_bits", "bus_clock", "power"))
    bus = {"bus_bits": 8 * s["memory.bus_bytes"], "bus_clock": s["clock"]}
    return usual | bus | {"power": _MEMORY_POWER} | given


def _whole_device(given: Part, _: Mapping[str, Any]) -> Part:
    is_timer = given.get("kind") == "clint"
    if "clock" in given and not is_timer:
        raise InputError(f"the device {given['name']} is no clint, so it has no clock")
    return {"kind": "harmless", "clock": _TIMER_CLOCK if is_timer else None} | given


def _whole_stream(given: Part, _: Mapping[str, Any]) -> Part:
    return {"write": False, "buffer": _DMA_BUFFER} | given


def refuse_unused(s: Mapping[str, Any]) -> None:
    """The settings of a platform's one memory reach only those of a chip's that lack their own."""
    if not (memories := parts(s, "memories")):
        unused = [key for key in _OF_A_CHIP if s[key] != KEYS[key].default]
        unused += [key for key in s if part_of(key)] + ["measure"] * isinstance(s["measure"], str)
        if unused:
            raise InputError(
                f"{unused[0]}={show(unused[0], s[unused[0]])} is for firmware, on a chip with "
                "memories such as platform=mcu; see docs/firmware.md"
            )
        return
    off_chip = [each for each in memories if not each.get("on_chip")]
    for key, fields in _OF_THE_ONE_MEMORY.items():
        is_used = any(name not in each for each in off_chip for name in fields)
        if s[key] != KEYS[key].default and (s[key] in DRAMS or not is_used):
            raise InputError(
                f"a chip's memories have their own {'size' if 'size' in fields else 'timing'}, "
                f"so leave out {key}={show(key, s[key])}; each has memories.NAME.{fields[0]}"
            )


def with_defaults(s: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with every field of each part, in one order however they were given."""
    whole = {key: value for key, value in s.items() if not part_of(key)}
    if parts(s, "memories"):
        whole |= {key: usual for key, usual in _POWERS.items() if s[key] is None}
    if s["dcache.holds"] == "all":
        whole["icache.size"] = 0
    families = {"memories": _whole_memory, "devices": _whole_device, "dma": _whole_stream}
    for family, complete in families.items():
        required = [name for name, key in PARTS[family].items() if key.if_unset == "required"]
        for given in sorted(parts(s, family), key=lambda part: part["name"]):
            prefix = f"{family}.{given['name']}"
            if lacking := [name for name in required if name not in given]:
                advice = "; a file's memories replace its preset's" * (family == "memories")
                raise InputError(f"{prefix} has no {' and no '.join(lacking)}{advice}")
            part = complete(given, s)
            whole |= {f"{prefix}.{f}": part[f] for f in PARTS[family] if part.get(f) is not None}
    return whole


def _timed(memory: Part, clock: str) -> Part:
    """As a host needs it. `bus` has the fields of the core's BusTiming, and is None on chip."""
    cycles = [values.cycles_of(memory[key], clock) for key in ("latency", "write_latency")]
    part = {key: memory[key] for key in ("name", "start", "size", "protected", "read_only")}
    part |= {"dram": "", "channels": 1}
    if memory["on_chip"]:
        if not all(0 < each <= _MOST_ON_CHIP_CYCLES for each in cycles):
            raise InputError(
                f"{memory['name']} is on chip, so it takes from 1 to {_MOST_ON_CHIP_CYCLES} cycles"
            )
        return part | {"read_cycles": cycles[0], "write_cycles": cycles[1], "bus": None}
    pace = Fraction(values.hertz(memory["bus_clock"]) / values.hertz(clock))
    pace = pace.limit_denominator(10**6)
    bus = [*cycles, memory["bus_bits"], pace.numerator, pace.denominator]
    return part | {"read_cycles": 0, "write_cycles": 0, "bus": bus}


def aliases(s: Mapping[str, Any]) -> list[Part]:
    """Each second window that nothing hides, as its memory at that place."""
    memories = parts(s, "memories")
    taken = [*memories, *(each for each in parts(s, "devices") if each["kind"] != "unknown")]
    windows = [
        each | {"start": each["alias"]}
        for each in memories
        if each.get("alias", NO_ALIAS) != NO_ALIAS
    ]
    return [window for window in windows if not any(_overlap(window, each) for each in taken)]


def _devices(s: Mapping[str, Any], memories: list[Part]) -> list[Part]:
    """The first that holds an address answers for it."""
    given = parts(s, "devices")
    devices = [each for each in given if each["kind"] != "unknown"]
    declared = sorted([*memories, *devices], key=span_of)
    for one, other in pairwise(declared):
        if _overlap(one, other):
            raise InputError(f"{described(one)} and {described(other)} overlap")
    kinds = [each["kind"] for each in devices if each["kind"] in ("clint", "plic")]
    if twice := [kind for kind in kinds if kinds.count(kind) > 1]:
        raise InputError(f"a chip has at most one device of the kind {twice[0]}")
    devices += [
        usual
        for usual in _USUAL_DEVICES
        if usual["kind"] not in kinds and not any(_overlap(usual, each) for each in declared)
    ]
    devices += [each for each in given if each["kind"] == "unknown"]
    return [{"reads": None} | each for each in devices]


def chip_of(s: Mapping[str, Any]) -> dict[str, Any] | None:
    """What the hosts are told, from whole settings. There is none without memories."""
    if not (memories := sorted(parts(s, "memories"), key=span_of)):
        return None
    if len(memories) > _MOST_MEMORIES:
        raise InputError(f"a chip has at most {_MOST_MEMORIES} memories")
    windows = aliases(s)
    devices = _devices(s, [*memories, *windows])
    timer = next((each["clock"] for each in devices if "clock" in each), _TIMER_CLOCK)
    hertz = round(values.hertz(s["clock"]))
    time = values.seconds(s["measure"]) if isinstance(s["measure"], str) else 0
    return {
        "memories": [_timed(each, s["clock"]) for each in memories],
        "aliases": {each["name"]: each["start"] for each in windows},
        "devices": devices,
        "core_hertz": hertz,
        "timer_hertz": round(values.hertz(timer)),
        "measure_cycles": max(round(time * hertz), int(time > 0)),
        **{key: s[key].split("+") if s[key] else [] for key in ("idle", "ends_in")},
    }


def streams(s: Mapping[str, Any]) -> list[Part]:
    """The DMA streams, as a host needs them."""
    memories = {each["name"]: each for each in parts(s, "memories") if not each["on_chip"]}
    found = []
    for each in parts(s, "dma"):
        with about(f"dma.{each['name']}"):
            if not (memory := memories.get(each["memory"])):
                raise unknown("off-chip memory", each["memory"], memories)
            if each["write"] and memory["read_only"]:
                raise InputError(f"it writes, and {memory['name']} is read-only")
            pace = (
                s["line"] * float(values.hertz(s["clock"])) / values.bytes_per_second(each["rate"])
            )
            if pace < 1:
                raise InputError(f"{each['rate']} is more than a line in each cycle")
        lines = max(1, each["buffer"] // s["line"])
        found.append(
            {
                "start": memory["start"],
                "cycles_per_line": pace,
                "write": each["write"],
                "lines": lines,
            }
        )
    return found
