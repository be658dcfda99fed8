"""Parsers for values as people write them. Each raises InputError with what it wanted."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any

from cryptoguard.support.errors import InputError
from cryptoguard.support.names import match

_NUMBER = re.compile(r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(e[+-]?\d{1,2})?([a-z/]*)", re.ASCII)
_PREFIXES = ("", "k", "m", "g", "t")
_SIZE_UNITS = {
    prefix + suffix: 1024**power
    for power, prefix in enumerate(_PREFIXES)
    for suffix in ("", "b", "byte", "bytes", *(("i", "ib") if prefix else ()))
}
_COUNT_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_HERTZ = {"": 1, "hz": 1, "khz": 10**3, "mhz": 10**6, "ghz": 10**9, "m": 10**6, "g": 10**9}
_PERIODS = {"ps": 10**12, "ns": 10**9, "us": 10**6}
#: How many of each unit make a second, a milliwatt, or a byte in each second.
_TIMES = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_POWERS = {"w": Fraction(1, 1000), "mw": 1, "": 1, "uw": 10**3, "nw": 10**6}
_RATES = {
    f"{prefix}{binary}b/s": Fraction(1, (1024 if binary else 1000) ** power)
    for power, prefix in enumerate(_PREFIXES)
    for binary in ("", "i")
}


def word(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 512:
        raise InputError("the number is too large")
    return unicodedata.normalize("NFKC", str(value)).strip().lower()


def _split(value: object, units: Collection[str], wanted: str) -> tuple[Fraction, str]:
    # A space may set off a unit or thousands. Any other would join two numbers into one.
    text = re.sub(r"_|\s+(?![\s\d.])|(?<=\d)\s(?=\d{3}(?!\d))", "", word(value))
    text = text.replace("\N{GREEK SMALL LETTER MU}", "u")
    if re.fullmatch(r"0x[0-9a-f]{1,30}", text):
        return Fraction(int(text, 16)), ""
    found = _NUMBER.fullmatch(text)
    if not found or found[3] not in units:
        raise InputError(f"'{value}' is not {wanted}")
    return Fraction(found[1] + (found[2] or "")), found[3]


def _whole(value: object, units: dict[str, int], wanted: str) -> int:
    number, unit = _split(value, units, wanted)
    number *= units[unit]
    if number.denominator != 1 or number >= 2**63:
        raise InputError(f"'{value}' is not {wanted}")
    return int(number)


def count(value: object) -> int:
    return _whole(value, _COUNT_UNITS, "a whole number")


def number(value: object) -> float:
    return float(_split(value, [""], "a number")[0])


def percent(value: object) -> float:
    return number(word(value).removesuffix("%"))


def size(value: object) -> int:
    """Bytes. As for any cache, k, kB and KiB all mean 1,024."""
    if word(value) in ("none", "off"):
        return 0
    return _whole(value, _SIZE_UNITS, "a size, such as 8KiB or 8192")


def show_size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size and size % (1 << shift) == 0:
            return f"{size >> shift}{unit}"
    return f"{size}B"


def hertz(value: object) -> Fraction:
    wanted = "a clock from 100kHz to 100GHz, such as 100MHz"
    amount, unit = _split(value, [*_HERTZ, *_PERIODS], wanted)
    pace = _PERIODS[unit] / amount if unit in _PERIODS and amount else amount * _HERTZ.get(unit, 0)
    if not 10**5 <= pace <= 10**11:
        raise InputError(f"'{value}' is not {wanted}")
    return pace


def clock(value: object) -> str:
    pace = float(hertz(value))
    return f"{pace / 1e9:.9g}GHz" if pace >= 1e9 else f"{pace / 1e6:.9g}MHz"


def period_ps(value: object) -> int:
    return round(10**12 / hertz(value))


def latency(value: object) -> int | str:
    """Cycles, or a time in nanoseconds."""
    wanted = "a number of cycles or a time, such as 30 or 60ns"
    amount, unit = _split(value, ["", "cycle", "cycles", *_PERIODS], wanted)
    if unit in _PERIODS:
        amount = amount * _PERIODS["ns"] / _PERIODS[unit]
    if amount > 10**6 or (unit not in _PERIODS and amount.denominator != 1):
        raise InputError(f"'{value}' is not {wanted}, up to a million")
    return f"{float(amount):.9g}ns" if unit in _PERIODS else int(amount)


def cycles_of(delay: int | str, clock: object) -> int:
    """A time is rounded up to whole cycles."""
    if isinstance(delay, int):
        return delay
    return math.ceil(Fraction(delay.removesuffix("ns")) * hertz(clock) / _PERIODS["ns"])


def _amount(value: object, units: Mapping[str, Any], low: float, high: float, wanted: str) -> float:
    amount, unit = _split(value, units, wanted)
    if unit not in units or not low <= (plain := float(amount / units[unit])) <= high:
        raise InputError(f"'{value}' is not {wanted}")
    return plain


def seconds(value: object) -> float:
    return _amount(value, _TIMES, 1e-9, 10**6, "a time from 1ns to 1000000s, such as 100ms")


def show_time(time: float | Fraction, digits: int = 4) -> str:
    unit = next(unit for unit, each in _TIMES.items() if time * each >= 1 or unit == "ns")
    return f"{float(time * _TIMES[unit]):.{digits}g}{unit}"


def duration(value: object) -> str:
    return show_time(seconds(value), 9)


def milliwatts(value: object) -> float:
    return _amount(value, _POWERS, 0, 10**6, "a power of up to 1000W, such as 50mW")


def power(value: object) -> str:
    return f"{milliwatts(value):.9g}mW"


def bytes_per_second(value: object) -> float:
    if re.search(r"b\s*/", str(value)):
        raise InputError(f"'{value}' may be bits; give bytes a second, such as 30MB/s")
    return _amount(value, _RATES, 1, 10**12, "a rate in bytes a second, such as 30MB/s")


def rate(value: object) -> str:
    return f"{bytes_per_second(value) / 1e6:.9g}MB/s"


def boolean(value: object) -> bool:
    if word(value) in ("true", "yes", "on", "1"):
        return True
    if word(value) in ("false", "no", "off", "0"):
        return False
    raise InputError(f"'{value}' is neither true nor false")


def hex_key(value: object) -> str:
    digits = re.sub(r"^0x|[\s:_]", "", word(value))
    if not isinstance(value, str) or not re.fullmatch(r"(?:[0-9a-f]{16}){2,4}", digits):
        raise InputError("a key is 32, 48 or 64 hex digits, in quotes in a TOML file")
    return digits


def spans(value: object) -> list[tuple[int, int]]:
    pairs = [part.split(":") for part in word(value).split("+")]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"'{value}' is not 'all', or ranges such as 0:1MiB+4MiB:8MiB")
    return sorted((size(start), size(end)) for start, end in pairs)


def ranges(value: object) -> str:
    if word(value) == "all":
        return "all"
    return "+".join(f"{start:#x}:{end:#x}" for start, end in spans(value))


def text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or "\0" in str(value):
        raise InputError(f"{value!r} is not text")
    return str(value)


def texts(value: object) -> list[str]:
    return [text(each) for each in (value if isinstance(value, list | tuple) else [value])]


def choice(*names: str) -> Callable[[object], str]:
    return lambda value: match("value", word(value), names)


def bounded(
    parse: Callable[[object], int], low: int, high: int, *, power_of_two: bool = False
) -> Callable[[object], int]:
    describe = show_size if parse is size else str

    def checked(value: object) -> int:
        parsed = parse(value)
        if not low <= parsed <= high or (power_of_two and parsed & (parsed - 1)):
            kind = "a power of two " if power_of_two else ""
            raise InputError(f"'{value}' is not {kind}from {describe(low)} to {describe(high)}")
        return parsed

    return checked


def between(parse: Callable[[object], float], low: float, high: float) -> Callable[[object], float]:
    def checked(value: object) -> float:
        if not low <= (parsed := parse(value)) <= high:
            raise InputError(f"'{value}' is not from {low:g} to {high:g}")
        return parsed

    return checked
