"""Every setting, with its parser and its default. docs/settings.md says what they mean.

A declared parameter is listed here only if its spelling, its default or its place is special.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from cryptoguard.settings import declared
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import about, is_toml, match, read_toml, squeeze
from cryptoguard.support.paths import CONFIGS
from cryptoguard.support.values import boolean, bounded, choice, count


@dataclass(frozen=True)
class Key:
    parse: Callable[[Any], Any]
    #: None where the scheme, the engine or another setting decides.
    default: Any
    is_size: bool = False
    #: What the model did before there was this setting, if that is not its default.
    formerly: Any = None


@cache
def presets() -> dict[str, Any]:
    return read_toml(CONFIGS / "platforms.toml") | {"scheme": declared.PRESETS}


def _size(low: int, high: int, default: int | None, *, power_of_two: bool = True) -> Key:
    return Key(bounded(values.size, low, high, power_of_two=power_of_two), default, is_size=True)


def _platform(value: object) -> str:
    name = str(value).strip()
    return name if is_toml(name) else choice(*presets()["platform"])(name)


def _engine_clock(value: object) -> str:
    return "published" if values.word(value) == "published" else values.clock(value)


def _engines(value: object) -> int | str:
    return "per-channel" if squeeze(str(value)) == "per.channel" else bounded(count, 1, 256)(value)


def _latency(value: object) -> int | str:
    return "own" if values.word(value) == "own" else values.latency(value)


def _ranges(value: object) -> str:
    """Names of memories, and then ranges of addresses."""
    pieces = [piece.strip() for piece in values.word(value).split("+")]
    names = sorted({piece for piece in pieces if re.fullmatch(_PART_NAME, piece)})
    spans = "+".join(piece for piece in pieces if piece not in names)
    if pieces == ["all"] or not names:
        return values.ranges(value)
    return "+".join(names + ([values.ranges(spans)] if len(spans) else []))


def _declared(name: str) -> Key:
    parameter = declared.SETTINGS[name]
    parse = declared.parser_of(parameter)
    if not parameter.follows_scheme:
        return Key(parse, parameter.default, parameter.is_size)
    return Key(
        lambda each: OWN if values.word(each) == OWN else parse(each), OWN, parameter.is_size
    )


def _of_the_engine(name: str) -> Key:
    return replace(_declared(name), default=None)


#: As the value of a setting: whatever the scheme chooses.
OWN = "own"
MAX_CORES = 64
_PART_NAME = r"(?!all$)[a-z][a-z0-9_-]{0,31}"
KIB, MIB, GIB = 2**10, 2**20, 2**30
#: The memories that gem5 models.
DRAMS = ("ddr3", "ddr4", "ddr5", "lpddr5", "hbm2")
#: Assumed: the cycles before a transfer's first bytes, and the bytes in each cycle after.
SERIAL_MEMORIES = {
    "ssram": {"memory.latency": 2, "memory.bus_bytes": 4},
    "sdram": {"memory.latency": 8, "memory.bus_bytes": 4},
}
#: From the core outward.
OUTER_CACHES = ("l2", "l3")
#: The instructions that come before any is counted, in their order.
UNCOUNTED = ("skip", "fast_forward", "warmup")
_LOOKUP = bounded(count, 1, 1000)
_WAYS = bounded(count, 1, 1024, power_of_two=True)

# A key that decides others comes before them.
KEYS = {
    "platform": Key(_platform, "paper"),
    "cpu": Key(choice("timing", "minor", "o3"), "timing"),
    "cpu.width": Key(bounded(count, 1, 16), 8),
    "cpu.window": Key(bounded(count, 16, 1024), 192),
    "clock": Key(values.clock, "100MHz"),
    "cores": Key(bounded(count, 1, MAX_CORES), 1),
    "icache.size": _size(0, 256 * MIB, 8 * KIB),
    "icache.assoc": Key(_WAYS, 1),
    "dcache.size": _size(0, 256 * MIB, 8 * KIB),
    "dcache.assoc": Key(_WAYS, 1),
    "dcache.write": Key(choice("back", "through"), "back"),
    "line": _size(16, 128, 64),
    "mshrs": Key(bounded(count, 1, 64), 1),
    "l2.size": _size(0, 256 * MIB, 0),
    "l2.assoc": Key(_WAYS, 8),
    "l2.latency": Key(_LOOKUP, 10),
    "l2.prefetcher": Key(choice("none", "stride"), "none"),
    "l3.size": _size(0, GIB, 0),
    "l3.assoc": Key(_WAYS, 16),
    "l3.latency": Key(_LOOKUP, 30),
    "memory": Key(choice(*SERIAL_MEMORIES, *DRAMS), "ssram"),
    "memory.latency": Key(values.latency, None),
    "memory.bus_bytes": _size(1, 4 * KIB, None),
    "memory.size": _size(64 * KIB, 1024 * GIB, 256 * MIB, power_of_two=False),
    "memory.channels": Key(bounded(count, 1, 32, power_of_two=True), 1),
    "warmup": Key(count, 0),
    "region": Key(choice("marked", "all"), "marked", formerly="all"),
    "skip": Key(count, 0),
    "fast_forward": Key(count, 0),
    "measure": Key(count, 0),
    "loop": Key(boolean, False),
    "layout": Key(count, 0),
    "guard.scheme": Key(choice(*declared.SCHEMES, *presets()["scheme"]), "gcm"),
    "guard.engine": Key(lambda value: str(value).strip(), None),
    "guard.lanes": _of_the_engine("guard.lanes"),
    "guard.timestamp_cycles": _of_the_engine("guard.timestamp_cycles"),
    "guard.aes_cycles": _of_the_engine("guard.aes_cycles"),
    "guard.issue_cycles": _of_the_engine("guard.issue_cycles"),
    "guard.latency": Key(_latency, "own"),
    "guard.clock": Key(_engine_clock, None),
    "guard.group": _size(16, 4 * KIB, None),
    "guard.protect": replace(_declared("guard.protect"), default=None),
    "guard.accounting": _declared("guard.accounting"),
    "guard.overlap": _declared("guard.overlap"),
    "guard.reorder": _declared("guard.reorder"),
    "guard.timestamp_bits": _declared("guard.timestamp_bits"),
    "guard.on_overflow": replace(_declared("guard.on_overflow"), default=None),
    "guard.key": replace(_declared("guard.key"), parse=values.hex_key),
    "guard.engines": Key(_engines, 1),
    "guard.ranges": Key(_ranges, "all"),
    "guard.queue": Key(bounded(count, 1, 256), 64),
    "guard.mac_place": replace(_declared("guard.mac_place"), formerly="zone"),
}
if taken := {f"guard.{name}" for name in ("scheme", "engine", "clock", "ranges", "queue")} & set(
    declared.SETTINGS
):
    raise InputError(f"a scheme declares {taken.pop()}, which is a setting of every guard")
KEYS |= {name: _declared(name) for name in declared.SETTINGS if name not in KEYS}

_PLACE = {
    "start": Key(bounded(values.size, 0, 16 * GIB), None),
    "size": _size(1, 16 * GIB, None, power_of_two=False),
}
_FLAG, _DELAY = Key(boolean, None), Key(values.latency, None)
#: The settings of each of a chip's memories and devices, as in memories.flash.latency.
PARTS = {
    "memories": {
        **_PLACE,
        **dict.fromkeys(("on_chip", "protected", "read_only"), _FLAG),
        **dict.fromkeys(("latency", "write_latency"), _DELAY),
        "bus_bits": Key(bounded(count, 1, 32768, power_of_two=True), None),
        "bus_clock": Key(values.clock, None),
    },
    "devices": {
        **_PLACE,
        "kind": Key(choice("harmless", "uart", "clint", "finisher"), None),
        "reads": Key(count, None),
        "clock": Key(values.clock, None),
    },
}

#: TOML cannot hold both memory and memory.size unquoted, so the first has another name.
_OTHER_NAMES = {"memory.type": "memory", "cpu.type": "cpu"}


@cache
def part_of(name: str) -> tuple[str, str, str] | None:
    """The family, the part and the field, if it is the proper name of a part's setting."""
    found = re.fullmatch(rf"({'|'.join(PARTS)})\.([^.]+)\.(\w+)", name)
    return (found[1], found[2], found[3]) if found and found[3] in PARTS[found[1]] else None


