"""A chip's memories and devices, from the settings that describe them. See docs/firmware.md."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

from cryptoguard.settings.definitions import DRAMS, KEYS, PARTS
from cryptoguard.settings.keys import part_of, show
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, unknown

#: A memory's or a device's own settings, with its name.
Part = dict[str, Any]
Span = tuple[int, int]

_PAGE, _MOST_MEMORIES, _MOST_ON_CHIP_CYCLES = 4096, 16, 500
_TIMER_CLOCK = "10MHz"
#: Each stands in for these settings of a chip's memory.
_OF_THE_ONE_MEMORY = {
    "memory": ("latency", "bus_bits"),
    "memory.latency": ("latency",),
    "memory.bus_bytes": ("bus_bits",),
    "memory.size": ("size",),
}
#: Those of QEMU's virt machine. A chip has each unless it puts something else there.
_USUAL_DEVICES = (
    {"name": "finisher", "kind": "finisher", "start": 0x100000, "size": _PAGE, "reads": 0},
    {"name": "clint", "kind": "clint", "start": 0x2000000, "size": 0x10000, "reads": 0},
    {"name": "uart", "kind": "uart", "start": 0x10000000, "size": _PAGE, "reads": 0},
)


def parts(settings: Mapping[str, Any], family: str) -> list[Part]:
    """The "memories" or the "devices" of some settings, or of a row of results."""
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
    on_chip = given.get("on_chip", False)
    if on_chip and given.get("protected"):
        raise InputError(f"{given['name']} is on chip, where no guard can protect it")
    latency = given.get("latency", 1 if on_chip else s["memory.latency"])
    usual = {"on_chip": False, "protected": not on_chip, "read_only": False}
    usual |= {"latency": latency, "write_latency": latency}
    if on_chip:
        return usual | given | {"bus_bits": None, "bus_clock": None}
    return usual | {"bus_bits": 8 * s["memory.bus_bytes"], "bus_clock": s["clock"]} | given


def _whole_device(given: Part, _: Mapping[str, Any]) -> Part:
    is_timer = given.get("kind") == "clint"
    if "clock" in given and not is_timer:
        raise InputError(f"the device {given['name']} is no clint, so it has no clock")
    return {"kind": "harmless", "reads": 0, "clock": _TIMER_CLOCK if is_timer else None} | given


def refuse_unused(s: Mapping[str, Any]) -> None:
    """The settings of a platform's one memory reach only those of a chip's that lack their own."""
    if not (memories := parts(s, "memories")):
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
    for family, complete in (("memories", _whole_memory), ("devices", _whole_device)):
        for given in sorted(parts(s, family), key=lambda part: part["name"]):
            prefix = f"{family}.{given['name']}"
            if lacking := [name for name in ("start", "size") if name not in given]:
                advice = "; a file's memories replace its preset's" * (family == "memories")
                raise InputError(f"{prefix} has no {' and no '.join(lacking)}{advice}")
            part = complete(given, s)
            whole |= {f"{prefix}.{f}": part[f] for f in PARTS[family] if part[f] is not None}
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


def chip_of(s: Mapping[str, Any]) -> dict[str, Any] | None:
    """What the hosts are told, from whole settings. There is none without memories."""
    memories, devices = sorted(parts(s, "memories"), key=span_of), parts(s, "devices")
    if not memories:
        if devices:
            raise InputError("a chip with devices needs memories too; see docs/firmware.md")
        return None
    if len(memories) > _MOST_MEMORIES:
        raise InputError(f"a chip has at most {_MOST_MEMORIES} memories")
    declared = sorted([*memories, *devices], key=span_of)
    for one, other in pairwise(declared):
        if _overlap(one, other):
            raise InputError(f"{described(one)} and {described(other)} overlap")
    timers = [each for each in devices if each["kind"] == "clint"]
    if len(timers) > 1:
        raise InputError("a chip has at most one device of the kind clint")
    devices += [
        usual
        for usual in _USUAL_DEVICES
        if not any(_overlap(usual, each) for each in declared)
        and not (timers and usual["kind"] == "clint")
    ]
    return {
        "memories": [_timed(each, s["clock"]) for each in memories],
        "devices": devices,
        "core_hertz": round(values.hertz(s["clock"])),
        "timer_hertz": round(values.hertz(timers[0]["clock"] if timers else _TIMER_CLOCK)),
    }


def _within(span: Span, memories: list[Part]) -> list[Span]:
    """A range may run on from one protected memory into the next."""
    pieces, (at, end) = [], span
    while at < end:
        holder = next((each for each in memories if at in range(*span_of(each))), None)
        if not holder or not holder["protected"]:
            where = "no memory"
            if holder:
                why = "is on chip" if holder["on_chip"] else "has protected=false"
                where = f"{holder['name']}, which {why}"
            raise InputError(f"guard.ranges has {at:#x}, and that lies in {where}")
        pieces.append((at, at := min(end, span_of(holder)[1])))
    return pieces or [span]


def protected_spans(s: Mapping[str, Any]) -> list[Span] | None:
    """What `guard.ranges` means, in whole settings or a row. None is all of the one memory."""
    memories = {each["name"]: each for each in parts(s, "memories")}
    if s["guard.ranges"] in ("all", ""):
        if memories and not any(each["protected"] for each in memories.values()):
            raise InputError("no memory is protected; at least one must be, off chip")
        return sorted(span_of(each) for each in memories.values() if each["protected"]) or None
    spans: list[Span] = []
    for piece in s["guard.ranges"].split("+"):
        if ":" in piece:
            spans += values.spans(piece)
        elif not memories:
            raise InputError(f"guard.ranges names '{piece}', and this platform names no memories")
        elif piece not in memories:
            raise InputError(f"guard.ranges: {unknown('memory', piece, memories)}")
        else:
            spans.append(span_of(memories[piece]))
    if memories:
        spans = [piece for span in spans for piece in _within(span, list(memories.values()))]
    return sorted(spans)
