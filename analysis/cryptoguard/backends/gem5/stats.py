"""Read gem5's stats.txt."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path

from cryptoguard.support.errors import InputError
from cryptoguard.support.files import read_text

_BANNER = re.compile(r"\s*-+\s*(Begin|End) Simulation Statistics", re.IGNORECASE)


@dataclass(frozen=True)
class Dump:
    path: Path
    #: As written. Most are never looked at, so they are parsed on demand.
    values: dict[str, str]

    def number(self, name: str) -> float:
        try:
            value = float(self.values[name])
        except KeyError:
            raise InputError(f"{self.path} has no {name}") from None
        except ValueError:
            value = math.nan
        if not 0 <= value < 1e30:
            raise InputError(f"{self.path}: {name} is '{self.values[name]}', which is no count")
        return value

    def positive(self, name: str) -> float:
        if self.number(name) < 1e-30:
            raise InputError(f"{self.path}: {name} is zero, so nothing can be divided by it")
        return self.number(name)

    def matching(self, pattern: str) -> dict[str, float]:
        wanted = re.compile(pattern)
        return {name: self.number(name) for name in self.values if wanted.fullmatch(name)}


def _split(path: Path) -> list[tuple[dict[str, str], bool]]:
    """Each dump, and whether it is whole. A file with no banner is one excerpt."""
    dumps: list[tuple[dict[str, str], bool]] = []
    excerpt: dict[str, str] = {}
    current = excerpt
    for line in read_text(path).split("\n"):
        banner = _BANNER.match(line)
        if banner and banner[1].lower() == "begin":
            current = {}
            dumps.append((current, False))
        elif banner:
            if dumps:
                dumps[-1] = (dumps[-1][0], True)
            current = {}
        elif len(words := line.partition("#")[0].split()) >= 2:
            if words[0] in ("simTicks", "sim_ticks") and words[0] in current:
                raise InputError(f"{path} runs several dumps together with no banner between them")
            current[words[0]] = words[1]
    return dumps or ([(excerpt, True)] if excerpt else [])


def read_dumps(path: Path) -> list[Dump]:
    dumps = _split(path)
    if not dumps or not dumps[-1][1]:
        read_dump(path, -1)
    return [Dump(path, values) for values, _ in dumps]


def read_dump(path: Path, number: int | None = None) -> Dump:
    """Dumps count from 1, or from -1 for the last. One of several is never picked silently."""
    dumps = _split(path)
    if not dumps:
        raise InputError(f"{path} is empty; gem5 probably stopped before it wrote statistics")
    if number is None and len(dumps) > 1:
        raise InputError(f"{path} holds {len(dumps)} dumps; choose with --dump 1 to {len(dumps)}")
    if number is not None and not 1 <= abs(number) <= len(dumps):
        raise InputError(f"{path} has no dump {number}: it holds {len(dumps)}, counted from 1")
    values, whole = dumps[number - 1 if number and number > 0 else number or 0]
    if not whole:
        raise InputError(f"{path} is truncated: the dump has no End banner")
    return Dump(path, values)
