"""What a setting's definition holds, and the usual kinds of setting."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from cryptoguard.support import values
from cryptoguard.support.values import boolean, bounded, choice, count

KIB, MIB, GIB = 2**10, 2**20, 2**30
DELAY = "cycles, or a time such as `60ns`"
CLOCK = "a frequency or a period"


@dataclass(frozen=True)
class Key:
    """A setting: how its value is read, its default, and what it means."""

    parse: Callable[[Any], Any]
    #: None where the scheme, the engine or another setting decides.
    default: Any
    is_size: bool = False
    #: What the model did before there was this setting, if that is not its default.
    formerly: Any = None
    _: KW_ONLY
    is_address: bool = False
    #: What it means, in Markdown.
    help: str = ""
    #: The values that it takes, in words.
    takes: str = ""
    #: Its default in words, where that is None or says little.
    if_unset: str = ""


def listed(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def one_of(words: Iterable[str], default: str | None, help: str, **more: Any) -> Key:
    choices = tuple(words)
    return Key(choice(*choices), default, help=help, **{"takes": listed(choices), **more})


def flag(default: bool | None, help: str, if_unset: str = "") -> Key:
    return Key(boolean, default, help=help, takes=listed(("true", "false")), if_unset=if_unset)


def counted(
    low: int, high: int, default: int | None, help: str, *, power_of_two: bool = False, **more: Any
) -> Key:
    parse = bounded(count, low, high, power_of_two=power_of_two)
    takes = f"{low} to {high}" + ", a power of two" * power_of_two
    return Key(parse, default, help=help, takes=takes, **more)


def sized(
    low: int, high: int, default: int | None, help: str, *, power_of_two: bool = True, **more: Any
) -> Key:
    parse = bounded(values.size, low, high, power_of_two=power_of_two)
    takes = f"{values.show_size(low)} to {values.show_size(high)}"
    takes += ", a power of two" * power_of_two
    return Key(parse, default, is_size=True, help=help, takes=takes, **more)


def powered(help: str, if_unset: str) -> Key:
    return Key(values.power, None, help=help, takes="a power, such as `50mW`", if_unset=if_unset)
