"""List the schemes, and build or check one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.settings import Point, declared, parse_settings, resolve
from cryptoguard.settings.definitions import presets
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.keys import described, show
from cryptoguard.support import scheme_libraries, values
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import PathLike
from cryptoguard.support.native import core


def schemes() -> pd.DataFrame:
    """A row for each scheme, with what it declares."""
    rows = [
        {
            "scheme": name,
            "summary": scheme["summary"],
            "engine": scheme["engine"],
            "catches": ", ".join(kind for kind, caught in scheme["catches"].items() if caught),
            "read_only": scheme["read_only"],
            "warning": scheme["warning"],
            "settings": [described(each) for each in scheme["parameters"]],
            "counters": {declared.column_of(each): each.help for each in scheme["counters"]},
        }
        for name, scheme in declared.SCHEMES.items()
    ]
    for row in rows[:]:
        for name, preset in presets()["scheme"].items():
            if preset["guard.scheme"] == row["scheme"]:
                rows.append({**row, "scheme": name, "summary": f"A preset of {row['scheme']}"})
    return pd.DataFrame(rows)


def build_scheme(source: PathLike, out: PathLike) -> None:
    """Compile a file of schemes into a library, for a gem5 script of your own.

    Args:
        source: The C++ file.
        out: The library to write, whose name ends in .so.
    """
    if Path(out).suffix != ".so":
        raise InputError(f"a library's name ends in .so, and {out} does not")
    scheme_libraries.build(Path(source), Path(out))


def _variants(scheme: str) -> Iterator[tuple[str, Point]]:
    """Its defaults; then its parameters, one at a time, at other values."""
    settings = {"guard.scheme": scheme}
    point = resolve(settings)
    yield "", point
    changes = [("guard.group", 4 * point["line"])]
    for each in declared.SCHEMES[point.guard["scheme"]]["parameters"]:
        others = [True, False] if isinstance(each.default, bool) else each.choices
        if type(each.default) in (int, float):
            others = [each.low]
        changes += [(f"guard.{each.setting}", other) for other in others]
    for key, value in changes:
        try:
            variant = resolve({**settings, key: value})
        except InputError:
            continue
        if variant[key] != point[key]:
            yield f"{key}={show(key, value)}", variant


def check_scheme(
    scheme: str, settings: Mapping[str, Any] | None = None, *, seed: int | str = 0
) -> pd.DataFrame:
    """Put a scheme through the conformance check. A row for each check of each variant.

    Args:
        scheme: Its name. `$CRYPTOGUARD_SCHEMES` names files of your own.
        settings: If any are given, only that point is checked, and not the scheme's variants.
        seed: The seed of the random choices.
    """
    with about("seed"):
        seed = values.count(seed)
    given = {**parse_settings(settings or {}), "guard.scheme": scheme}
    points = [("", resolve(given))] if settings else _variants(scheme)
    rows = [
        (verdict.check, label, "failed" if verdict.fault else "ok", verdict.fault)
        for label, point in points
        for verdict in core.check_conformance(core_config(point.platform, point.guard), seed)
    ]
    return pd.DataFrame(rows, columns=["check", "variant", "status", "detail"])
