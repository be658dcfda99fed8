"""Find a setting by any spelling of its name, and read or show its value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from cryptoguard.settings import declared
from cryptoguard.settings.definitions import KEYS, OWN, PART_NAME
from cryptoguard.settings.kinds import Key
from cryptoguard.settings.part_definitions import PARTS
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.names import match, squeeze
from cryptoguard.support.values import boolean

#: TOML cannot hold both memory and memory.size unquoted, so the first has another name.
_OTHER_NAMES = {"memory.type": "memory", "cpu.type": "cpu"}
#: One who writes `scheme` more likely means the guard's than far memory's.
_FAR_LAST = dict.fromkeys(sorted(KEYS, key=lambda name: name.startswith("far.")))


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
        if not field or not re.fullmatch(PART_NAME, name):
            raise InputError(
                f"'{given}' is not {family}.NAME.SETTING, as under the heading [{family}.NAME]; a "
                "name starts with a letter, and has at most 32 letters, digits, _ or -"
            )
        return f"{family}.{name}.{match(f'setting of {family}', field, PARTS[family])}"
    return _OTHER_NAMES.get(squeeze(given)) or match("setting", given, _FAR_LAST)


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
    """Check settings, and give each value in its plain form, such as bytes for `"8KiB"`.

    Args:
        table: Values by their settings' names, which may be dotted or nested.
    """
    return once_each((name, parse_value(name, value)) for name, value in flattened(table))


def assignments(words: Iterable[str], name_of: Callable[[str], str] = key_name) -> dict[str, str]:
    """Split the words of a command line into names and values, which stay text.

    Args:
        words: Each is `KEY=VALUE`.
        name_of: Checks a key, and gives its name.
    """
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
    """Write a setting's value as a label, such as `8KiB`.

    Args:
        name: The setting. Results may hold one that is unknown here.
        value: Its value, as in a row of results.
    """
    if value is None or value == "":
        return "unset"
    key = key_of(name)
    if key and key.is_address and not isinstance(value, str):
        return f"{int(value):#x}"
    if key and key.is_size and value != OWN:
        return values.show_size(int(value))
    is_flag = key and (key.parse is boolean or _is_declared_flag(name))
    return str(value).lower() if is_flag else str(value)
