"""Find the name that was meant, whatever its case and its separators."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from cryptoguard.support.errors import InputError, unknown


def squeeze(name: str) -> str:
    """A name with its case and its choice of separator taken away."""
    return re.sub(r"[-_.\s]+", ".", name.strip().lower())


def match(kind: str, given: str, known: Collection[str]) -> str:
    """The known name that was meant."""
    if given in known:
        return given
    for name in known:
        if squeeze(name) == squeeze(given):
            return name
    raise unknown(kind, given, known)


def fields(table: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """A table with its keys spelled our way."""
    found: dict[str, Any] = {}
    for given, value in table.items():
        name = match("key", given, known)
        if name in found:
            raise InputError(f"'{name}' is given twice")
        found[name] = value
    return found