def key_of(name: str) -> Key | None:
    """Results may hold a setting that is unknown here."""
    return PARTS[part[0]][part[2]] if (part := part_of(name)) else KEYS.get(name)


def key_name(given: str) -> str:
    family, name, field = (*(each.strip() for each in given.lower().split(".", 2)), "", "")[:3]
    if family in PARTS:
        if not field or not re.fullmatch(_PART_NAME, name):
            raise InputError(
                f"'{given}' is not {family}.NAME.SETTING, as under the heading [{family}.NAME]; a "
                "name starts with a letter, and has at most 32 letters, digits, _ or -"
            )
        return f"{family}.{name}.{match(f'setting of {family}', field, PARTS[family])}"
    return _OTHER_NAMES.get(squeeze(given)) or match("setting", given, KEYS)


def parse_value(name: str, value: object) -> Any:
    with about(name):
        if isinstance(value, list | tuple):
            raise InputError("takes one value here; several belong in a sweep's axes")
        return (key_of(name) or KEYS[name]).parse(value)


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each key of nested tables, by its proper name."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield key_name(f"{prefix}{key}"), value


def once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise InputError(f"{name} is set twice")
        found[name] = value
    return found


def parse_settings(table: Mapping[str, Any]) -> dict[str, Any]:
    return once_each((name, parse_value(name, value)) for name, value in flattened(table))


def assignments(words: Iterable[str], name_of: Callable[[str], str] = key_name) -> dict[str, str]:
    """KEY=VALUE words from a command line, with the values still as text."""
    pairs = []
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not value.strip():
            raise InputError(f"'{word}' is not KEY=VALUE")
        pairs.append((name_of(key), value))
    return once_each(pairs)


def described(parameter: Any) -> dict[str, str]:
    """A scheme's setting, for --help and the manual."""
    key = f"guard.{parameter.setting}"
    return {
        "key": key,
        "default": OWN if parameter.follows_scheme else show(key, parameter.default),
        "values": declared.range_of(parameter),
        "meaning": parameter.help,
    }


def scheme_settings() -> list[dict[str, str]]:
    """Each setting that a scheme declares, with the schemes that use it."""
    return [
        {**described(declared.PARAMETERS[name]), "schemes": ", ".join(schemes)}
        for name, schemes in declared.USERS.items()
    ]


def _is_declared_flag(name: str) -> bool:
    return name in declared.SETTINGS and isinstance(declared.SETTINGS[name].default, bool)


def show(name: str, value: Any) -> str:
    """A setting's value, as a label. Results may hold a setting that is unknown here."""
    if value is None or value == "":
        return "unset"
    key = key_of(name)
    if key is _PLACE["start"]:
        return f"{int(value):#x}"
    if key and key.is_size and value != OWN:
        return values.show_size(int(value))
    is_flag = key and (key.parse is boolean or _is_declared_flag(name))
    return str(value).lower() if is_flag else str(value)
