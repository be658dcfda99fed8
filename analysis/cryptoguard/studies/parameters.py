"""What the user can change in a study's own experiment."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from cryptoguard.reports.tables import Table
from cryptoguard.settings.keys import once_each
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.names import match


class Parameter(NamedTuple):
    #: As a user would type it.
    default: str
    parse: Callable[[object], Any]
    meaning: str


def several(parse: Callable[[object], Any]) -> Callable[[object], list[Any]]:
    """A list, or text with commas. A value counts once."""

    def parse_each(value: object) -> list[Any]:
        if not isinstance(value, list | tuple):
            value = re.findall(r"[^,\s]+", str(value))
        if not value:
            raise InputError("give at least one value")
        return list(dict.fromkeys(map(parse, value)))

    return parse_each


def parse_parameters(given: Mapping[str, Any], known: Mapping[str, Parameter]) -> dict[str, Any]:
    named = once_each((match("parameter", key, known), value) for key, value in given.items())
    chosen = {}
    for name, parameter in known.items():
        with about(name):
            chosen[name] = parameter.parse(named.get(name, parameter.default))
    return chosen


def _show(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()


def parameter_table(known: Mapping[str, Parameter], chosen: Mapping[str, Any]) -> Table:
    rows = [(name, _show(chosen[name]), each.meaning) for name, each in known.items()]
    frame = pd.DataFrame(rows, columns=["parameter", "value", "meaning"])
    return Table("parameters", "The study's parameters, which --param changes.", frame)
