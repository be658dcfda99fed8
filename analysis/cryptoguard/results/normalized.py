"""Performance as a share of a baseline scheme's, at the same other settings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cryptoguard.results import summary
from cryptoguard.results.columns import settings_among
from cryptoguard.results.intervals import LAYOUT, own_margins
from cryptoguard.results.summary import SCHEME
from cryptoguard.settings import KEYS, declared, parse_settings, show
from cryptoguard.settings.definitions import OWN
from cryptoguard.settings.engines import preset_engines
from cryptoguard.settings.guard import FROM_ENGINE
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.names import squeeze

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
    #: Of each ratio, from sampling.
    margins: pd.Series[float]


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


@cache
def _own_settings(name: str) -> dict[str, Any]:
    scheme = declared.scheme_behind(name)
    own = declared.own_settings(scheme) | parse_settings(declared.PRESETS.get(name, {}))
    return {_ENGINE: declared.SCHEMES[scheme]["engine"], **own}


def _is_default(guard: _Guard, key: str) -> bool:
    """Whether the platform, the scheme or its engine has this value when none is given."""
    if key == _ENGINE and guard[key] in preset_engines() and preset_engines()[guard[key]].modes:
        return True
    if key in _OF_THE_ENGINE:
        return bool(guard[key] == _engines_choice(guard, key))
    default = KEYS[key].default if key in KEYS else ""
    if declared.scheme_behind(guard[SCHEME]) not in declared.SCHEMES:
        return bool(key == _ENGINE or default in (OWN, guard[key]))
    return bool(guard[key] == _own_settings(guard[SCHEME]).get(key, default))


class _Baselines:
    """The baseline's guards on one platform.

    A set of them is an integer with a bit for each, so that a design meets them all at once.
    """

    def __init__(self, guards: Sequence[_Guard], baseline: str) -> None:
        self._bases = [each for each in guards if each[SCHEME] == baseline]
        self._all = (1 << len(self._bases)) - 1
        self._keys = [k for k in guards[0] if k != SCHEME and len({g[k] for g in guards}) > 1]
        self._swept = {(each[SCHEME], key, each[key]) for each in guards for key in self._keys}
        self._having: dict[tuple[str, Any], int] = defaultdict(int)
        for place, base in enumerate(self._bases):
            for key in self._keys:
                self._having[key, base[key]] |= 1 << place
        self._defaults = cache(self._at_a_default)

    def _at_a_default(self, key: str, scheme: str) -> int:
        """Those with their default for a key, unless the other scheme was run at it too."""
        return sum(
            1 << place
            for place, base in enumerate(self._bases)
            if (scheme, key, base[key]) not in self._swept and _is_default(base, key)
        )

    def _may_differ(self, design: _Guard, key: str) -> int:
        """Those whose value differs because the schemes do, and not because a sweep asked."""
        if _ignores(self._bases[0], key) or design[key] == "":
            return self._all
        # Other settings stay in the row of a scheme that ignores them, and say what it is beside.
        if key == "guard.group" and _ignores(design, key):
            return self._all
        defaults = self._defaults(key, design[SCHEME]) if _is_default(design, key) else 0
        return defaults | self._having[key, ""]

    def counterpart(self, design: _Guard) -> tuple[_Guard, list[str]] | None:
        """The one that is most like a design, and the keys that differ."""
        # A scheme with no engine is as near to one engine as to any other.
        blank = (_ENGINE, "guard.latency", *_OF_THE_ENGINE) * _is_plaintext(design[SCHEME])
        compared = [key for key in self._keys if key not in blank]
        # Those that may serve: with no key that differs, with one, and so on.
        near = [self._all]
        for key in compared:
            if (same := self._having[key, design[key]]) != self._all:
                other = self._may_differ(design, key) & ~same
                near = [was & same | fewer & other for fewer, was in pairwise([0, *near, 0])]
        nearest = next(filter(None, near), 0)
        if not nearest:
            return None
        best = self._bases[(nearest & -nearest).bit_length() - 1]
        used = [key for key in self._keys if not _ignores(best, key)]
        # To pick one of two that run differently would be to pick the result.
        if any(nearest & ~self._having[key, best[key]] for key in used):
            return None
        unlike = (key for key in compared if key in used and design[key] != best[key])
        return best, [key for key in unlike if not _ignores(design, key)]


def baseline_among(results: pd.DataFrame, given: object) -> str:
    known = list(dict.fromkeys([*results[SCHEME], UNPROTECTED]))
    for name in sorted(known, key=lambda each: each != given):
        if squeeze(name) == squeeze(str(given)):
            return str(name)
    raise InputError(f"baseline: no row has the scheme '{given}'; choose from {', '.join(known)}")


def normalized(results: pd.DataFrame, baseline: str) -> Normalized:
    """Each row against the baseline's for the same program, platform and layout."""
    performance = _performance(results)
    own = own_margins(results, "normalized_performance")
    if baseline == UNPROTECTED:
        return Normalized(baseline, performance, pd.Series("", results.index, dtype=object), own)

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
        baselines = _Baselines(guards, baseline)
        for guard, design in zip(listed, guards, strict=True):
            if found := baselines.counterpart(design):
                base, keys = found
                partners[platform, guard] = platform, tuple(base.values())
                differences[platform, guard] = "; ".join(
                    f"{k}: {show(k, design[k])} against {show(k, base[k])}" for k in keys
                )

    runs = list(zip(points, tuples(["workload", "program_sha256", LAYOUT]), strict=True))
    places: dict[Any, int] = {run: place for place, run in enumerate(runs)}
    # Where a row has no baseline, it finds the gap that ends each array.
    bases = np.array([places.get((partners.get(point), run), -1) for point, run in runs])
    figures, shares = (np.append(each, np.nan) for each in (performance, own / performance))
    ratios = performance / figures[bases]
    spread = np.hypot(shares[:-1], shares[bases]) * (bases != np.arange(len(runs)))
    described = pd.Series([differences.get(each) for each in points], results.index, dtype=object)
    return Normalized(baseline, ratios, described, ratios * spread)
