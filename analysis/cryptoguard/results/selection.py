"""Choose some rows of results, and give their workloads and values other names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from cryptoguard.results import summary
from cryptoguard.results.columns import COLUMNS, settings_among
from cryptoguard.results.rows import make_frame
from cryptoguard.settings.keys import key_of, parse_value, show
from cryptoguard.support.cells import one_line
from cryptoguard.support.errors import InputError, about, unknown
from cryptoguard.support.names import match, squeeze

#: A mapping, or words such as KEY=VALUE.
Pairs = Mapping[Any, Any] | str | Iterable[str]

WORKLOAD = "workload"
_SHORT_KEYS = {"scheme": "guard.scheme", "engine": "guard.engine"}
#: The columns beside the settings by which rows can be chosen.
_FACTS = ("backend", "status", "timing", "simulator", "config")
_RESERVED = (summary.ARITHMETIC, summary.GEOMETRIC, summary.GEOMETRIC_MEAN)


def checked_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy of a user's frame, with our types and a fresh index. Their own columns stay."""
    if missing := [column for column in COLUMNS if column not in frame]:
        raise InputError(
            f"the frame lacks the column {missing[0]}; give rows of what sweep, run or "
            "load_results returns, with all their columns"
        )
    if frame.empty:
        raise InputError("the frame has no rows")
    if frame.columns.has_duplicates:
        raise InputError(f"the frame has {frame.columns[frame.columns.duplicated()][0]} twice")
    frame = frame.rename(columns=str).reset_index(drop=True)
    try:
        typed = make_frame(summary.records(frame))
    except (TypeError, ValueError) as error:
        raise InputError(f"a column of the frame no longer holds its figures: {error}") from None
    texts = [column for column, kind in COLUMNS.items() if kind == "object"]
    blank = {column: "" for column in texts if typed[column].isna().all()}
    own = frame[[column for column in frame if column not in typed]]
    return pd.concat([typed.assign(**blank).fillna(dict.fromkeys(texts, "")), own], axis=1)


def key_among(results: pd.DataFrame, given: str, more: Iterable[str] = ()) -> str:
    """The setting, or `workload`, that was meant."""
    known = [WORKLOAD, *settings_among(results.columns), *more]
    return _SHORT_KEYS.get(squeeze(given)) or match("setting", given, known)


def _words(given: str | Iterable[str], form: str) -> list[str]:
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for word in words:
        if not isinstance(word, str) or "=" not in word:
            raise InputError(f"'{word}' is not {form}")
    return words


def _listed(given: Any, present: Iterable[Any]) -> list[Any]:
    """Commas part values, as in a sweep, unless the whole is one."""
    if isinstance(given, str):
        return [given] if given in present else [each.strip() for each in given.split(",")]
    return list(given) if isinstance(given, Iterable) else [given]


def _meant(key: str, given: Any, present: Mapping[Any, str]) -> list[Any]:
    """Those of a column's values that one word stands for. There is at least one."""
    text = str(given)
    if found := [value for value, shown in present.items() if shown == text]:
        return found
    if ends := re.fullmatch(r"(\d{1,18})\.\.(\d{1,18})", text):
        found = [v for v in present if isinstance(v, int) and int(ends[1]) <= v <= int(ends[2])]
    elif key_of(key):
        try:
            parsed = parse_value(key, given)
        except InputError:
            parsed = None  # The error below lists what there is, which is more use.
        found = [value for value in present if value == parsed]
    found = found or [v for v, shown in present.items() if shown.lower() == text.lower()]
    if not found:
        raise InputError(f"no row has {key}={text}; the rows have {', '.join(present.values())}")
    return found


def chosen_rows(results: pd.DataFrame, where: Pairs) -> tuple[pd.Series[bool], str]:
    """Which rows meet every condition, and the conditions in words.

    The values of one key are alternatives, however often it is named.
    """
    wanted: dict[str, dict[Any, str]] = {}
    with about("where"):
        pairs: Iterable[Any] = (
            where.items()
            if isinstance(where, Mapping)
            else [word.split("=", 1) for word in _words(where, "KEY=VALUE")]
        )
        for name, given in pairs:
            key = key_among(results, str(name), _FACTS)
            present = {value: show(key, value) for value in summary.values_of(results, key)}
            if not (words := _listed(given, present)):
                raise InputError(f"{key} has no values")
            meant = (value for word in words for value in _meant(key, word, present))
            wanted.setdefault(key, {}).update({value: present[value] for value in meant})
        kept = pd.Series(True, results.index)
        for key, values in wanted.items():
            kept &= results[key].isin(list(values))
        said = " and ".join(f"{key}={','.join(values.values())}" for key, values in wanted.items())
        if not kept.any():
            raise InputError(f"no row has {said}")
    return kept, said


def _nameable(results: pd.DataFrame) -> dict[str, list[tuple[str, Any]]]:
    """The keys and values that each name stands for. KEY=VALUE stands for just one."""
    names: dict[str, list[tuple[str, Any]]] = {}
    for key in (WORKLOAD, *settings_among(results.columns)):
        values = summary.values_of(results, key)
        if len(values) > 1 or key in (WORKLOAD, *_SHORT_KEYS.values()):
            for value in values:
                for name in (show(key, value), f"{key}={show(key, value)}"):
                    names.setdefault(name, []).append((key, value))
    return names


def _split(word: str, names: Mapping[str, Any]) -> tuple[str, str]:
    """Either side may hold an equals sign, so the longest name that is known ends it."""
    places = [place for place, character in enumerate(word) if character == "="]
    place = next((each for each in reversed(places) if word[:each].strip() in names), places[0])
    return word[:place].strip(), word[place + 1 :]


def new_names(results: pd.DataFrame, labels: Pairs) -> dict[str, dict[Any, str]]:
    """For each key, the labels of its values."""
    found: dict[str, dict[Any, str]] = {}
    with about("labels"):
        names = _nameable(results)
        pairs = (
            [(str(old), new) for old, new in labels.items()]
            if isinstance(labels, Mapping)
            else [_split(word, names) for word in _words(labels, "OLD=NEW")]
        )
        for old, new in pairs:
            if old not in names:
                plain = [name for name, ((key, _), *_) in names.items() if f"{key}=" not in name]
                raise unknown("workload or swept value", old, plain)
            label = "" if new is None else one_line(str(new)).strip()
            if not label or label in _RESERVED:
                raise InputError(f"'{old}' cannot be labelled '{label}'")
            for key, value in names[old]:
                if found.setdefault(key, {}).setdefault(value, label) != label:
                    raise InputError(f"'{old}' is labelled twice")
        for key, given in found.items():
            shown = [given.get(v, show(key, v)) for v in summary.values_of(results, key)]
            if twice := [label for label in given.values() if shown.count(label) > 1]:
                raise InputError(f"two values of {key} would both be called '{twice[0]}'")
    return found


def labelled(results: pd.DataFrame, names: Mapping[str, Mapping[Any, str]]) -> pd.DataFrame:
    """A setting keeps its values, which have a meaning, and gains a column of their labels."""
    columns = {
        key if key == WORKLOAD else summary.label_column(key): [
            given.get(value, show(key, value)) for value in results[key]
        ]
        for key, given in names.items()
    }
    return results.assign(**columns)
