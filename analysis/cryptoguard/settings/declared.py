"""What the core and the schemes declare: their parameters and their counters."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from cryptoguard.support import scheme_libraries, values
from cryptoguard.support.errors import InputError
from cryptoguard.support.native import core

scheme_libraries.libraries()

SCHEMES: dict[str, dict[str, Any]] = core.schemes()
#: By their names in the SimObject.
PARAMETERS = {parameter.name: parameter for parameter in core.parameters()}
#: Those that are settings, by their keys.
SETTINGS = {f"guard.{each.setting}": each for each in PARAMETERS.values() if each.setting}
#: Other names of schemes, each with the settings that it stands for.
PRESETS = {
    preset: {f"guard.{PARAMETERS[name].setting or name}": value for name, value in given.items()}
    for preset, given in core.presets().items()
}


def column_of(counter: Any) -> str:
    return str(counter.column or "scheme." + re.sub("([A-Z])", r"_\1", counter.name).lower())


#: The statistic behind each column that a scheme adds to results.
COUNTERS = {column_of(counter): counter.name for counter in core.counters()}


def _users() -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for name, scheme in SCHEMES.items():
        for parameter in scheme["parameters"]:
            users.setdefault(parameter.name, []).append(name)
    return users


#: The schemes that declare each parameter. One that none declares is every guard's.
USERS = _users()


def scheme_behind(name: str) -> str:
    """The scheme that a preset stands for. Any other name is its own."""
    return str(PRESETS.get(name, {}).get("guard.scheme", name))


def is_used(key: str, scheme: str) -> bool:
    """Whether a setting may act on a scheme. Any may, on one that is not installed."""
    name = scheme_behind(scheme)
    if name not in SCHEMES:
        return True
    if key == "guard.group":
        return bool(SCHEMES[name]["authenticates"])
    return key not in SETTINGS or name in USERS.get(SETTINGS[key].name, SCHEMES)


def own_settings(scheme: str) -> dict[str, Any]:
    """A scheme's value for each setting whose default follows the scheme."""
    return {f"guard.{PARAMETERS[n].setting}": v for n, v in core.own_values(scheme).items()}


def parser_of(parameter: Any) -> Callable[[Any], Any]:
    """What reads a value of a parameter, and checks it against the declaration."""
    kind = type(parameter.default)
    if kind is bool:
        return values.boolean
    if kind is str:
        return values.choice(*parameter.choices) if parameter.choices else values.text
    if kind is int:
        return values.bounded(
            values.size if parameter.is_size else values.count,
            parameter.low,
            parameter.high,
            power_of_two=parameter.only_powers_of_two,
        )

    def real(value: object) -> float:
        if not parameter.low <= values.number(value) <= parameter.high:
            raise InputError(f"'{value}' is not from {parameter.low} to {parameter.high}")
        return values.number(value)

    return real


def range_of(parameter: Any) -> str:
    """The values that a parameter takes, in words."""
    kind = type(parameter.default)
    if kind is bool:
        return "true, false"
    if kind is str:
        return ", ".join(parameter.choices) or "text"
    show = values.show_size if parameter.is_size else str
    top = f"to {show(parameter.high)}" if parameter.high < 2**63 else "or more"
    return f"{show(parameter.low)} {top}" + (
        ", a power of two" if parameter.only_powers_of_two else ""
    )
