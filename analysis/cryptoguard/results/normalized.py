"""Performance as a share of a baseline scheme's, at the same other settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cryptoguard.hardware.engines import preset_engines
from cryptoguard.results import summary
from cryptoguard.results.intervals import LAYOUT
from cryptoguard.results.rows import settings_among
from cryptoguard.results.summary import SCHEME
from cryptoguard.settings import KEYS, declared, parse_settings, show
from cryptoguard.settings.keys import OWN
from cryptoguard.settings.point import FROM_ENGINE
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import squeeze

UNPROTECTED = "none"
_ENGINE, _CLOCK, _OVERFLOW = "guard.engine", "guard.clock", "guard.on_overflow"
_OF_THE_ENGINE = (*(f"guard.{name}" for name in FROM_ENGINE), _CLOCK, _OVERFLOW)

#: The settings of a guard.
_Guard = Mapping[str, Any]


class Normalized(NamedTuple):
    baseline: str
    #: For each row. It is NaN if the row or its baseline failed, or if there is no baseline.
    ratios: pd.Series[float]
    #: For each row, the settings in which its baseline differs; or None, if it has none.
    differences: pd.Series[Any]


def _performance(results: pd.DataFrame) -> pd.Series[float]:
    """Against the unprotected run. Rows from before that column have only their cycles."""
    cycles = summary.counted(results, "baseline_cycles") / results["protected_cycles"].astype(float)
    found = summary.counted(results, "normalized_performance").fillna(cycles)
    return found.where(np.isfinite(found) & (found > 0))


def _is_plaintext(scheme: str) -> bool:
    return bool(declared.scheme_behind(scheme) == UNPROTECTED)


def _ignores(guard: _Guard, key: str) -> bool:
    return _is_plaintext(guard[SCHEME]) or not declared.is_used(key, guard[SCHEME])


def _engines_choice(guard: _Guard, key: str) -> Any:
    engine = preset_engines().get(guard[_ENGINE])
    if not engine:
        return None
    if key == _CLOCK:
        published = engine.facts.get("clock_mhz")
        return published and values.clock(f"{published}MHz")
    if key == _OVERFLOW:
        return "halt" if engine.timing["fixed_key"] else "rekey"
    return engine.timing[key.removeprefix("guard.")]


def _is_default(guard: _Guard, key: str) -> bool:
    """Whether the scheme or its engine has this value when none is given."""
    if key in _OF_THE_ENGINE:
        return bool(guard[key] == _engines_choice(guard, key))
    scheme = declared.scheme_behind(guard[SCHEME])
    default = KEYS[key].default if key in KEYS else ""
    if scheme not in declared.SCHEMES:
        return bool(key == _ENGINE or default in (OWN, guard[key]))
    own = declared.own_settings(scheme) | parse_settings(declared.PRESETS.get(guard[SCHEME], {}))
    own[_ENGINE] = own.get(_ENGINE, declared.SCHEMES[scheme]["engine"])
    return bool(guard[key] == own.get(key, default))


def _may_differ(key: str, design: _Guard, base: _Guard, guards: Sequence[_Guard]) -> bool:
    """Whether two values come of the two schemes, and not of what a sweep asked for."""
    if _ignores(base, key) or "" in (design[key], base[key]):
        return True
    # Other settings stay in the row of a scheme that ignores them, and say what it stands beside.
    if key == "guard.group" and _ignores(design, key):
        return True
    if any(each[SCHEME] == design[SCHEME] and each[key] == base[key] for each in guards):
        return False
    return _is_default(design, key) and _is_default(base, key)


def _counterpart(
    design: _Guard, guards: Sequence[_Guard], baseline: str
) -> tuple[int, list[str]] | None:
    """The place of the baseline's guard that is most like a design, and the keys that differ."""
    # A scheme with no engine is as near to one engine as to any other.
    blank = (_ENGINE, "guard.latency", *_OF_THE_ENGINE) * _is_plaintext(design[SCHEME])
    compared = [key for key in design if key not in (SCHEME, *blank)]
    found = []
    for place, base in enumerate(guards):
        if base[SCHEME] == baseline:
            keys = [key for key in compared if design[key] != base[key]]
            if all(_may_differ(key, design, base, guards) for key in keys):
                found.append((place, keys))
    if not found:
        return None
    place, keys = min(found, key=lambda each: len(each[1]))
    best = guards[place]
    rivals = [guards[other] for other, its in found if len(its) == len(keys)]
    # To pick one of two that run differently would be to pick the result.
    if any(each[key] != best[key] and not _ignores(best, key) for each in rivals for key in best):
        return None
    return place, [key for key in keys if not (_ignores(best, key) or _ignores(design, key))]


def baseline_among(results: pd.DataFrame, given: object) -> str:
    known = list(dict.fromkeys([*results[SCHEME], UNPROTECTED]))
    for name in sorted(known, key=lambda each: each != given):
        if squeeze(name) == squeeze(str(given)):
            return str(name)
    raise InputError(f"baseline: no row has the scheme '{given}'; choose from {', '.join(known)}")


def normalized(results: pd.DataFrame, baseline: str) -> Normalized:
    """Each row against the baseline's for the same program, platform and layout."""
    performance = _performance(results)
    if baseline == UNPROTECTED:
        return Normalized(baseline, performance, pd.Series("", results.index, dtype=object))

    settings = [key for key in settings_among(results.columns) if key != LAYOUT]
    of_a_guard = [key for key in settings if key.startswith("guard.")]
    of_a_platform = ["config", *(key for key in settings if key not in of_a_guard)]

    def tuples(keys: Sequence[str]) -> list[tuple[Any, ...]]:
        return list(zip(*(results[key].tolist() for key in keys), strict=True))

    points = list(zip(tuples(of_a_platform), tuples(of_a_guard), strict=True))
    platforms: dict[Any, list[Any]] = {}
    for platform, guard in dict.fromkeys(points):
        platforms.setdefault(platform, []).append(guard)
    # Designs are paired, not rows, so that one row's absence cannot bring in another baseline.
    partners: dict[Any, Any] = {}
    differences = {}
    for platform, listed in platforms.items():
        guards = [dict(zip(of_a_guard, each, strict=True)) for each in listed]
        for guard, design in zip(listed, guards, strict=True):
            if found := _counterpart(design, guards, baseline):
                base = guards[found[0]]
                partners[platform, guard] = platform, listed[found[0]]
                differences[platform, guard] = "; ".join(
                    f"{k}: {show(k, design[k])} against {show(k, base[k])}" for k in found[1]
                )

    runs = list(zip(points, tuples(["workload", "program_sha256", LAYOUT]), strict=True))
    measured: dict[Any, float] = dict(zip(runs, performance, strict=True))
    bases = [measured.get((partners.get(point), run), np.nan) for point, run in runs]
    described = pd.Series([differences.get(each) for each in points], results.index, dtype=object)
    return Normalized(baseline, performance / np.array(bases), described)
