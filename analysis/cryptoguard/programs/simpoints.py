"""The intervals that SimPoint chose of a program, read from its own two files."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about, warn
from cryptoguard.support.files import path_from, read_text

#: As options, as arguments, and in manifests and experiments.
OPTIONS = ("simpoints", "weights", "interval")
MAX_POINTS = 1000
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.I)
_CLUSTER_FIRST = re.compile(
    r"\W*(cluster|phase|label|id)[\w ]*?\W+(weight|interval|simpoint|slice)\w*\W*$", re.I
)
_T = TypeVar("_T")


@dataclass(frozen=True)
class SimPoints:
    #: The instructions in each.
    interval: int
    #: The number of each interval, from 0, with its weight. The weights add up to 1.
    chosen: tuple[tuple[int, float], ...]


def _fields(line: str) -> list[str]:
    """Where a spreadsheet parts its fields in another way, a comma may be part of a number."""
    line = line.partition("#")[0]
    for separator in (r"[;\s]+", r'"[,;\s]*"', r"[,;\s]+"):
        words = [each.strip('",') for each in re.split(separator, line.strip())]
        if len(words := list(filter(None, words))) == 2:
            break
    return words


def _by_cluster(path: Path, meaning: str, parse: Callable[[str], _T]) -> dict[int, _T]:
    found: dict[int, _T] = {}
    cluster_is_first = False
    for number, line in enumerate(read_text(path, 1 << 20).splitlines(), 1):
        if not (words := _fields(line)):
            continue
        if not found and not any(_NUMBER.fullmatch(each) for each in words[:2]):
            # A title, or the names of the columns.
            cluster_is_first = bool(_CLUSTER_FIRST.match(line))
            continue
        with about(f"{path}, line {number}"):
            try:
                value, label = reversed(words) if cluster_is_first else words
                cluster, parsed = values.count(label), parse(value)
            except ValueError:
                raise InputError(f"expected {meaning} and a cluster's number") from None
            if cluster in found:
                raise InputError(f"cluster {cluster} is there twice")
            found[cluster] = parsed
    if not 0 < len(found) <= MAX_POINTS:
        raise InputError(f"{path} must have from 1 to {MAX_POINTS:,} clusters")
    return found


def simpoints_among(given: Mapping[str, Any], base: Path) -> SimPoints | None:
    """The files' paths start from the base."""
    absent = [name for name in OPTIONS if given.get(name) is None]
    if len(absent) == len(OPTIONS):
        return None
    if absent:
        raise InputError(f"simpoints, weights and interval go together; give {absent[0]} too")
    with about("interval"):
        interval = values.bounded(values.count, 1, 10**12)(given["interval"])
    first, second = (path_from(base, str(given[name])) for name in OPTIONS[:2])
    places = _by_cluster(first, "an interval's number", values.bounded(values.count, 0, 10**7))
    weights = _by_cluster(second, "a weight", lambda text: values.number(text.replace(",", ".")))
    if lone := sorted(places.keys() ^ weights.keys()):
        raise InputError(f"cluster {lone[0]} is in only one of {first} and {second}")
    if len(set(places.values())) < len(places):
        raise InputError(f"{first} gives two clusters the same interval")
    total = sum(weights.values())
    if not 0 < total <= 1.01:
        raise InputError(f"the weights in {second} add up to {total:g}, and not to 1")
    if total < 0.99:
        warn(f"the weights in {second} cover {total:.0%} of the program, and stand for all of it")
    chosen = sorted((places[each], weights[each] / total) for each in places if weights[each])
    return SimPoints(interval, tuple(chosen))
